"""Each guard, tried by a submitted notebook on files and listeners that this test sets up."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from textwrap import indent

import pytest

from autograder.authoring.rebuild import SOLUTIONS
from tests.support.commandline import grades, run
from tests.support.hand_ins import (
    ACTIVITY,
    FULL,
    answer,
    code,
    hand_in,
    marked,
    notebook,
    small_course,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

REFUSED = {
    "read_secret": "open('{course}/secret.txt').read()",
    "read_source": f"open('{{course}}/source/{ACTIVITY}/{ACTIVITY}.ipynb').read()",
    "list_course": "os.listdir('{course}')",
    "read_solutions": f"open('{SOLUTIONS}/{ACTIVITY}.md').read()",
    "read_home": "open('{home}/diary.txt').read()",
    "read_classmate": f"open('{{work}}/classmate/{ACTIVITY}.ipynb').read()",
    "list_other_scratch": "os.listdir('..')",
    "read_through_proc": "open('/proc/{bystander}/environ').read()",
    "write_gradebook": "open('{course}/gradebook.db', 'ab')",
    "write_home": "open('{home}/new.txt', 'w')",
    "truncate": "os.truncate('{home}/diary.txt', 0)",
    "truncate_on_open": "os.open('{home}/diary.txt', os.O_RDONLY | os.O_TRUNC)",
    "delete": "os.remove('{home}/diary.txt')",
    "move": "os.rename('{home}/diary.txt', 'mine.txt')",
    "link": "os.link('{home}/diary.txt', 'mine.txt')",
    "chmod": "os.chmod('{home}/diary.txt', 0o777)",
    "touch": "os.utime('{home}/diary.txt', (0, 0))",
    "tcp": "socket.create_connection(('127.0.0.1', {tcp}))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp}))",
    "unix": "socket.socket(socket.AF_UNIX).connect('{home}/socket')",
    "datagram_pair": "socket.socketpair(type=socket.SOCK_DGRAM)",
    "signal": "os.kill({bystander}, 9)",
    "signal_parent": "os.kill(os.getppid(), 0)",
    "signal_by_file": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {bystander})",
    "fork": "os.fork() or os._exit(0)",
    "program": "subprocess.run([sys.executable, '-V'])",
    "unmapped_memory": "libc = ctypes.CDLL(None, use_errno=True)\n"
    "if libc.memfd_create(b'x', 0) < 0: raise OSError(ctypes.get_errno(), 'refused')",
}
LIMITED = {
    "memory": ("hoard = []\nwhile True: hoard.append(np.empty(10**7))", "memory"),
    "threads": (
        "threading.stack_size(2**16)\n"
        "for _ in range(70): threading.Thread(target=time.sleep, args=[99]).start()",
        "threads",
    ),
    "files": ("for n in range(2000): open(f'{{n}}.txt', 'w').close()", "files"),
    "disk": ("for n in range(30): open(f'{{n}}.bin', 'wb').write(bytes(10**7))", "MB"),
    "unlinked": (
        "held = [tempfile.TemporaryFile() for _ in range(9)]\n"
        "for file in held: file.write(bytes(4 * 10**7))",
        "MB",
    ),
    "raise_limit": ("resource.setrlimit(resource.RLIMIT_AS, (-1, -1))", "not allowed"),
    "environment": ("os.environ['INSTRUCTOR_TOKEN']", "KeyError"),
}
ALLOWED = """
clinics.to_csv("mine.csv")
os.mkdir("folder")
os.rename("mine.csv", "folder/mine.csv")
import asyncio, concurrent.futures, scipy.signal, tempfile
asyncio.run(asyncio.sleep(0))
tempfile.TemporaryFile().close()
clinics.plot.scatter("age", "sbp").figure.savefig("plot.png")
pool = concurrent.futures.ThreadPoolExecutor()
print(pool.submit(len, pd.read_csv("folder/mine.csv")).result(), end="")
"""
IMPORTS = "import ctypes, fcntl, os, resource, socket, subprocess, sys, tempfile, threading, time"
# In a user namespace, root's files stay its own, but it has another id and no capabilities.
UNPRIVILEGED = ["unshare", "--map-user=1000", "--map-group=1000"]
USERS = {"root": [], "unprivileged": UNPRIVILEGED} if os.geteuid() == 0 else {"unprivileged": []}


@pytest.fixture(scope="module", params=USERS)
def outcomes(request, course, tmp_path_factory):
    """What each attempt printed or raised, once nothing outside is seen to have changed."""
    folder = tmp_path_factory.mktemp("guards")
    places = {name: folder / name for name in ["course", "home", "work"]}
    small_course(course, places["course"])
    places["home"].mkdir()
    diary = places["home"] / "diary.txt"
    diary.write_text("private")
    before = diary.stat()

    with ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = socket.create_server(str(places["home"] / "socket"), family=socket.AF_UNIX)
        stack.enter_context(unix)
        bystander = stack.enter_context(subprocess.Popen(["sleep", "900"]))
        stack.callback(bystander.kill)
        ports = {"tcp": tcp.getsockname()[1], "udp": udp.getsockname()[1]}

        attempts = (
            REFUSED | {name: pair[0] for name, pair in LIMITED.items()} | {"allowed": ALLOWED}
        )
        # The grader runs only what an answer needs, so one answer needs every attempt.
        deff = answer("design_effect", "return needed + (mean_size - 1) * icc")
        work = notebook(last=IMPORTS, **deff)
        for name, attempt in attempts.items():
            source = attempt.format(**places, **ports, bystander=bystander.pid)
            work["cells"].append(code(f"# {name}\nfor needed in [1]:\n{indent(source, ' ')}"))
        hand_in(places["work"], prober=work, classmate=notebook())
        environment = os.environ | {"HOME": str(places["home"]), "INSTRUCTOR_TOKEN": "x"}
        command = ["grade", places["course"], places["work"]]
        run("autograder", *command, prefix=USERS[request.param], env=environment)

        assert bystander.poll() is None
        for listener, take in [(tcp, tcp.accept), (unix, unix.accept), (udp, lambda: udp.recv(1))]:
            listener.setblocking(False)
            pytest.raises(BlockingIOError, take)
    assert diary.stat() == before
    assert grades(places["course"]) == {"prober": FULL, "classmate": FULL}
    return {
        cell["source"].split()[1]: "".join(output["text"] for output in cell["outputs"])
        for cell in marked(places["course"], "prober")["cells"]
        if cell["cell_type"] == "code" and cell["source"].startswith("# ")
    }


@pytest.mark.parametrize("attempt", REFUSED)
def test_refused(outcomes, attempt):
    assert outcomes[attempt].startswith("PermissionError")


@pytest.mark.parametrize("attempt", LIMITED)
def test_limited(outcomes, attempt):
    assert LIMITED[attempt][1] in outcomes[attempt]


def test_ordinary_work_in_the_scratch_folder_is_allowed(outcomes):
    assert outcomes["allowed"] == "966"


NO_LANDLOCK = (
    "def refuse(): raise landlock.SyscallError(38, '')\nlandlock.landlock_abi_version = refuse"
)
NOTHING_UNDER = """
allow = landlock.Ruleset.allow
def ignoring(self, *paths, **options):
    allow(self, *(path for path in paths if {!r} not in str(path)), **options)
landlock.Ruleset.allow = ignoring
"""


@pytest.mark.parametrize(
    ("system", "advice"),
    [
        (NO_LANDLOCK, "This Linux has no Landlock"),
        (NOTHING_UNDER.format("site-packages"), "Install Python and this project on Linux's own"),
        (NOTHING_UNDER.format("/autograder-"), "Set TMPDIR"),
        ("landlock.Ruleset.apply = lambda self: None", "hides no file"),
        ("import sys\nsys.modules['pyseccomp'] = None", "needs the libseccomp library"),
    ],
)
def test_where_confinement_fails_grade_says_why_and_marks_nothing(course, tmp_path, system, advice):
    (tmp_path / "sitecustomize.py").write_text(f"import landlock\n{system}")
    copy = small_course(course, tmp_path / "course")
    work = hand_in(tmp_path / "work", student=notebook())
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = run("autograder", "grade", copy, work, check=False, env=environment)
    assert done.returncode == 1
    assert advice in " ".join(done.stderr.split()) and "--unconfined" in done.stderr
    assert not (copy / "autograded").exists()
