"""A lecturer's own list or workbook comes back as it was, with the marks in it."""

import re
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Font

from autograder.course import Course
from autograder.errors import CourseError
from autograder.grading.results import Status
from autograder.outputs import saving
from autograder.outputs.exporting import export_marks
from autograder.outputs.grades_csv import write_grades
from tests.export.classes import (
    CLASS,
    EARNED,
    FIRST,
    SECOND,
    class_of,
    earning,
    grade_rows,
    result,
    rows_in,
)
from tests.intake.platform_downloads import ONE, PLATFORMS, THREE, TWO


def test_a_list_keeps_its_title_separator_and_decimal_mark(tmp_path):
    text = (
        "Noten;;\r\n\r\nLogin;Name;Aufsatz\r\nS_101;Één;7,5\r\ns_102@example.org;=B4;\r\nx;;1\r\n"
    )
    (tmp_path / "list.csv").write_bytes(text.encode("cp1252"))
    exported = export_marks(Course(tmp_path), earning(""), tmp_path / "list.csv", id_column="login")
    assert exported.files[0].read_bytes().decode() == (
        "\ufeffNoten;;\r\n\r\nLogin;Name;Aufsatz;Activity 5.1\r\nS_101;Één;7,5;8\r\n"
        "s_102@example.org;=B4;;2,5\r\nx;;1;\r\n"
    )


@pytest.mark.parametrize(
    ("title", "mark"),
    [
        ("5.1", "2.5"),
        ("５．１", "2.5"),
        ("Activity 5.1 (/20)", "6.25"),
        ("Activity 5.1（/20）", "6.25"),
        ("Lab 5.1 out of 16", "5"),
        ("5.1 [16 points]", "5"),
        ("5.1 (out of 12.8)", "4"),
        ("5.1 (12,8 points)", "4"),
        ("5.1 (16 marks, 10%)", "5"),
        ("5.1 (%)", "31.25"),
        ("5.1 (20%)", "2.5"),
        ("5.1 marks (2026)", "2.5"),
    ],
)
def test_a_title_may_state_a_maximum(filled, title, mark):
    rows = [["id", "5.1 comments", title], ["s_102", "", ""]]
    assert filled(rows, earning(""), id_column="ID")[0][1] == ["s_102", "", mark]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_names_can_be_the_ids(filled, platform):
    rows = [["Name"], ["Student One"], ["DEUX-TROIS, Etudiante"], ["Student Absent"]]
    after, _ = filled(rows, earning(platform), id_column="Name")
    assert [row[1] for row in after] == ["Activity 5.1", "8", "2.5", ""]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_download_that_lacks_the_lists_ids_is_matched_by_name(filled, platform):
    rows = [["Matric", "Surname", "First name"], ["A1", "One", "Student"]]
    rows += [[id, "Deux-Trois", "Étudiante"] for id in ("A2", "A3")]
    after, told = filled(rows, earning(platform), id_column="Matric")
    assert [row[3] for row in after[1:]] == ["8", "", ""]
    assert "matched by name" in told and "same name" in told


@pytest.mark.parametrize(
    "rows",
    [
        [["ID", "Student", "Section", "Essay (10)", "5.1"], ["s_101", "A", "1", "7", ""]],
        [["ID", "Name", "Quiz", "Of", "Date", "5.1"], ["s_101", "A", "", "10", "2026-03-02", ""]],
    ],
)
def test_a_list_that_resembles_a_platforms_file_comes_back_whole(filled, rows):
    rows = [*rows, ["", "Mean", "", "7", *rows[1][4:]]]
    after, _ = filled(rows, earning(""), id_column="ID")
    assert after == [rows[0], [*rows[1][:-1], "8"], rows[2]]


def test_a_row_may_state_the_maxima_and_a_folder_may_be_an_address(filled):
    results = class_of(result(ONE._replace(number="101@example.org"), FIRST, 4))
    after, told = filled([["id", "5.1"], ["Out of", "20"], ["s_101", ""]], results, id_column="id")
    assert [row[1] for row in after] == ["5.1", "20", "10"] and "Out of" not in told


def test_the_maxima_may_stand_below_the_weights_but_max_may_be_a_student(filled):
    results = class_of(result(ONE, FIRST, 4))
    rows = [["id", "Name", "5.1"], ["Weight", "", "0.2"], ["Out of", "", "20"], ["s_101", "", ""]]
    assert filled(rows, results, id_column="id")[0][-1][2] == "10"
    rows[1:3] = [["s_7", "Al", "3"], ["s_8", "Max", "6"]]
    assert filled(rows, results, id_column="id")[0][-1][2] == "4"


