"""Written answers marked in spreadsheets, by assistants with all their habits."""

import csv
import random

import pytest
from openpyxl import load_workbook

from autograder import api
from autograder.errors import CourseError
from autograder.grading.results import Cause
from tests.support.commandline import run

ESSAYS = {"a1": "First essay.", "b2": "Second essay.", "c3": "Third essay."}


@pytest.fixture
def essays(term):
    term.essay_points(4)
    api.update(term.course)
    hand_in(term, ESSAYS | {"silent": ""})
    api.written(term.course)
    return term


def hand_in(term, texts):
    term.grade({f"{who}/sums.ipynb": term.work(written=text) for who, text in texts.items()})


def marked(term, name, change=None, **marks):
    """A copy of the workbook, with a mark or a (mark, comment) for each essay's first word."""
    book = load_workbook(term.course.workbook)
    for _, answer, mark, comment, _ in book.active.rows:
        if (given := marks.get(str(answer.value).split()[0].lower())) is not None:
            mark.value, comment.value = given if isinstance(given, tuple) else (given, None)
    if change:
        change(book.active)
    book.save(term.folder / name)
    return term.folder / name


def take_in(term, *files):
    term.problems = " ".join(api.take_in_marks(term.course, files).problems)
    return [term.scores()[who] for who in ESSAYS]


def rows_of(term):
    return list(load_workbook(term.course.workbook).active.values)


def test_two_assistants_share_the_marking_from_the_command_line(essays):
    assert "Written answers: 3." in run("autograder", "written", essays.course.root).stdout
    one = marked(essays, "one.xlsx", first=(4, "- *good* use"), second=0)
    two = marked(essays, "two.xlsx", third="2,5")
    done = run("autograder", "written", essays.course.root, one, two)
    assert "New marks: 3. New comments: 1." in done.stdout
    assert essays.scores() == {"a1": 12, "b2": 8, "c3": 10.5, "silent": 8}
    assert "<em>good</em> use" in essays.feedback("a1")
    with essays.gradebook() as book:
        assert book.find_submission("sums", "c3").score == 10.5


def test_the_sheet_has_the_guide_and_no_names_and_no_formulas(term):
    texts = {f"pupil{n:03}": f"Essay {n}, by pupil{n:03}." for n in range(12)}
    hand_in(term, texts | {"Ada Quill": '=HYPERLINK("x")\x07 Signed, Quill, Ada'})
    api.written(term.course)
    rows = rows_of(term)
    assert {"Question", "Model answer", "Marks"} <= {row[0] for row in rows}
    answers = [
        row[1] for row in rows[rows.index(("Key", "Answer", "Mark", "Comment", "Note")) + 1 :]
    ]
    assert '=HYPERLINK("x")  Signed, [name]' in answers and "pupil" not in str(rows)
    numbers = [int(text.split()[1][:-1]) for text in answers if text.startswith("Essay")]
    assert sorted(numbers) == list(range(12)) != numbers
    cells = [cell for row in load_workbook(term.course.workbook).active.rows for cell in row]
    assert not any(cell.data_type == "f" for cell in cells)


def test_a_name_that_canvas_ran_together_is_hidden_too(term):
    text = "Chloé O'Neil says so. O'NEIL, Chloe. Chloé agrees, as does oneilchloé_1234."
    term.grade({"oneilchloé_1234_9_a.ipynb": term.work(written=text)})
    api.written(term.course)
    assert rows_of(term)[-1][1] == "[name] says so. [name]. Chloé agrees, as does [name]."


@pytest.mark.parametrize("mark", [5, -1, "good", "3/5", "nan"])
def test_what_is_not_a_mark_is_named_and_pending_until_it_is_corrected(essays, mark):
    assert take_in(essays, marked(essays, "one.xlsx", first=mark, second=1)) == [None, 9, None]
    assert "a1" in essays.problems and "b2" not in essays.problems
    assert take_in(essays, marked(essays, "one.xlsx", first="3/4", second=2)) == [11, 10, None]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("settle", ["corrected file", "formgrader", "new workbook"])
