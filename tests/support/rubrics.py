"""Small rubrics, and cells that answer them."""

from nbformat import from_dict, v4

from autograder.course.rubric import Rubric, grade_id

DEFF = "def design_effect(icc, mean_size):\n    {}\n    return 1 + (mean_size - 1) * icc"


def answered(rubric, **answers):
    """The released cells, with other text in those that have these grade_ids."""
    cells = from_dict(rubric.release.cells)
    for cell in cells:
        cell.source = answers.get(grade_id(cell), cell.source)
    return cells


def task(marking, answer="design_effect"):
    return next(each for each in marking.tasks if each.answer == answer)


def kinds(marking):
    return [(concern.kind, concern.test) for concern in marking.concerns]


def labelled(source, name, make=v4.new_code_cell, **role):
    return make(source, metadata={"nbgrader": {"grade_id": name, **role}})


def rubric_of(*cells, files=()):
    """An instructor's ordinary nbgrader notebook, with no hidden parts."""
    notebook = v4.new_notebook(cells=list(cells))
    return Rubric(notebook, notebook, list(files))
