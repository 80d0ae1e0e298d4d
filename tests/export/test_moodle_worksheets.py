"""Moodle's worksheet: teams, drafts, locks, times, languages, and ids that differ by assignment."""

import re
import zipfile
from dataclasses import replace
from datetime import datetime

import pytest

from autograder.errors import CourseError
from autograder.outputs.exporting import hand_in_times
from tests.export.classes import CLASS, FIRST, SECOND, class_of, earning, grade_rows, result
from tests.intake.platform_downloads import ABSENT, ONE, THREE, TWO

STATUS, GRADE, CAN_CHANGE, SUBMITTED = 3, 4, 6, 7
GERMAN = ["ID", "Vollständiger Name", "E-Mail-Adresse", "Status", "Bewertung", "Bestwertung"]
GERMAN += ["Bewertung kann geändert werden", "Zuletzt geändert (Abgabe)"]
GERMAN += ["Zuletzt geändert (Bewertung)", "Feedback als Kommentar"]


def grades(rows, index=GRADE):
    return [row[index] for row in rows[1:]]


def in_german(rows):
    words = {
        "Yes": "Ja",
        "No": "Nein",
        "20.00": "20,00",
        "Draft (not submitted)": "Entwurf (nicht abgegeben)",
    }
    rows = [[words.get(cell, cell) for cell in row] for row in rows[1:]]
    for row in rows:
        row[0] = row[0].replace("Participant ", "Teilnehmer/in")
        row[SUBMITTED] = "Montag, 2. März 2026, 21:05"
    return [GERMAN, *rows]


def with_teams(rows, *teams):
    return [[*row[:GRADE], team, *row[GRADE:]] for row, team in zip(rows, teams, strict=True)]


def pages(tmp_path):
    with zipfile.ZipFile(tmp_path / "course/export/feedback.zip") as archive:
        return {name.split("/")[0]: archive.read(name).decode() for name in archive.namelist()}


LANGUAGES = pytest.mark.parametrize("language", [list, in_german])
TEAMS = [result("Team A_101_assignsubmission_file", FIRST, 8)]
TEAMS += [result("Team B_102_assignsubmission_file", FIRST, 2)]


@LANGUAGES
def test_each_member_gets_the_teams_mark_and_feedback(filled, tmp_path, language):
    rows = language(grade_rows("Moodle", [ONE, TWO, THREE, ABSENT]))
    rows = with_teams(rows, "Group", "Team B", "Team_A", "Team_A", "Default group")
    after, _ = filled(rows, class_of(*TEAMS))
    assert grades(after, GRADE + 1) == ["5", "20", "20", ""]
    assert {name: re.search("Team .", page)[0] for name, page in pages(tmp_path).items()} == {
        "Student One_101_assignsubmission_file_": "Team B",
        "Étudiante Deux-Trois_102_assignsubmission_file_": "Team A",
        "Student Three_103_assignsubmission_file_": "Team A",
    }


@pytest.mark.parametrize("name", ["One", "★"])
def test_a_teams_name_may_be_part_of_another_students(filled, name):
    rows = with_teams(grade_rows("Moodle", CLASS), "Group", "Team B", name, "Team B")
    results = class_of(result(f"{name}_101_assignsubmission_file", FIRST, 8))
    assert grades(filled(rows, results)[0], GRADE + 1) == ["", "20", ""]


def test_work_that_came_after_the_download_is_not_called_missing(filled):
    _, told = filled(grade_rows("Moodle", [ONE, TWO, THREE]), earning("Moodle"))
    assert re.search("Three.*in no download", told) and "Nothing was handed in" not in told


def test_a_teams_id_is_never_taken_for_a_participants(filled):
    with pytest.raises(CourseError, match="Nobody"):
        filled(grade_rows("Moodle", CLASS), class_of(*TEAMS))


def test_a_teams_two_assignments_are_not_added_up_unasked(filled):
    results = class_of(TEAMS[0], result("Team A_101_assignsubmission_file", SECOND, 4))
    rows = with_teams(grade_rows("Moodle", [ONE]), "Group", "Team A")
    with pytest.raises(CourseError, match="--activity"):
        filled(rows, results)
    assert grades(filled(rows, results, activity="5.2")[0], GRADE + 1) == ["10"]