@pytest.mark.parametrize(
    ("top", "mark"),
    [
        ("s_7,Max,Adler,3", "4"),
        (",Max,Adler,3", "4"),
        ("Max,,,20", "10"),
        ("0,Max_points,,20", "10"),
        (",Maximum,,20", "10"),
        ("0,Max_marks,,20", "10"),
        ("Max_score,,,20", "10"),
        ("Mean,,,#DIV/0! Minimum,,,0 Maximum,,,0", "4"),
        ("Max,,,20 Average,,,", "10"),
        ("Max_marks,,,20 Average_marks,,,6 s_7,,,6", "10"),
        ("Max_points,,,20 Mean,,,5 s_7,,,0 s_8,,,10", "10"),
        ("Maximum,,,20 Mean,,,#DIV/0!", "10"),
        ("Max_points,,,20 Median,,,15 s_7,,,2 s_8,,,15 s_9,,,16", "10"),
        ("Max_points,,,20 Count,,,25", "10"),
        ("Maximum,,,6 Mean,,,5 Out_of,,,20", "10"),
    ],
)
def test_neither_a_student_nor_the_best_mark_gives_the_maximum(filled, top, mark):
    rows = [line.replace("_", " ").split(",") for line in f"id,First,Last,5.1 {top}".split()]
    rows += [["s_101", "", "", ""], ["Mean", "", "", "5"]]
    assert filled(rows, class_of(result(ONE, FIRST, 4)), id_column="id")[0][-2][3] == mark


@pytest.mark.parametrize(
    "top",
    [
        *["Mean,5 Minimum,3 Maximum,6", "Max,6 Min,3", "Max_mark,6 Mean,5", "Mean,5 Maximum,6.2"],
        *["Mean,7 Maximum,9 Minimum,3", "Average_score,5 Maximum,6", "Mean,5 Students,2 Maximum,6"],
    ],
)
@pytest.mark.parametrize("mark", ["6", "", "1"], ids=["best", "cleared", "entered afresh"])
def test_a_maximum_that_could_be_the_best_mark_is_asked_about(filled, top, mark):
    rows = [line.replace("_", " ").split(",") for line in f"id,5.1 {top} s7,{mark}".split()]
    rows, results = [*rows, ["s_101", ""]], class_of(result(ONE, FIRST, 4))
    with pytest.raises(CourseError, match="or the best mark so far"):
        filled(rows, results, id_column="id")
    rows[0][1] = "5.1 (/20)"
    assert filled(rows, results, id_column="id")[0][-1][1] == "10"


@pytest.mark.parametrize(("end", "mark"), [(" - 20 points", "10"), (": 2.5 points", "1.25")])
def test_a_title_may_end_in_its_points_and_a_longer_number_is_another_column(filled, end, mark):
    rows = [["id", "Quiz 2.5.1", f"5.1{end}"], ["s_101", "7", ""]]
    assert filled(rows, class_of(result(ONE, FIRST, 4)), id_column="id")[0][1][1:] == ["7", mark]


def test_a_column_of_names_may_join_their_parts(filled):
    results = class_of(result(ONE, FIRST, 4))
    results.students["s_101"] = replace(results.students["s_101"], name="Lee_Ann", key="Lee_Ann")
    assert filled([["Name", "5.1"], ["Ann_Lee", ""]], results, id_column="Name")[0][1][1] == "4"


def test_a_students_id_may_be_max(filled):
    results = class_of(result(ONE, FIRST, 4))
    results.students["s_101"] = replace(results.students["s_101"], key="max")
    assert filled([["id", "5.1"], ["Max", "3"]], results, id_column="id")[0][1] == ["Max", "4"]


def test_a_title_and_a_row_must_agree_on_the_maximum(filled):
    rows = [["id", "Essay (/5)", "5.1 (/20)"], ["Out of", "6", "20.0"], ["s_101", "", ""]]
    assert filled(rows, earning(""), id_column="id")[0][2][2] == "20"
    rows[1][2] = "10"
    with pytest.raises(CourseError, match="out of 20 by its title, and out of 10 by the row"):
        filled(rows, earning(""), id_column="id")


