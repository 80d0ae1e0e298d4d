"""A written answer is found wherever it was put, and a blank one stays blank."""

import pytest
from nbformat import v4

from autograder.course.rubric import grade_id, id_from_text
from autograder.demo.classroom import Classroom
from autograder.grading.prose import written_answers
from tests.support.rubrics import answered, labelled, rubric_of

ONE = "The data don't settle it, because the interval for urban clinics includes zero as well."
TWO = "They should add clinics, since patients in one clinic tell us much the same thing."
md, code, raw = v4.new_markdown_cell, v4.new_code_cell, v4.new_raw_cell


def put(offset, *new):
    """New cells, that many places after the answer's cell."""
    return lambda cells, at: cells.__setitem__(slice(at + offset, at + offset), new)


def edit(offset, change, **more):
    return lambda cells, at: cells[at + offset].update(
        source=change(cells[at + offset].source), **more
    )


def both(*changes):
    return lambda cells, at: [change(cells, at) for change in changes]


def in_a_task(cells, _):
    cell = next(cell for cell in cells if grade_id(cell) == "design_effect")
    cell.source = f"def design_effect(icc, m):\n    # {ONE}\n    # {TWO}\n    return 1"


PLACES = {
    "its own cell": edit(0, lambda _: f"{ONE}\n\n{TWO}"),
    "after the placeholder": edit(0, lambda text: f"{text}: {ONE} {TWO}"),
    "two cells": both(edit(0, lambda _: ONE), put(1, md(TWO))),
    "a new cell below": put(1, md(f"{ONE} {TWO}")),
    "a new cell above": put(0, md(f"{ONE} {TWO}")),
    "a raw cell": put(1, raw(f"{ONE} {TWO}")),
    "the question's cell": edit(-1, lambda text: f"{text}\n\n{ONE}\n{TWO}"),
    "the question's own lines": edit(
        -1, lambda text: text.replace("?\n", f"? {ONE}\n") + f" {TWO}"
    ),
    "in place of the question": edit(-1, lambda _: f"{ONE} {TWO}"),
    "the next cell of ours": edit(1, lambda text: f"{ONE}\n{text}\n{TWO}"),
    "comments": put(1, code(f"# {ONE}\n# {TWO}")),
    "comments in its own cell": edit(0, lambda _: f"# {ONE}\n# {TWO}", cell_type="code"),
    "bare in a code cell": put(1, code(f"{ONE}\n{TWO}")),
    "a string": put(1, code(f'answer = """{ONE}\n{TWO}"""')),
    "printed": put(1, code(f'print("{ONE}")\nprint("{TWO}")')),
    "the very end": lambda cells, _: cells.extend([md(ONE), code(f"# {TWO}")]),
    "the very top": lambda cells, _: cells.insert(0, md(f"{ONE} {TWO}")),
    "comments in a task": in_a_task,
    "a reworded question": both(
        edit(-1, lambda _: "My question"), edit(0, lambda _: f"{ONE} {TWO}")
    ),
    "a deleted question": lambda cells, at: cells.__setitem__(
        slice(at - 1, at + 1), [md(ONE + TWO)]
    ),
}


def found(rubric, change, metadata=True):
    cells = answered(rubric)
    change(cells, [grade_id(cell) for cell in cells].index("written"))
    for cell in [] if metadata else cells:
        cell.update(metadata={}, id="lost")
    return written_answers(cells, rubric)["written"]


@pytest.mark.parametrize("metadata", [True, False])
@pytest.mark.parametrize("place", PLACES)
def test_all_of_it_is_found_and_none_of_ours(rubric, place, metadata):
    text = found(rubric, PLACES[place], metadata)
    assert text.count(ONE) == text.count(TWO) == 1
    assert "YOUR ANSWER" not in text and "Write three" not in text and "Hand in" not in text


@pytest.mark.parametrize("metadata", [True, False])
@pytest.mark.parametrize("text", ["No.", "Add clinics", "应该增加诊所", "![](attachment:a.png)"])
def test_under_the_question_any_text_counts(rubric, text, metadata):
    assert found(rubric, put(1, md(text)), metadata) == text
    assert found(rubric, put(1, code(f"# {text}")), metadata) == text
    assert found(rubric, edit(0, lambda _: text, cell_type="code")) == text


def test_code_and_labels_are_no_answer(rubrics):
    room = Classroom()
    extras = [md("Name: Ann Lee"), code("# try it\nprint(smf.ols('a ~ b + c', d).fit())  # slow")]
    extras.append(code("\n".join(["# fit = smf.ols('sbp ~ age + smoker', clinics).fit()"] * 3)))
    for name, rubric in rubrics.items():
        cells = answered(rubric, **room.right_answers(name))
        assert written_answers([*extras, *cells], rubric) == {"written": ""}


@pytest.mark.parametrize(
    "address", ["deepnote.com?utm_source=created-in-deepnote-cell", "colab.research.google.com/x"]
)
def test_a_hosts_badge_is_no_answer(rubric, address):
    badge = f"<a href='https://{address}' target='_blank'>\n<img alt='Made here'>\nMade here</a>"
    assert found(rubric, put(1, md(badge))) == ""
    assert found(rubric, put(1, md(f"{ONE}\n{badge}"))) == ONE


def test_our_words_in_an_earlier_release_are_no_answer(rubric):
    earlier = "An earlier wording of the question, with [a link](book/a.html) in it."
    cell = md(earlier.replace("](", "](https://old.example/"), id=id_from_text(earlier))
    assert found(rubric, lambda cells, at: cells.__setitem__(at - 1, cell)) == ""


def test_the_first_releases_words_are_known_without_their_ids(rubric):
    question = (
        "## In your own words\n\nWrite three or four sentences to the health authority. Do these"
        " data show that blood pressure is higher in urban clinics? If it can afford a larger "
        "study, should it add patients or add clinics, and why?\n\nDouble-click the cell below "
        "to write in it. Your instructor may read this answer. It is not marked automatically."
    )
    assert found(rubric, lambda cells, at: cells.__setitem__(at - 1, md(question)), False) == ""


def test_each_of_several_questions_gets_its_own_text():
    role = {"solution": True, "grade": True, "points": 2}
    rubric = rubric_of(
        md("What do the data show?"),
        labelled("YOUR ANSWER HERE", "shows", md, **role),
        md("What should they do next?"),
        labelled("YOUR ANSWER HERE", "next", md, **role),
        md("Draw it."),
        labelled("raise NotImplementedError()", "plot", **role),
    )
    cells = answered(rubric, shows=ONE, plot="plt.plot(x)  # a line")
    cells.insert(3, md(TWO))
    assert written_answers(cells, rubric) == {"shows": ONE, "next": TWO, "plot": cells[-1].source}
    # Two questions answered in one cell: the blank one must still wait for a person.
    assert TWO in written_answers(answered(rubric, shows=f"1. {ONE}\n2. {TWO}"), rubric)["next"]
