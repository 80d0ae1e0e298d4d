"""The notebooks that the site offers."""

import json
import sys
from pathlib import Path

import nbformat

from book._ext import downloads
from depdata.paths import BOOK_URL
from depdata.wheel import WHEEL
from tests.site.book import PAGES
from tests.support.kernels import printed_by, run_in

CHAPTERS = [name for name in PAGES if name.endswith("/index") and "finish" not in name]


def test_a_download_links_to_the_site_that_it_came_from(page, address, site):
    page.goto("book/recognising/7-practice.html")
    with page.expect_download() as started:
        page.get_by_role("link", name="Download the notebook").click()
    assert started.value.suggested_filename == "activity_5_1.ipynb"
    text = Path(started.value.path()).read_text("utf-8")
    assert json.loads(text)["cells"] and BOOK_URL not in text
    assert f"{address}book/recognising/index.html" in text and f"{address}{WHEEL}" in text
    assert (site / WHEEL).is_file()


def test_every_chapter_downloads_as_a_notebook_that_runs(site, html, tmp_path):
    cells = []
    for chapter in CHAPTERS:
        link = html[chapter].select_one(".downloads a.download")
        notebook = nbformat.read((site / chapter).parent / link["href"], 4)
        nbformat.validate(notebook)
        code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
        for name in (name for name in PAGES if Path(name).parent == Path(chapter).parent):
            assert all(pre.text.strip() in code for pre in html[name].select(".cell_input pre"))
        cells += map(nbformat.v4.new_code_cell, ["%reset -f", *code])  # one kernel serves them all
    ran = run_in(sys.executable, nbformat.v4.new_notebook(cells=cells), tmp_path)
    assert "between 22.1, within 104.3" in printed_by(ran)


def test_colab_is_offered_only_on_a_site_from_github(html, monkeypatch):
    assert not any(page.select('a[href*="/github/"]') for page in html.values())
    monkeypatch.setenv("DEPDATA_REPOSITORY", "a-school/book")
    _, colab = downloads.notebook_links("book/a", "activity_5_1.ipynb", "Download")
    assert colab["html"]["href"] == (
        "https://colab.research.google.com/github/a-school/book/blob/notebooks/activity_5_1.ipynb"
    )
