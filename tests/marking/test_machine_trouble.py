"""Only the learner's own code can cost a point. Every process that is signalled is this test's."""

import contextlib
import dataclasses
import subprocess
import sys
import threading
import time

import psutil
import pytest

from autograder.grading.marking import mark
from autograder.grading.marks import ConcernKind, Marking, Outcome
from autograder.sandbox import hosts
from tests.support.rubrics import DEFF, answered, kinds, task

# It says that it has begun, and then computes for a moment, on its first call only.
BUSY = DEFF.format(
    "import os, time\n    if not os.path.exists('begun'):\n"
    "        open('begun', 'w').close()\n        end = time.process_time() + 0.4\n"
    "        while time.process_time() < end: pass"
)
GRADER = """
import sys
from pathlib import Path
from autograder.course import Course
from autograder.course.rubric import Rubric
from autograder.grading.marking import mark
from autograder.sandbox.hosts import open_host
from tests.support.rubrics import answered, task
rubric = Rubric.load(Course(Path(sys.argv[1])), "activity_5_1")
with open_host([], confined=False) as host:
    print(host.scratch, flush=True)
    print(task(mark(answered(rubric, design_effect=sys.argv[2]), rubric, host, 2)).outcome)
"""


def when_begun(scratch, process):
    with contextlib.suppress(psutil.Error):
        while not list(scratch.glob("*/begun")) and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.01)


def disturbed(host, disturb, times):
    """A host whose first workers are each disturbed in the middle of the answer."""
    met = []

    def wait_and_disturb(process):
        when_begun(host.scratch, process)
        with contextlib.suppress(psutil.NoSuchProcess):
            disturb(process)

    @contextlib.contextmanager
    def start():
        with host.start() as worker:
            if len(met) < times:
                met.append(threading.Thread(target=wait_and_disturb, args=[worker.process]))
                met[-1].start()
            yield worker

    return dataclasses.replace(host, start=start), met


def freeze(*processes):
    for process in processes:
        process.suspend()
    time.sleep(2.5)
    for process in processes:
        process.resume()


@pytest.mark.parametrize("disturb", [freeze, psutil.Process.kill, psutil.Process.terminate])
def test_a_worker_that_is_frozen_or_killed_once_costs_nothing(host, rubric, disturb):
    troubled, met = disturbed(host, disturb, times=1)
    marking = mark(answered(rubric, design_effect=BUSY), rubric, troubled, 2)
    assert met and task(marking).points == 1 and not marking.concerns


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a fork server")
def test_a_lost_fork_server_is_replaced(host, rubric):
    troubled, _ = disturbed(host, lambda worker: worker.parent().kill(), times=1)
    assert task(mark(answered(rubric, design_effect=BUSY), rubric, troubled)).points == 1


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not say who ended a process")
def test_a_worker_that_is_always_killed_leaves_the_points_unknown(host, rubric):
    troubled, _ = disturbed(host, psutil.Process.kill, times=99)
    marking = mark(answered(rubric, design_effect=BUSY), rubric, troubled)
    assert (task(marking).points, task(marking).outcome) == (None, Outcome.MACHINE_FAILED)
    assert (ConcernKind.MACHINE_FAILED, "test_design_effect") in kinds(marking)
    assert Marking.from_data(marking.to_data()) == marking and marking.machine_failed


def test_a_scratch_folder_that_cannot_be_made_leaves_the_points_unknown(host, rubric, tmp_path):
    broken = dataclasses.replace(host, scratch=tmp_path / "gone")
    assert {each.points for each in mark(answered(rubric), rubric, broken).tasks} == {None}


def test_a_suspended_grader_costs_nothing(course):
    command = [sys.executable, "-c", GRADER, course, BUSY]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as started:
        grader = psutil.Process(started.pid)
        when_begun(type(course)(started.stdout.readline().strip()), grader)
        freeze(grader, *grader.children(recursive=True))
        assert started.stdout.read().strip() == "right"


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("while True: pass", "ran for more than 0.5 seconds"),
        ("import time; time.sleep(600)", "ran for more than 0.5 seconds"),
        ("while True: __import__('time').sleep(0.01)", "ran for more than 0.5 seconds"),
        ("import os; os._exit(0)", "crashed Python"),
        ("import ctypes; ctypes.string_at(0)", "crashed Python"),
    ],
)
def test_the_learners_own_code_costs_its_task_alone(host, rubric, line, why):
    other = "def effective_sample_size(n, deff): return n / deff"
    cells = answered(rubric, design_effect=DEFF.format(line), effective_sample_size=other)
    marking = mark(cells, rubric, host, 0.5)
    assert (task(marking).points, task(marking).outcome) == (0, Outcome.STOPPED)
    assert why in task(marking).message
    assert task(marking, "effective_sample_size").points == 1
    assert kinds(marking) == [(ConcernKind.STOPPED, "test_design_effect")]


def test_the_worker_is_watched_and_not_its_launcher(rubric, monkeypatch):
    """In a Windows venv, python.exe starts the real Python as its child."""
    launch = f"import subprocess; subprocess.run({hosts._python('worker')!r})"
    monkeypatch.setattr(hosts, "_python", lambda _: [sys.executable, "-c", launch])
    threads = "[threading.Thread(target=time.sleep, args=[600]).start() for _ in range(70)]"
    cells = answered(rubric, design_effect=DEFF.format(f"import threading, time; {threads}"))
    with hosts.open_host([], confined=False) as host:
        assert "threads" in task(mark(cells, rubric, host)).message
