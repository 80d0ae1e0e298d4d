"""The installed commands, nbgrader's among them, as an instructor and a learner run them."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from autograder import api, cli
from autograder.course.store import open_store
from tests.support.commandline import SCRIPTS, run
from tests.support.small_class import WRONG, edit


def test_the_exchange_round_trip(term):
    exchange, home = term.folder / "exchange", term.folder / "learner"
    for folder in exchange, home:
        folder.mkdir()
    shared = [f"--Exchange.root={exchange}", f"--Exchange.cache={term.folder / 'cache'}"]

    def nbgrader(folder, command):
        run("nbgrader", command, "sums", "--course=dependent_data", *shared, cwd=folder)

    nbgrader(term.course.root, "release_assignment")
    nbgrader(home, "fetch_assignment")
    assert (home / "sums/sums.ipynb").read_bytes() == term.course.release("sums").read_bytes()
    (home / "sums/sums.ipynb").write_text(term.work(**WRONG), "utf-8")
    nbgrader(home, "submit")
    nbgrader(term.course.root, "collect")
    [collected] = term.course.collected.glob("*/sums/sums.ipynb")
    api.grade(term.course, term.course.collected)
    assert list(term.scores().values()) == [3]
    assert collected.read_bytes() == (home / "sums/sums.ipynb").read_bytes()
    nbgrader(term.course.root, "release_feedback")
    nbgrader(home, "fetch_feedback")
    [page] = home.glob("sums/feedback/*/sums.html")
    assert page.read_text("utf-8") == term.feedback(collected.parts[-3])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_leaves_nothing_running_and_the_next_finishes(term, stop):
    files = {f"s{n}/a.ipynb": term.work(last=f"n = {n}") for n in range(4)}
    files["z/a.ipynb"] = term.work(squared="__import__('time').sleep(900)")
    command = [SCRIPTS / "autograder", "grade", term.course.root, term.download(files)]
    with subprocess.Popen([*command, "--timeout=600"], stderr=subprocess.PIPE, text=True) as first:
        with open_store(term.course) as store:
            while first.poll() is None and len(store.all("marking")) < 4:
                time.sleep(0.1)
        children = psutil.Process(first.pid).children(recursive=True)
        first.send_signal(stop)
        assert "Traceback" not in first.communicate(timeout=120)[1]
    _, alive = psutil.wait_procs(children, timeout=5)
    assert children
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    assert cli.main(["export", str(term.course.root)]) == 1
    assert set(term.grade({"z/b.ipynb": term.work()}).values()) == {8}
    assert term.graded.count == 1


def test_two_runs_at_once_take_turns(term):
    work = term.download({"ann/a.ipynb": term.work()})
    command = [SCRIPTS / "autograder", "grade", term.course.root, work]
    rivals = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    said = "".join(rival.communicate()[0] for rival in rivals)
    assert "Newly graded: 1." in said and "Newly graded: 0." in said
    assert term.scores() == {"ann": 8}


def test_a_name_that_the_console_cannot_show_stops_nothing(term):
    term.grade({"Đỗ/a.ipynb": term.work()[:-99], "ann/a.ipynb": term.work()})
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = run("autograder", "export", term.course.root, env=environment, encoding="cp1252")
    assert r"\u0110" in done.stdout


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [("--help", "pydantic"), ("update", "nbformat numpy"), ("grade", "nbformat pandas")],
)
def test_a_run_with_nothing_to_do_imports_nothing_slow(term, command, unwanted):
    term.grade({"ann/a.ipynb": term.work()})
    code = "from autograder.cli import main; main()"
    words = [sys.executable, "-X", "importtime", "-c", code, command, term.course.root]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "autograder.cli" in done.stderr
    assert [name for name in unwanted.split() if f" {name}\n" in done.stderr] == []


def refusal(capsys, *words):
    assert cli.main([str(word) for word in words]) == 1
    return capsys.readouterr().err


def test_a_slip_in_nbgraders_settings_is_named(term, capsys):
    edit(term.course.config, '# c.LateSubmissionPlugin.penalty_method = "zero"', "c.x.y = 1 / 0")
    assert "ZeroDivisionError" in refusal(capsys, "grade", term.course.root)
    term.course.config.unlink()
    assert term.grade({"ann/a.ipynb": term.work()}) == {"ann": 8}


@pytest.mark.parametrize("name", ["Stats [2027]", "why?", "Stats%202027"])
def test_a_path_that_nbgrader_cannot_use_is_refused_before_anything_is_made(tmp_path, name, capsys):
    assert "Rename the folder" in refusal(capsys, "new", tmp_path / name / "course")
    assert list(tmp_path.iterdir()) == []


def test_new_never_overwrites_and_grade_needs_a_course(term, capsys):
    work = term.download({"ann/a.ipynb": term.work()})
    before = {path: path.read_bytes() for path in term.folder.rglob("*") if path.is_file()}
    assert "already a course" in refusal(capsys, "new", term.course.root)
    assert "not empty" in refusal(capsys, "new", work)
    assert "not a course" in refusal(capsys, "grade", work, term.course.root)
    assert {path: path.read_bytes() for path in term.folder.rglob("*") if path.is_file()} == before
