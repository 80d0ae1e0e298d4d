"""The right mark goes in the right cell of each platform's file, however it was saved."""

import copy
import re
from dataclasses import replace

import pytest

from autograder.course.labels import is_in_doubt
from autograder.errors import CourseError
from autograder.grading.results import Lateness, Status
from tests.export.classes import (
    CLASS,
    EARNED,
    FIRST,
    SECOND,
    THIRD,
    as_csv,
    class_of,
    earning,
    grade_rows,
    result,
)
from tests.intake.platform_downloads import ABSENT, ONE, PLATFORMS, THREE, TWO

BOTH = EARNED | {(ONE, SECOND): 4}


def marks(rows, title=r"Activity 5\.1|Grade$", people=3):
    [index] = [index for index, heading in enumerate(rows[0]) if re.match(title, heading)]
    return [row[index] for row in rows[-people:]]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_only_the_cells_of_graded_work_change(filled, platform):
    before = grade_rows(platform, CLASS, grade="3")
    after, told = filled(before, earning(platform))
    assert marks(after) == ["20", "6.25", "3"]
    old = {column[0]: column for column in zip(*before, strict=True)}
    changed = [c for c in zip(*after, strict=True) if c != old[c[0]]]
    assert len(changed) == 1 and changed[0][:-3] == old[changed[0][0]][:-3]
    assert "scaled from 8 to 20" in told and re.search("Absent.*Nothing was handed in", told)
    assert "replaces another mark" in told and "group's" not in told


def test_canvas_gets_back_only_who_is_who_and_our_column(filled):
    after, told = filled(grade_rows("Canvas", CLASS), earning("Canvas"))
    assert after[0] == [
        "Student",
        "ID",
        "SIS User ID",
        "SIS Login ID",
        "Section",
        "Activity 5.1 (71)",
    ]
    assert after[2] == ["    Points Possible", "", "", "", "", "20.00"]
    assert "Grades > Import" in told


def test_a_canvas_group_is_named(filled):
    results = class_of(result("teama_101_9_a.ipynb", FIRST, 8))
    after, told = filled(grade_rows("Canvas", CLASS), results)
    assert marks(after) == ["20", "", ""]
    assert re.search("One.*'teama'.*group.*other members", told)
    assert re.search("left as it was for .*Deux.*Absent.*in a group", told)
    assert "Nothing was handed in" not in told


@pytest.mark.parametrize(
    ("names", "mark"), [("teama teamb", ""), ("maidenname studentthree", "10")]
)
def test_a_total_has_no_zero_for_what_a_canvas_group_may_have_handed_in(filled, names, mark):
    files = [f"{name}_{id}_9_a.ipynb" for name, id in zip(names.split(), (101, 103), strict=True)]
    work = [result(TWO, FIRST, 8, "Canvas"), *(result(file, SECOND, 8) for file in files)]
    rows = grade_rows("Canvas", [ONE, TWO, THREE], ["5.1-5.2"])
    after, told = filled(rows, class_of(*work))
    assert marks(after, r"5\.1") == ["10", mark, "10"]
    assert bool(re.search("Deux.*activity_5_2.*in a group.*enter 10 by hand", told)) == (not mark)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_pending_mark_leaves_its_cell_and_says_how_to_settle_it(filled, platform):
    results = earning(platform, EARNED | {(TWO, FIRST): Status.PENDING})
    after, told = filled(grade_rows(platform, CLASS, grade="3"), results)
    assert marks(after) == ["20", "3", "3"]
    assert re.search("left as it was for .*Deux.*It is unread. Mark it.", told)