def test_markers_who_differ_leave_it_pending(essays, together, settle):
    one = marked(essays, "one.xlsx", first=(3, "Clear."), second=2)
    two = marked(essays, "two.xlsx", first=(1, "Thin."), second=2)
    if not together:
        take_in(essays, one)
    assert take_in(essays, *[one] * together, two) == [None, 10, None]
    assert "a1" in essays.problems and "3 in one.xlsx, 1 in two.xlsx" in essays.problems
    assert take_in(essays, one)[0] is None
    if settle == "corrected file":
        take_in(essays, marked(essays, "two.xlsx", first=(3, "Thin.")))
    elif settle == "formgrader":
        essays.mark("a1", "written", 3)
    else:
        api.written(essays.course)
        assert [row[2] for row in rows_of(essays) if row[1] in ESSAYS.values()].count(None) == 2
        take_in(essays, marked(essays, "third.xlsx", first=3))
    assert take_in(essays, one, two) == [11, 10, None]
    assert "Clear." in essays.feedback("a1") and "Thin." in essays.feedback("a1")


def test_an_old_copy_never_undoes_formgrader(essays):
    take_in(essays, one := marked(essays, "one.xlsx", first=1))
    api.written(essays.course)
    untouched = marked(essays, "two.xlsx", second=2)
    essays.mark("a1", "written", 4)
    essays.mark("c3", "written", 4)
    assert take_in(essays, one, untouched) == [12, 10, 12]
    assert take_in(essays, marked(essays, "three.xlsx", third=1)) == [12, 10, None]
    assert "4 in the gradebook" in essays.problems


def test_an_answer_that_has_changed_is_named_and_left_pending(essays):
    one = marked(essays, "one.xlsx", first=(4, "On the old one."), second=4)
    hand_in(essays, {"a1": "Something else."})
    assert take_in(essays, one) == [None, 12, None]
    assert "a1, sums: the answer has changed" in essays.problems
    assert "On the old one." not in essays.feedback("a1")


def test_marks_given_out_of_another_maximum_are_pending(essays):
    one = marked(essays, "one.xlsx", first=4)
    essays.essay_points(10)
    essays.grade()
    assert take_in(essays, one)[0] is None and "out of 4" in essays.problems


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("separator", [";", ","])
def test_rows_and_columns_in_any_order_saved_as_csv(essays, seed, separator):
    draw = random.Random(seed)
    rows = list(load_workbook(marked(essays, "one.xlsx", first=1.5, third=3)).active.values)
    order = draw.sample(range(5), 5)
    with (essays.folder / "one.csv").open("w", encoding="utf-8-sig", newline="") as saved:
        shuffled = ([row[at] for at in order] for row in draw.sample(rows, len(rows)))
        csv.writer(saved, delimiter=separator).writerows(shuffled)
    assert take_in(essays, essays.folder / "one.csv") == [9.5, None, 11]


def test_a_sort_that_left_the_keys_behind_is_refused(essays):
    def swap_answers(sheet):
        last, before = sheet.cell(sheet.max_row, 2), sheet.cell(sheet.max_row - 1, 2)
        last.value, before.value = before.value, last.value

    with pytest.raises(CourseError, match="only some columns"):
        take_in(essays, marked(essays, "one.xlsx", swap_answers, first=1, second=2, third=3))
    assert [essays.grade()[who] for who in ESSAYS] == [None] * 3


def test_marks_in_the_courses_own_workbook_are_not_written_over(essays):
    marked(essays, essays.course.workbook, first=2)
    with pytest.raises(CourseError, match="not in the gradebook yet"):
        api.written(essays.course)
    assert take_in(essays, essays.course.workbook)[0] == 10
    api.written(essays.course)
    assert [row[2] for row in rows_of(essays) if row[1] == ESSAYS["a1"]] == [2]
    for mark in 1, 2, 1:  # a new workbook inherits nothing from one that looked the same
        assert take_in(essays, marked(essays, essays.course.workbook, first=mark))[0] == 8 + mark
        api.written(essays.course)
    essays.mark("a1", "written", None)
    api.written(essays.course)
    assert take_in(essays, marked(essays, "new.xlsx", first=3))[0] == 11