@pytest.mark.parametrize("name", ["Participant", "Team A-Student One", "s101 Student One"])
@pytest.mark.parametrize("blind", [True, False])
def test_other_names_for_a_participant(filled, name, blind):
    rows = [[row[0], *row[STATUS:]] if blind else row for row in grade_rows("Moodle", CLASS)]
    results = class_of(result(f"{name}_101_assignsubmission_file", FIRST, 8))
    if blind and name != "Participant":  # Without names, nothing shows that it is not a team.
        with pytest.raises(CourseError, match="Nobody"):
            filled(rows, results)
    else:
        assert grades(filled(rows, results)[0], GRADE - 2 * blind) == ["20", "", ""]


@LANGUAGES
def test_late_draft_and_locked_rows(filled, tmp_path, language):
    rows = grade_rows("Moodle", [ONE, TWO, THREE], grade="3")
    rows[1][STATUS] = "Submitted for grading - 2 days 3 hours late - Graded"
    rows[2][STATUS] = "Draft (not submitted)"
    rows[3][CAN_CHANGE] = "No"
    results = earning("Moodle", {(person, FIRST): 8 for person in (ONE, TWO, THREE)})
    after, told = filled(language(rows), results)
    assert grades(after) == ["20", "3", "3"]
    for said in "One.*2 days 3 hours late.*no penalty", "Deux.*never submitted", "Three.*locked":
        assert re.search(said, told)
    times = hand_in_times(results, tmp_path / "mine.csv")
    assert times["Student One_101", FIRST] == datetime(2026, 3, 2, 21, 5)


def test_a_title_above_translated_headings_is_not_taken_for_them(filled):
    rows = in_german(grade_rows("Moodle", CLASS))
    after, _ = filled([["Herbst", *[""] * 9], *rows], earning("Moodle"))
    assert after[0] == GERMAN and grades(after) == ["20", "6.25", ""]


def test_an_extension_is_not_lateness(filled):
    rows = grade_rows("Moodle", CLASS)
    rows[1][STATUS] += " - Extension granted until: Friday, 6 March 2026, 5:00 PM"
    assert "penalty" not in filled(rows, earning("Moodle"))[1]


def test_the_order_the_box_and_what_moodle_skips_are_told(filled):
    _, told = filled(
        grade_rows("Moodle", CLASS), earning("Moodle", {(ONE, FIRST): 0, (TWO, FIRST): 9})
    )
    assert re.search("(?s)marks FIRST.*Allow updating records.*feedback after the marks", told)
    assert re.search("One.*skip a 0", told) and re.search("Deux.*above the maximum", told)


def test_a_worksheet_takes_only_its_own_assignment(filled, tmp_path):
    later = [result(p._replace(number=p.number + 100), SECOND, 4, "Moodle") for p in (ONE, TWO)]
    results = class_of(*earning("Moodle").results.values(), *later)
    rows = grade_rows("Moodle", CLASS)
    assert grades(filled(rows, results)[0]) == ["20", "6.25", ""]
    assert len(pages(tmp_path)) == 2
    assert grades(filled(rows, results, activity="all")[0]) == ["15", "8.12", ""]
    times = hand_in_times(results, tmp_path / "mine.csv", "all")
    assert {activity for _, activity in times} == {FIRST}


def test_another_assignment_is_filled_by_name_only_when_asked(filled):
    rows = grade_rows("Moodle", [p._replace(number=p.number + 100) for p in CLASS])
    with pytest.raises(CourseError, match="ids differ by assignment"):
        filled(rows, earning("Moodle"))
    assert grades(filled(rows, earning("Moodle"), activity="5.1")[0]) == ["20", "6.25", ""]


def test_a_namesake_outside_the_worksheet_gives_nobody_a_mark(filled):
    results = earning("Moodle", {(ONE._replace(number=999), FIRST): 8, (TWO, FIRST): 4})
    after, told = filled(grade_rows("Moodle", CLASS), results)
    assert grades(after) == ["", "10", ""] and "One_999" in told


def test_an_earlier_worksheet_finds_a_student_under_their_new_name(filled):
    work = result(ONE._replace(last="Before"), FIRST, 8, "Moodle")
    now = result(ONE._replace(number=201), SECOND, 8, "Moodle").student
    work = replace(work, student=replace(now, aliases=(work.student,)))
    results = class_of(work, result(TWO, FIRST, 4, "Moodle"))
    assert grades(filled(grade_rows("Moodle", CLASS), results)[0]) == ["20", "10", ""]


def test_a_worksheet_graded_on_a_scale_is_refused(filled):
    rows = grade_rows("Moodle", CLASS, maximum="Fail\nPass")
    rows[0][GRADE + 1] = "Scale"
    with pytest.raises(CourseError, match="graded in points"):
        filled(rows, earning("Moodle"))
