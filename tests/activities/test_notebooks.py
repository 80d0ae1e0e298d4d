"""The activities as learners and stock nbgrader meet them."""

import re

import nbformat
import pytest
from nbclient import NotebookClient
from nbgrader.utils import determine_grade, is_grade

from autograder.authoring.rebuild import SOLUTIONS
from autograder.authoring.release import learner_notebook
from autograder.authoring.solution import read_solution
from autograder.course import Course
from autograder.course.rubric import hidden_key
from depdata.checks.keys import unpack
from depdata.paths import ACTIVITIES

NAMES = sorted(path.stem for path in SOLUTIONS.glob("*.md"))
PACKED = re.compile(r'(?<=SelfCheck\(globals\(\), ")[^"]+')
each_activity = pytest.mark.parametrize("name", NAMES)


def source_of(course, name):
    return nbformat.read(Course(course).source(name), 4)


def leaves(data):
    if isinstance(data, dict):
        data = list(data.items())
    if isinstance(data, list | tuple):
        return [leaf for item in data for leaf in leaves(item)]
    return [data]


def take_practice_key(notebook):
    setup = next(cell for cell in notebook.cells if cell.id == "setup")
    key = unpack(PACKED.search(setup.source)[0])
    setup.source = PACKED.sub("", setup.source)
    del setup.metadata.nbgrader["checksum"]
    return leaves(key)


@each_activity
def test_the_committed_notebook_has_not_drifted_from_its_solution(course, name):
    """If it has, run `python -m autograder.authoring`."""
    committed = nbformat.read(ACTIVITIES / f"{name}.ipynb", 4)
    fresh = learner_notebook(source_of(course, name))
    assert take_practice_key(committed) == [
        pytest.approx(leaf, rel=1e-4, abs=1e-5) if isinstance(leaf, float) else leaf
        for leaf in take_practice_key(fresh)
    ]
    assert committed.cells == fresh.cells
    assert committed.metadata.depdata == fresh.metadata.depdata


@each_activity
def test_a_learners_notebook_has_every_part_and_no_answer(name):
    notebook = nbformat.read(ACTIVITIES / f"{name}.ipynb", 4)
    nbformat.validate(notebook)
    cells = {cell.id: cell for cell in notebook.cells}
    text = "\n".join(cell.source for cell in notebook.cells)
    tasks = read_solution(SOLUTIONS / f"{name}.md").tasks
    for part in ("**Time:**", "/index.html)", "depdata.explorers.", "def interpret_"):
        assert part in text
    assert text.count("<details>") == text.count("</details>") > len(tasks)
    assert cells["written"].source == "YOUR ANSWER HERE"
    assert cells["written"].metadata.nbgrader.points == 0
    assert notebook.cells[-1].source == "self_check.summary()"
    for task in tasks:
        assert cells[task.name].source.endswith("raise NotImplementedError()")
        assert hidden_key(cells[f"test_{task.name}"]) is None
        assert not any(mistake.note in text for mistake in task.mistakes)


def test_there_are_at_least_thirty_different_hints():
    tasks = [task for name in NAMES for task in read_solution(SOLUTIONS / f"{name}.md").tasks]
    assert len({mistake.note for task in tasks for mistake in task.mistakes}) >= 30


@each_activity
def test_it_runs_cleanly_both_blank_and_solved(course, name):
    """In one kernel: the learner's notebook as released, then the source with its hidden tests."""
    source = source_of(course, name)
    blank = learner_notebook(source).cells
    for cell in blank:
        cell.id = f"blank-{cell.id}"
    both = nbformat.v4.new_notebook(cells=blank + source.cells, metadata=source.metadata)
    NotebookClient(both, coalesce_streams=True).execute()  # raises at any traceback

    outputs = [output for cell in both.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert "\n0 of " in both.cells[len(blank) - 1].outputs[0].text
    tests = [cell for cell in both.cells[len(blank) :] if is_grade(cell) and "outputs" in cell]
    for test in tests:
        earned, possible = determine_grade(test)
        assert earned == possible > 0
    assert f"{len(tests)} of {len(tests)} tasks pass" in both.cells[-1].outputs[0].text
