"""A learner completes Activity 5.1 in real JupyterLab."""

import shutil

import nbformat
import pytest
from playwright.sync_api import expect

from autograder.authoring.rebuild import SOLUTIONS
from autograder.authoring.solution import read_solution
from depdata.paths import ACTIVITIES
from tests.support.browsing import lab_in

PATIENCE = 60_000  # ms
LAB_SETTINGS = {
    "notebook-extension/tracker": '{"windowingMode": "none"}',  # keeps every cell in the page
    "apputils-extension/notification": '{"fetchNews": "false", "checkForUpdates": false}',
}


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """The address of JupyterLab on a copy of the notebook, with none of the user's settings."""
    shutil.copy(ACTIVITIES / "activity_5_1.ipynb", tmp_path)
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / ".jupyter"))
    for name, settings in LAB_SETTINGS.items():
        path = tmp_path / f".jupyter/lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(settings)
    with lab_in(tmp_path) as address:
        yield f"{address}/lab/tree/activity_5_1.ipynb?token=test"


def answer(page, name, source):
    """Type an answer, run it and its self-check, and return the self-check's output."""
    editor = page.locator(".jp-CodeCell .cm-content", has_text=f"def {name}(")
    editor.click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(source)
    page.keyboard.press("Shift+Enter")
    check = page.locator(".jp-CodeCell", has_text=f'self_check("{name}")')
    check.locator(".jp-InputPrompt").click()
    page.keyboard.press("Shift+Enter")
    return check.locator(".jp-OutputArea")


def run_all(page):
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()
    return page.locator(".jp-CodeCell").last.locator(".jp-OutputArea")


def test_a_learner_slips_reads_the_hint_and_finishes(browser, lab, tmp_path):
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(PATIENCE)
    page.goto(lab)
    page.get_by_text("| Idle").wait_for()
    expect(run_all(page)).to_contain_text("0 of 6 tasks pass", timeout=PATIENCE)

    second_hint = page.get_by_text("Hint 2", exact=True).first
    expect(second_hint).to_be_hidden()
    page.get_by_text("Hint 1", exact=True).first.click()
    expect(second_hint).to_be_visible()

    explorer = page.locator(".jp-CodeCell", has_text="depdata.explorers.clinic_spread()")
    picture = explorer.locator("img")
    expect(picture).not_to_have_js_property("naturalWidth", 0, timeout=PATIENCE)
    before = picture.get_attribute("src")
    explorer.get_by_role("slider").first.press("ArrowRight")
    expect(picture).not_to_have_attribute("src", before, timeout=PATIENCE)

    tasks = read_solution(SOLUTIONS / "activity_5_1.md").tasks
    slip = tasks[0].mistakes[0]
    output = answer(page, tasks[0].name, slip.source)
    expect(output).to_contain_text(slip.note, timeout=PATIENCE)
    for task in tasks:
        output = answer(page, task.name, task.reference.source)
        expect(output).to_contain_text(f"Right: {task.title}", timeout=PATIENCE)
    expect(run_all(page)).to_contain_text("6 of 6 tasks pass: 8 of 8", timeout=PATIENCE)

    page.get_by_text("YOUR ANSWER HERE").filter(visible=True).click()  # as the notebook says to
    page.keyboard.press("Enter")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("Add clinics.")

    with page.expect_response(lambda r: r.request.method == "PUT" and "/contents/" in r.url):
        page.keyboard.press("ControlOrMeta+s")
    saved = {cell.id: cell for cell in nbformat.read(tmp_path / "activity_5_1.ipynb", 4).cells}
    assert saved["sbp_icc"].source == tasks[1].reference.source
    assert saved["sbp_icc"].metadata.nbgrader.grade_id == "sbp_icc"
    assert saved["written"].source == "Add clinics."
    page.close()