def decimal_commas(rows):
    return [[re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows]


RESAVED = {
    "semicolons": lambda rows: as_csv(decimal_commas(rows), ";").encode("cp1252"),
    "Unicode text": lambda rows: as_csv(rows, "\t").encode("utf-16"),
    "byte-order mark": lambda rows: as_csv(rows).encode("utf-8-sig"),
    "old Mac line ends": lambda rows: as_csv(rows).replace("\r\n", "\r").encode(),
    "separator line": lambda rows: f"sep=;\n{as_csv(rows, ';')}".encode(),
    "title": lambda rows: as_csv([["Marks, autumn"], [], *rows]).encode(),
    "padded title": lambda rows: as_csv([["Marks", *[""] * (len(rows[0]) - 1)], *rows]).encode(),
    "empty rows": lambda rows: as_csv([r for row in rows for r in (row, [""] * 9, [])]).encode(),
    "empty columns": lambda rows: as_csv([["", *row, "", ""] for row in rows]).encode(),
}


@pytest.mark.parametrize("way", RESAVED)
@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_file_saved_again_gives_the_same_marks(filled, platform, way):
    rows = grade_rows(platform, CLASS, grade="3.5", maximum="20")
    if way == "semicolons" and platform == "Blackboard":
        rows = [row[:4] + row[5:] for row in rows]  # Its calculated total takes no marks.
    assert filled(RESAVED[way](rows), earning(platform)) == filled(rows, earning(platform))


@pytest.mark.parametrize("both_hand_in", [True, False])
def test_brightspace_namesakes_are_never_guessed(filled, both_hand_in):
    twin = ONE._replace(number=999)
    earned = EARNED | ({(twin, FIRST): 4} if both_hand_in else {})
    after, told = filled(
        grade_rows("Brightspace", [ONE, twin, TWO]), earning("Brightspace", earned)
    )
    assert marks(after) == ["", "", "6.25"]
    assert re.search(r"One_101.*same name.*The mark is 20", told)


def test_a_student_number_tells_brightspace_namesakes_apart(filled):
    named = "{0}-8 - Student One - 900{0} - Mar 9, 2026 905 PM"
    results = class_of(result(named.format(101), FIRST, 8), result(named.format(999), FIRST, 4))
    rows = grade_rows("Brightspace", [ONE._replace(number=999), ONE, TWO])
    assert marks(filled(rows, results)[0]) == ["10", "20", ""]


def test_a_brightspace_name_matches_without_its_accents(filled):
    earned = {(TWO._replace(first="Deux Trois,", last="Etudiante"), FIRST): 8}
    after, _ = filled(grade_rows("Brightspace", CLASS), earning("Brightspace", earned))
    assert marks(after) == ["", "20", ""]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_folders_named_after_logins_are_matched(filled, platform):
    assert marks(filled(grade_rows(platform, CLASS), earning(""))[0]) == ["20", "6.25", ""]


def test_a_merged_student_is_found_by_any_of_their_ids(filled):
    work = result(THREE, FIRST, 8)
    student = replace(work.student, aliases=(result(ONE, FIRST, 0, "Canvas").student,))
    after, _ = filled(grade_rows("Canvas", CLASS), class_of(replace(work, student=student)))
    assert marks(after) == ["20", "", ""]


def test_two_students_never_share_a_cell(filled):
    results = class_of(result(ONE, FIRST, 8, "Canvas"), result(ONE, FIRST, 2))
    after, told = filled(grade_rows("Canvas", CLASS), results)
    assert marks(after) == ["", "", ""] and "same_as" in told


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_student_with_no_row_is_named(filled, platform):
    _, told = filled(grade_rows(platform, CLASS), earning(platform, EARNED | {(THREE, FIRST): 4}))
    assert re.search("(?i)Three.*no row.*The mark is 10", told)


def test_a_student_excused_in_canvas_stays_excused(filled):
    after, told = filled(grade_rows("Canvas", CLASS, grade="EX"), earning("Canvas"))
    assert marks(after) == ["EX"] * 3 and "enter 6.25 by hand" in told


def test_a_penalty_is_reported(filled):
    late = result(ONE, FIRST, 6, "Canvas", raw_points=8, late=Lateness(None, None, 2))
    after, told = filled(grade_rows("Canvas", CLASS), class_of(late))
    assert marks(after)[0] == "15" and re.search("One.*lost 2 for being late", told)


def test_each_activity_finds_its_own_column(filled):
    titles = ["Quiz 5.1", "Activity 5.2: models", "Activity 5.1", "Activity 5.3", "Activity 5.10"]
    after, _ = filled(grade_rows("Brightspace", CLASS, titles), earning("Brightspace", BOTH))
    assert after[1][5:10] == ["", "10", "20", "", ""]


@pytest.mark.parametrize(
    ("title", "activity", "expected"),
    [
        ("Project", None, ["15", "3.12", ""]),
        ("Project", "5.2", ["10", "", ""]),
        ("Project", "5.2, activity_5_1", ["15", "3.12", ""]),
        ("Project", "all", ["15", "3.12", ""]),
        ("Activities 5.1-5.3", None, ["15", "3.12", ""]),
        ("Activity 5.3", None, ["5", "", ""]),
    ],
)
def test_a_total_counts_only_what_the_class_was_set(filled, title, activity, expected):
    results = earning("Canvas", BOTH | {(ONE, THIRD): 2}, unset=[THIRD])
    rows = grade_rows("Canvas", CLASS, [title])
    after, told = filled(rows, results, activity=activity, column=title)
    assert marks(after, title) == expected
    assert ("The total lacks activity_5_2" in told) == (expected[1] == "3.12")
    assert ("activity_5_3 not counted" in told) == (activity == "all" or "-" in title)


THREE_SET = {(ONE, FIRST): 8, (ONE, SECOND): 0, (ONE, THIRD): 4}


@pytest.mark.parametrize(
    "joint", [" bis ", " à ", " tot ", "至", "_bis_", " > ", ", ..., ", " (ICC) to "]
)
def test_an_unknown_word_between_two_labels_is_not_guessed_at(filled, joint):
    title, results = f"5.1{joint}5.3", earning("Canvas", THREE_SET)
    rows = grade_rows("Canvas", CLASS, [title])
    for options in {}, {"column": title}:
        with pytest.raises(CourseError, match="Cannot tell whether .* --activity"):
            filled(rows, results, **options)
    for activity, mark in ("5.1-5.3", "10"), ("5.1,5.3", "15"):
        for column in title, None:
            after, _ = filled(rows, results, activity=activity, column=column)
            assert marks(after, r"5\.1")[0] == mark


@pytest.mark.parametrize(
    ("title", "mark"),
    [
        ("5.1 through 5.3", "10"),
        ("5.1 und 5.2", "10"),
        ("5.1, 5.2 und 5.3", "10"),
        ("5.1 and 5.3", "15"),
        ("5.1_and_5.3", "15"),
        ("5.1: ICC; 5.3: GEE", "15"),
        ("5.1 (ICC) & 5.3 (GLMM)", "15"),
    ],
)
def test_a_title_that_has_one_reading_needs_no_option(filled, title, mark):
    after, _ = filled(grade_rows("Canvas", CLASS, [title]), earning("Canvas", THREE_SET))
    assert marks(after, r"5\.1")[0] == mark


@pytest.mark.parametrize(
    "title", ["5.1 bis 3", "5.1 to 3 (total)", "5.1至3", "5.1 and 3", "5.1, 2, 3", "Up to 5.3"]
)
def test_a_title_with_an_unclear_end_is_not_taken_for_one_activity(filled, title):
    rows, results = grade_rows("Canvas", CLASS, [title]), earning("Canvas", THREE_SET)
    for options in {}, {"column": title}, {"activity": "all"}:
        with pytest.raises(CourseError, match="Cannot tell whether"):
            filled(rows, results, **options)
    assert filled(rows, results, activity="5.1-5.3", column=title)[0][-3][-1] == "10"


@pytest.mark.parametrize(
    "end", [" (Wk 3)", " Semester 2", " - Level 2 predictors", " - 3 Punkte", " bis 3.2.", " AR1"]
)
def test_another_number_in_a_title_is_no_activity(filled, end):
    rows = grade_rows("Canvas", CLASS, [f"Activity 5.1{end}", "Quiz 5.1"])
    for options in {}, {"activity": "5.1"}, {"activity": "all"}:
        after, _ = filled(rows, earning("Canvas", THREE_SET), **options)
        assert marks(after, r"Activity 5\.1")[0] == "20"


def test_names_side_by_side_in_a_title_are_neither_a_list_nor_a_range():
    names = ["final", "midterm", "midterm_resit", "mock"]
    for title in "Mock midterm", "Final - mock", "Midterm (resit)", "Resit of the midterm":
        assert is_in_doubt(title, names)
    for title in (
        "Midterm",
        "Midterm resit",
        "Mock and final",
        "Final/Midterm",
        "Final: the final paper",
    ):
        assert not is_in_doubt(title, names)
    for title in "Activity 5.5 (8 points)", "5.5 until 5pm", "5.5 bis 3. Mai":
        assert not is_in_doubt(title, ["activity_5_5", "activity_5_8"])


def test_an_unclear_title_holds_up_only_an_export_that_would_fill_it(filled):
    rows = grade_rows("Canvas", CLASS, ["Activity 5.1", "5.1 bis 5.3"])
    results = earning("Canvas", THREE_SET)
    assert marks(filled(rows, results, activity="5.1")[0])[0] == "20"
    with pytest.raises(CourseError, match="Cannot tell whether"):
        filled(rows, results, activity="all")


@pytest.mark.parametrize(("status", "mark"), [(Status.PENDING, ""), (Status.EXCUSED, "6.25")])
def test_a_total_waits_for_a_pending_part_and_skips_an_excused_one(filled, status, mark):
    results = earning("Moodle", BOTH | {(TWO, SECOND): status})
    assert marks(filled(grade_rows("Moodle", CLASS), results)[0]) == ["15", mark, ""]


def test_one_stray_notebook_does_not_change_what_a_column_is_for(filled):
    rows, earned = grade_rows("Moodle", [ONE, TWO, THREE]), BOTH | {(THREE, FIRST): 8}
    assert marks(filled(rows, earning("Moodle", earned, unset=[SECOND]))[0]) == ["20", "6.25", "20"]
    with pytest.raises(CourseError, match="--activity"):
        filled(rows, earning("Moodle", earned))


@pytest.mark.parametrize(
    ("titles", "options"),
    [
        (["Example", "Exam resit", "Exam"], {}),
        (["Paper"], {"activity": "exam", "column": "Paper"}),
    ],
)
def test_one_column_takes_whichever_version_of_an_exam_was_sat(filled, titles, options):
    earned = {(ONE, "exam_a"): 8, (TWO, "exam_b"): 4, (THREE, "exam_a"): 2, (THREE, "exam_b"): 6}
    rows = grade_rows("Canvas", [ONE, TWO, THREE], titles)
    after, told = filled(rows, earning("Canvas", earned), **options)
    assert after[0][-1].startswith(f"{titles[-1]} (")
    assert [row[5:] for row in after[-3:]] == [["20"], ["10"], [""]]
    assert "lacks" not in told


def edited(rows, row, column, value):
    rows = copy.deepcopy(rows)
    rows[row][column : column + 1] = [value]
    return rows


CANVAS = grade_rows("Canvas", CLASS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"name,mark\nx,1\n", "--id-column"),
        (b"PK\3\4", "workbook"),
        (edited(CANVAS, 3, 1, "1.23457E+11"), "rounded the id"),
        (edited(CANVAS, 3, 99, "extra"), "shifted"),
        (edited(CANVAS, 2, 7, "1,000"), "not plainly one number"),
        (grade_rows("Canvas", CLASS, ["Project"]), "--column"),
        (grade_rows("Canvas", CLASS, ["Lab 5.1", "Quiz 5.1"]), "--column"),
        (grade_rows("Canvas", [ABSENT]), "another course"),
        (grade_rows("Moodle", CLASS), "Nobody in this Moodle file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_unclear_gets_a_message(filled, content, message):
    with pytest.raises(CourseError, match=message):
        filled(content, earning("Canvas"))


def test_an_unknown_activity_is_refused(filled):
    with pytest.raises(CourseError, match="no activity '5.9'"):
        filled(CANVAS, earning("Canvas"), activity="5.9")
