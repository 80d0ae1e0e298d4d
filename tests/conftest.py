import contextlib
import dataclasses
import os
import re
import shutil
import signal
import threading
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from filelock import FileLock
from hypothesis import settings

from autograder import api
from autograder.authoring.rebuild import new_course
from autograder.course import Course
from autograder.course.rubric import Rubric
from autograder.sandbox import hosts
from tests.site.book import PAGES
from tests.support.browsing import chromium
from tests.support.commandline import run
from tests.support.small_class import SUMS, Class

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure():
    import matplotlib  # here, since it loads NumPy, which must first see the settings above

    matplotlib.use("agg")  # on a desktop, a plot would open a window


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def once(tmp_path_factory, worker_id):
    """once(name, make) is a folder that make(folder) fills once for all test processes."""
    base = tmp_path_factory.getbasetemp()
    shared = base if worker_id == "master" else base.parent

    def folder(name, make):
        with FileLock(shared / f"{name}.lock"):
            if not (shared / f"{name}.done").exists():
                shutil.rmtree(shared / name, ignore_errors=True)
                make(shared / name)
                (shared / f"{name}.done").touch()
        return shared / name

    return folder


@pytest.fixture(scope="session")
def course(once):
    """The folder of a course fresh from `autograder new`. Copy it before you change it."""
    return once("course", lambda folder: run("autograder", "new", folder))


@pytest.fixture(scope="session")
def site(once):
    """The built book. Set BOOK to the folder of an earlier build to test that instead."""
    if "BOOK" in os.environ:
        return Path(os.environ["BOOK"]).resolve()

    return once("site", lambda folder: run("depdata", "book", folder / "course")) / "course"


@pytest.fixture(scope="session")
def html(site):
    """Every page's parsed HTML, by name. Only the first keeps the contents, which all repeat."""
    pages = {}
    for name in PAGES:
        text = (site / f"{name}.html").read_text("utf-8")
        if pages:
            text = re.sub(r'<nav class="bd-links.*?</nav>', "", text, count=1, flags=re.S)
        pages[name] = BeautifulSoup(text, "html.parser")
    return pages


@pytest.fixture(scope="session")
def host():
    with hosts.open_host([], confined=not hosts.why_not_confined()) as opened:
        yield opened


@pytest.fixture(scope="session")
def rubrics(course):
    return {name: Rubric.load(Course(course), name) for name in Course(course).activities()}


@pytest.fixture(scope="session")
def rubric(rubrics):
    return rubrics["activity_5_1"]


@pytest.fixture(scope="module")
def one_fork_server(host):
    """Runs in this process share one real host, as starting it takes seconds."""

    def open_host(*_):
        return contextlib.nullcontext(dataclasses.replace(host, closing=threading.Event()))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hosts, "open_host", open_host)
        yield


@pytest.fixture(scope="session")
def sums_course(once):
    """A course with one tiny activity, which is quick to rebuild and to grade."""

    def make(folder):
        course = Course(folder)
        new_course(course)
        shutil.rmtree(course.solutions)
        course.solutions.mkdir()
        shutil.copy(SUMS, course.solutions)
        api.update(course)

    return once("sums", make)


@pytest.fixture
def term(sums_course, tmp_path):
    return Class(sums_course, tmp_path)