def test_the_courses_own_workbook_is_the_same_file_after_the_course_has_moved(essays):
    take_in(essays, marked(essays, essays.course.workbook, first=2))
    essays.course = api.Course(essays.course.root.rename(essays.folder / "moved"))
    assert take_in(essays, marked(essays, essays.course.workbook, first=3))[0] == 11


def test_a_row_that_is_in_one_file_twice_has_two_markers(essays):
    def paste_again(sheet):
        [row] = [row for row in sheet.values if row[1] == ESSAYS["a1"]]
        sheet.append([*row[:2], 1])

    assert take_in(essays, marked(essays, "one.xlsx", paste_again, first=3))[0] is None
    assert "3 in one.xlsx, 1 in one.xlsx (2)" in essays.problems


def test_another_file_is_refused_by_name(essays):
    with pytest.raises(CourseError, match="grades.csv: each sheet of answers needs the titles"):
        take_in(essays, essays.course.root / "grades.csv")


def test_alike_work_is_listed_side_by_side_and_changes_no_mark(term):
    words = [f"word{n}" for n in range(60)]
    cell = "\n".join(f"{a} = {b}" for a, b in zip(words[::2], words[1::2], strict=True))
    work = {
        "twin1": term.work(written="Signed <b>twin1</b>"),
        "twin2": term.work(written="Signed <b>twin1</b>"),
        "prose1": term.work(written=" ".join(words[:30])),
        "prose2": term.work(written=" ".join(["I think", *words[:28]])),
        "cells1": term.work(last=cell),
        "cells2": term.work(last=f"# mine\n{cell}"),
        "honest1": term.work(written="Doubling is adding."),
        "honest2": term.work(written="Doubling is adding.", doubled="x + x"),
        "blank1": term.work(doubled="", squared=""),
        "blank2": term.work(doubled="", squared=""),
    }
    scores = term.grade({f"{who}/sums.ipynb": text for who, text in work.items()})
    rows = [row for row in term.graded.results.attention if row.cause is Cause.ALIKE]
    assert [row.what for row in rows] == [
        "The files are identical for twin1 and twin2.",
        "The written answers are nearly the same for prose1 and prose2.",
        "The cells that they added are nearly the same for cells1 and cells2.",
    ]
    assert scores["twin1"] == scores["prose2"] == 8
    report = term.course.report.read_text("utf-8")
    assert "I think <mark>word0 " in report and "<b>twin1" not in report
    assert "twin1" not in term.feedback("twin2").replace("&gt;twin1", "")
    term.settings(f"checked = {[row.code for row in rows]}")
    term.grade()
    assert "Work that is alike" not in term.course.report.read_text("utf-8")


def test_a_mark_follows_a_student_who_was_renamed_after_the_workbook_went_out(essays):
    essays.settings('[students.a1]\nsame_as = "ann"')
    api.take_in_marks(essays.course, [marked(essays, "one.xlsx", first=3)])
    assert essays.scores()["ann"] == 11


def test_a_mark_on_an_answer_with_no_points_holds_no_total_back(term):
    hand_in(term, ESSAYS)
    api.written(term.course)
    assert take_in(term, marked(term, "one.xlsx", first=(3, "Clear."))) == [8, 8, 8]
    assert "no points" in term.problems and "Clear." in term.feedback("a1")


@pytest.mark.parametrize("slip", [3, 12])
def test_a_mark_may_be_corrected_back_to_the_one_that_went_out(essays, slip):
    take_in(essays, marked(essays, "first.xlsx", first=1))
    api.written(essays.course)
    assert take_in(essays, marked(essays, "moderated.xlsx", first=slip))[0] != 9
    assert take_in(essays, marked(essays, "moderated.xlsx", first=1))[0] == 9