@pytest.mark.parametrize("title", ["id", "Student"])
@pytest.mark.parametrize(
    ("folder", "id", "mark"),
    [
        ("j.smith", "jsmith", ""),
        ("jsmith", "j.smith", ""),
        ("j.smith", "smith.j", ""),
        ("j.smith", "jsmith@example.org", ""),
        ("a.lee2", "alee2", ""),
        ("j.smith", "J.Smith@example.org", "4"),
        ("jo.smith", "Smith, Jo", "4"),
        ("Jo Smith", "smith.jo", "4"),
        ("Jo Smith", "josmith@example.org", "4"),
    ],
)
def test_a_name_may_be_respelt_but_a_login_may_not(filled, title, folder, id, mark):
    results = class_of(result(ONE, FIRST, 4), result(TWO, FIRST, 8))
    results.students["s_101"] = replace(results.students["s_101"], name=folder, key=folder)
    assert (
        filled([[title, "5.1"], [id, ""], ["s_102", ""]], results, id_column=title)[0][1][1] == mark
    )


def test_a_title_that_is_merged_over_several_columns_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in ["id", "5.1"], [None, "Days late", "Mark"], ["s_101", 2]:
        book.active.append(row)
    book.active.merge_cells("B1:C1")
    book.save(tmp_path / "own.xlsx")
    with pytest.raises(CourseError, match='"5.1" stands over several columns'):
        export_marks(Course(tmp_path), earning(""), tmp_path / "own.xlsx", id_column="id")


def test_a_name_never_overrules_ids_that_the_list_has(filled):
    rows = [["id", "Name"], ["999", "Student One"], ["102", "Étudiante Deux-Trois"]]
    after, told = filled(rows, earning("Canvas"), id_column="id")
    assert [row[2] for row in after[1:]] == ["", "2.5"] and "no row" in told


def test_part_of_a_title_never_overwrites_another_column(filled):
    rows = [["id", "Essay mark", "Test (/16)"], ["s_101", "3", ""]]
    assert filled(rows, earning(""), id_column="id", column="Mark")[0][1][1:] == ["3", "", "8"]
    assert filled(rows, earning(""), id_column="id", column="Test")[0][1][1:] == ["3", "16"]


def test_a_moodle_participant_id_is_not_a_student_number(filled):
    with pytest.raises(CourseError, match="Nobody"):
        filled([["id"], ["101"], ["102"]], earning("Moodle"), id_column="id")


def test_words_and_repeated_ids_are_left_and_named(filled):
    rows = [["id", "Remarks", "Mark"], ["0101", "", "ill"], ["0102", "", ""], ["102.0", "", ""]]
    rows.append(["103", "", "-"])
    results = earning("Canvas", EARNED | {(THREE, FIRST): 4})
    after, told = filled(rows, results, id_column="id", column="mark")
    assert [row[1:] for row in after[1:]] == [["", "ill"], ["", ""], ["", ""], ["", "4"]]
    assert "The cell says 'ill'" in told and "same name or id" in told


@pytest.mark.parametrize("line", ["```", "-----", "#", "…", "Total", "Class mean:"])
def test_a_rule_or_a_total_is_no_student(filled, line):
    after, told = filled([["id", "5.1"], ["s_101", ""], [line]], earning(""), id_column="id")
    assert after[1:] == [["s_101", "8"], [line]] and line not in told


def test_folders_named_after_students_are_matched_by_name(filled):
    results = class_of(result(ONE, FIRST, 8))
    results.students["s_101"] = replace(results.students["s_101"], name="Student One")
    rows = [["Matric", "Name"], ["A1", "One, Student"]]
    assert filled(rows, results, id_column="Matric")[0][1][2] == "8"


def test_a_missing_id_column_is_named(filled):
    with pytest.raises(CourseError, match="no column 'Login'.*'id'"):
        filled([["id", "mark"], ["s_101", ""]], earning(""), id_column="Login")


def test_a_platforms_file_stays_one_when_its_id_column_is_given(filled):
    rows = grade_rows("Canvas", CLASS)
    assert filled(rows, earning(""), id_column="SIS Login ID") == filled(rows, earning(""))


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "=AVERAGE(Marks!C4:C6)"
    sheet = book.create_sheet("Marks")
    for row in [["Autumn"], [], ["Number", "Name", 5.1, "5.2", "Total 5.1-5.2"]]:
        sheet.append(row)
    for line, number in enumerate([101, 102, 103], 4):
        sheet.append([number, "A name", 1, None, f"=C{line}+D{line}"])
    sheet["C6"], sheet["C4"].font, sheet["D4"].number_format = "=C4", Font(bold=True), "0%"
    sheet.merge_cells("A1:C1")
    sheet.freeze_panes, sheet.column_dimensions["B"].width = "C4", 33
    sheet.conditional_formatting.add("C4:C6", CellIsRule("lessThan", ["4"], font=Font(italic=True)))
    chart = BarChart()
    chart.add_data(Reference(sheet, 3, 4, 3, 6))
    sheet.add_chart(chart, "H2")
    book.save(tmp_path / "marks.xlsx")
    return tmp_path / "marks.xlsx"


