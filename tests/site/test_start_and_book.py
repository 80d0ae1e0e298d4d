"""`depdata start` and `depdata book`, run as a learner runs them."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

import psutil
import pytest
from playwright.sync_api import expect

from depdata import site as sites
from depdata.paths import ACTIVITIES, BOOK_URL
from depdata.start import LAB_PORT, free_port, jupyterlab
from tests.support.browsing import run_in_lab, started
from tests.support.commandline import SCRIPTS

ANY_PORTS = ("--book-port", "0", "--lab-port", "0")


def depdata(*arguments):
    return subprocess.run([SCRIPTS / "depdata", *arguments], capture_output=True, text=True)


@pytest.fixture
def folder(site, tmp_path):
    """A learner's folder, with the book already built so that each test need not build it."""
    folder = tmp_path / "my activities é"
    shutil.copytree(site, folder / ".book")
    record = json.loads((site / sites.RECORD).read_text()) | {"sources": sites._fingerprint()}
    (folder / ".book" / sites.RECORD).write_text(json.dumps(record))
    return folder


def test_a_slider_moves_in_the_book_and_in_jupyterlab(browser, folder, tmp_path):
    # The environment is not activated, and another Python has claimed the kernel's name.
    other = tmp_path / "other" / "kernels" / "python3"
    other.mkdir(parents=True)
    (other / "kernel.json").write_text('{"argv": ["false"], "display_name": "Other"}')
    home = {"HOME": str(tmp_path), "PATH": os.defpath, "JUPYTER_PATH": str(tmp_path / "other")}
    with started(folder, *ANY_PORTS, env=home) as course, browser.new_page() as page:
        notebook = (folder / "activity_5_1.ipynb").read_text("utf-8")
        page.goto(re.search(r"\((http://localhost[^)]+)\)", notebook)[1])
        expect(page.locator("h1")).to_contain_text("Recognising dependent data")
        page.goto(f"{course.book}book/recognising/3-icc.html")
        page.get_by_role("slider", name="ICC").press("ArrowRight")
        expect(page.locator(".explorer .result")).to_contain_text("At an ICC of 0.3,")

        code = "import sys, depdata\nprint(sys.prefix)\ndepdata.explorers.clinic_spread()"
        output = run_in_lab(page, course.lab, folder / "mine.ipynb", code)
        before = output.locator("img").get_attribute("src")
        output.get_by_role("slider").first.press("ArrowRight")
        expect(output).to_contain_text("At an ICC of 0.3,")
        expect(output.locator("img")).not_to_have_attribute("src", before)
        expect(output.locator("img")).not_to_have_js_property("naturalWidth", 0)
        expect(output).to_contain_text(sys.prefix)
        page.keyboard.press("Control+b")  # close the file browser, as on a phone
        page.set_viewport_size({"width": 375, "height": 667})
        expect(output.locator("img")).to_have_css("width", re.compile(r"^2\d\d\D"))
        assert output.locator(".slider-container").first.bounding_box()["width"] > 120

        with pytest.raises(HTTPError, match="403"):
            urlopen(course.lab.split("/lab")[0] + "/api/contents")
        main = psutil.Process(course.process.pid)
        processes = [main, *main.children(recursive=True)]
        sockets = [each for process in processes for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}

        course.process.send_signal(signal.SIGINT)
        assert course.process.stdout.read().strip() == "Stopped."
    assert course.process.returncode == 0
    assert psutil.wait_procs(processes, timeout=10)[1] == []


def test_a_busy_kernel_shows_in_the_status_bar_and_not_the_toolbar(browser, tmp_path):
    with jupyterlab(tmp_path, free_port(0, LAB_PORT)) as (_, lab), browser.new_page() as page:
        run_in_lab(page, lab, tmp_path / "mine.ipynb", "input()").locator("input").wait_for()
        circle = page.locator(".jp-Notebook-ExecutionIndicator")
        expect(circle).to_have_attribute("data-status", "busy")
        assert circle.evaluate("(circle) => circle.closest('#jp-main-statusbar') !== null")


def test_a_second_start_keeps_the_work_the_book_and_its_address(folder):
    with started(folder, *ANY_PORTS) as first:
        assert {p.name for p in folder.glob("*.ipynb")} == {
            p.name for p in ACTIVITIES.glob("*.ipynb")
        }
    (folder / "activity_5_1.ipynb").write_text("my work")
    (folder / "activity_5_2.ipynb").unlink()
    with started(folder, "--lab-port", "0") as second:
        assert urlopen(second.book).status == 200
        second.process.terminate()
        assert second.process.wait(30) == 0
    assert "Building" not in second.printed
    assert second.book == first.book
    assert (folder / "activity_5_1.ipynb").read_text() == "my work"
    assert first.book in (folder / "activity_5_2.ipynb").read_text("utf-8")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(second.lab).port))


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        run = depdata("start", tmp_path, "--book-port", port)
    assert run.returncode == 1
    assert run.stderr.startswith(f"depdata: Port {port} is not free.")


def test_the_book_is_not_written_over_other_files(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    for target in (tmp_path, tmp_path / "index.html"):
        run = depdata("book", target)
        assert run.returncode == 1
        assert len(run.stderr.splitlines()) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_rebuild_follows_the_sources_and_replaces_only_its_own_files(tmp_path, monkeypatch):
    course, out = tmp_path / "course", tmp_path / "out"
    (course / "book").mkdir(parents=True)
    (course / "strict.py").write_text("def setup(app):\n    app.keep_going = True")
    (course / "_toc.yml").write_text("format: jb-book\nroot: book/a\nchapters: [glob: book/b*]")
    (course / "n.ipynb").write_text(json.dumps({"cells": [], "link": BOOK_URL + "book/a.html"}))
    (course / "_config.yml").write_text(
        "only_build_toc_files: true\nsphinx: {local_extensions: {strict: .}}"
    )
    (course / "book/a.md").write_text("# A\n{download}`/n.ipynb`")
    (course / "book/b1.md").write_text("# B")
    monkeypatch.setattr(sites, "ROOT", course)

    sites.build_book(out, url="https://example.org/course")
    assert sites.is_current(out)
    assert "https://example.org/course/book/a.html" in next(out.rglob("n.ipynb")).read_text()
    (out / "CNAME").write_text("mine")
    (course / "book/b1.md").unlink()
    (course / "book/b2.md").write_text("# B\n{ref}`nowhere`")
    assert not sites.is_current(out)
    with pytest.raises(sites.CommandError):
        sites.build_book(out)
    assert (out / "book/b1.html").exists()

    sites.build_book(out, strict=False)
    assert sorted(path.name for path in (out / "book").iterdir()) == ["a.html", "b2.html"]
    assert (out / "CNAME").read_text() == "mine"
    (out / "book/a.html").unlink()
    assert not sites.is_current(out)