def test_a_workbook_keeps_its_formulas_and_formats(tmp_path, workbook):
    earned = {(ONE, FIRST): 6.5, (ONE, SECOND): 4, (TWO, FIRST): Status.PENDING, (THREE, FIRST): 8}
    before = workbook.read_bytes()
    exported = export_marks(
        Course(tmp_path), earning("Canvas", earned), workbook, id_column="Number"
    )
    book = openpyxl.load_workbook(exported.files[0])
    sheet = book["Marks"]
    assert [row[2:] for row in sheet.values][3:] == [
        (6.5, 0.5, "=C4+D4"),
        (1, None, "=C5+D5"),
        ("=C4", None, "=C6+D6"),
    ]
    assert book.active["A1"].value == "=AVERAGE(Marks!C4:C6)" and sheet["C4"].font.bold
    assert (sheet.freeze_panes, sheet.column_dimensions["B"].width) == ("C4", 33)
    assert len(sheet._charts) == len(sheet.conditional_formatting) == len(sheet.merged_cells.ranges)
    assert re.search("103.*holds a formula.*enter 8", "\n".join(exported.lines))
    assert workbook.read_bytes() == before


def test_a_new_column_is_text_and_the_original_is_never_written_over(tmp_path, workbook):
    course, options = Course(tmp_path), {"id_column": "Number", "column": "=Exam"}
    [first, _] = export_marks(course, earning("Canvas"), workbook, **options).files
    [second, _] = export_marks(course, earning("Canvas"), first, **options).files
    column = openpyxl.load_workbook(second)["Marks"]["F"][2:]
    assert [(cell.value, cell.data_type) for cell in column[:3]] == [
        ("=Exam", "s"),
        (8, "n"),
        (2.5, "n"),
    ]
    assert second.name == "marks_again.xlsx"


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_platforms_file_saved_as_a_workbook_also_gives_the_csv_to_upload(
    tmp_path, filled, platform
):
    book, rows = openpyxl.Workbook(), grade_rows(platform, CLASS, maximum="20")
    for row in rows:
        book.active.append([float(c) if re.fullmatch(r"[\d.]+", c) else c or None for c in row])
    book.save(tmp_path / "g.xlsx")
    upload, copy, _ = export_marks(Course(tmp_path), earning(platform), tmp_path / "g.xlsx").files
    assert rows_in(upload) == filled(rows, earning(platform))[0]
    assert 6.25 in list(openpyxl.load_workbook(copy).active.values)[-2]


def test_plain_files_are_blank_where_pending_and_give_an_exam_one_column(tmp_path):
    results = earning(
        "", {(ONE, "exam_a"): 8, (TWO, "exam_b"): 2, (THREE, "exam_b"): Status.PENDING}
    )
    exported = export_marks(Course(tmp_path), results)
    assert [row[4:] for row in rows_in(exported.files[0])] == [["exam"], ["8"], ["2"], [""]]
    assert "exam, left blank for s_103. It is unread. Mark it." in exported.lines
    rows = rows_in(write_grades(Course(tmp_path), results))
    assert [row[9] for row in rows if row[0].startswith("exam")] == ["8.0", "2.0", ""]


def test_a_file_that_excel_holds_open_stops_nothing(tmp_path, monkeypatch):
    course, write = Course(tmp_path), saving.write_whole

    def as_on_windows(path, content):
        if path.name in ("grades.csv", "plain_grades.csv"):
            raise PermissionError(13, "The file is being used by another process")
        write(path, content)

    write_grades(course, class_of(result(ONE, FIRST, 2)))
    with monkeypatch.context() as patch:
        patch.setattr(saving, "write_whole", as_on_windows)
        assert rows_in(write_grades(course, earning("")))[1][9] == "8.0"
        assert "plain_grades.new.csv" in export_marks(course, earning("")).lines[0]
    assert write_grades(course, earning("")).name == "grades.csv"
    assert not (tmp_path / "grades.new.csv").exists()


@given(st.text("=+-@ \t\r\n,\"'1.aé"))
def test_any_text_stays_one_inert_cell(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "inert.csv"
    path.write_bytes(saving.csv_bytes([[saving.inert(text), "next"]]))
    [[cell, following]] = rows_in(path)
    assert cell in (text, f"'{text}") and following == "next"
    assert not re.match(r"\s*([=@]|[+-].*[-+=@a])", cell)
