"""From each platform's zip, through the real grader, to the files that go back."""

import re
import shutil
import zipfile

import pytest

from autograder import api, cli
from autograder.course import Course
from autograder.demo import Classroom, download
from autograder.demo.__main__ import main as demo
from autograder.demo.mishaps import zipped
from autograder.grading.results import Cause
from tests.export.classes import as_csv, grade_rows, rows_in
from tests.intake.platform_downloads import ABSENT, ONE, PLATFORMS, THREE, TWO
from tests.support.commandline import run
from tests.support.small_class import WRONG, edit

pytestmark = pytest.mark.usefixtures("one_fork_server")
TAKEN_BACK = {
    "Canvas": r"onestudent_101_10101_[^/]+\.html",
    "Moodle": r"Student One_101_assignsubmission_file_/[^/]+\.html",
    "Brightspace": r"101-80551 - Student One - Mar 9, 2026 905 PM - [^/]+\.html",
    "Blackboard": r"Lab_5_s_101_attempt_2026-03-09-21-05-00_[^/]+\.html",
}


@pytest.fixture
def room(request):
    return request.getfixturevalue("term")


def grade(room, files):
    (room.folder / "download.zip").write_bytes(zipped(files))
    api.grade(room.course, room.folder / "download.zip")


def export(room, rows, *options):
    """The marks in the file that goes back."""
    content = as_csv(rows).encode()
    (mine := room.folder / "mine.csv").write_bytes(content)
    assert cli.main(["export", str(room.course.root), str(mine), *options]) == 0
    assert mine.read_bytes() == content
    [header, *rows] = rows_in(*(room.course.root / "export").glob("*.csv"))
    [index] = [n for n, title in enumerate(header) if re.match("Sums|Grade$", title, re.I)]
    return [row[index] for row in rows]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_from_zip_to_grade_file(room, capsys, platform):
    right, wrong, name = room.work(), room.work(**WRONG), PLATFORMS[platform]
    grade(room, name(ONE, "a", right) | name(TWO, "a", wrong) | name(THREE, "a", right[:-99]))
    rows = grade_rows(platform, [ONE, TWO, THREE, ABSENT], ["Sums"], grade="1")
    assert export(room, rows)[-4:] == ["20", "7.5", "1", "1"]
    assert re.search("Three.*cut off", capsys.readouterr().out)
    with zipfile.ZipFile(room.course.root / "export" / "feedback.zip") as archive:
        assert len(archive.namelist()) == 2
        assert any(re.fullmatch(TAKEN_BACK[platform], page) for page in archive.namelist())

    exported = api.export(room.course)
    assert f"For a file that {platform} imports" in " ".join(exported.lines)
    plain = {row[3][-3:]: row[4] for row in rows_in(exported.files[0])[1:]}
    assert plain == {"101": "8", "102": "3", "103": ""}


def test_moodles_times_bring_the_late_penalty_to_a_team(room, capsys):
    room.settings('[due]\nsums = "2026-03-02 17:00"\n[late]\npercent = 25')
    teams = ["A_102", "B_101"]
    grade(room, {f"Team {team}_assignsubmission_file/a.ipynb": room.work() for team in teams})
    rows = grade_rows("Moodle", [ONE, TWO, THREE])
    rows[2][7] = "Monday, 2 March 2026, 4:59 PM"
    for row, team in zip(rows, ["Group", "Team A", "Team B", "Team A"], strict=True):
        row.insert(4, team)
    assert export(room, rows) == ["15", "20", "15"]
    assert re.search("One.*Three.*lost 2 for being late", capsys.readouterr().out)


def test_the_later_of_two_dutch_dates_is_graded_and_fills_a_list_of_names(room):
    folder = "7-8 - Student One - {} okt 2026 1405/a.ipynb"
    grade(room, {folder.format(11): room.work(), folder.format(2): room.work(**WRONG)})
    assert export(room, [["Wie"], ["One, Student"]], "--id-column", "wie") == ["8"]


def test_uploads_whose_dates_are_in_doubt_are_listed(room):
    folder = "7-8 - Student One - {}-10-2026 1405/a.ipynb"
    grade(room, {folder.format(11): room.work(), folder.format("02"): room.work(**WRONG)})
    assert "could not be read for certain" in room.course.report.read_text("utf-8")


def test_grades_csv_is_inert_and_has_nbgraders_columns(room):
    grade(room, {"=1+1/a.ipynb": room.work(), "Student, Jr./a.ipynb": room.work(**WRONG)})
    [header, *rows] = rows_in(room.course.root / "grades.csv")
    assert {row[4]: row[9] for row in rows} == {"'=1+1": "8.0", "Student, Jr.": "3.0"}
    stock = "--exporter=nbgrader.plugins.CsvExportPlugin"
    run("nbgrader", "export", "--to", room.folder / "stock.csv", stock, cwd=room.course.root)
    assert rows_in(room.folder / "stock.csv")[0] == header


def test_the_demo_class_earns_what_its_answers_deserve(course, tmp_path, monkeypatch):
    def copy_of_a_new_course(to, **_):
        shutil.copytree(course, tmp_path / "course")
        return []

    monkeypatch.setattr(api, "new", copy_of_a_new_course)
    monkeypatch.setattr(download, "CLASS_SIZE", 4)
    demo([str(tmp_path)])
    classroom, blank = Classroom(Course(tmp_path / "course")), 0
    rows = rows_in(tmp_path / "course" / "grades.csv")[1:]
    assert len(rows) == 4 * len(classroom.tasks)
    for activity, _, _, student, *_, score, _ in rows:
        answers = download.answers_of(classroom, int(student[-2:]), activity)
        deserved = sum(
            task.points
            for task in classroom.tasks[activity]
            if answers.get(task.name) in [route.source for route in (task.reference, *task.right)]
        )
        assert not score or float(score) == deserved, (student, activity)
        blank += not score
    assert blank == 3  # Cut off, a PDF, and not handed in.
    assert len(rows_in(tmp_path / "course/export/canvas_grades.csv")[0]) == 5 + len(classroom.tasks)


def test_the_demo_leaves_other_folders_alone(tmp_path):
    (tmp_path / "course").mkdir()
    with pytest.raises(SystemExit):
        demo([str(tmp_path)])
    assert [path.name for path in tmp_path.iterdir()] == ["course"]


def test_without_the_worksheet_no_page_is_addressed_to_a_moodle_id(room):
    grade(room, {"Team A_101_assignsubmission_file/a.ipynb": room.work()})
    exported = api.export(room.course)
    with zipfile.ZipFile(exported.files[-1]) as archive:
        assert archive.namelist() == ["Team-A_101/sums_feedback.html"]
    assert "export with the assignment's grading worksheet" in " ".join(exported.lines)


def test_moodles_time_belongs_to_the_upload_that_it_was_given_for(room, capsys):
    room.settings('[due]\nsums = "2026-03-02 17:00"\n[late]\npercent = 50')
    name, late = "Student One_101_assignsubmission_file/a.ipynb", grade_rows("Moodle", [ONE])
    on_time = [late[0], [*late[1][:7], "Monday, 2 March 2026, 4:59 PM", *late[1][8:]]]
    grade(room, {name: room.work(**WRONG)})
    assert export(room, on_time) == export(room, late) == ["7.5"]
    assert "later upload than the one that was graded" in capsys.readouterr().out
    grade(room, {name: room.work()})
    export(room, on_time)  # an old worksheet
    assert "No hand-in time is known" in capsys.readouterr().out
    assert export(room, late) == ["10"]
    assert "later upload" not in capsys.readouterr().out
    later = [late[0], [*late[1][:7], "Tuesday, 3 March 2026, 9:00 AM", *late[1][8:]]]
    room.grade({name: room.work()})  # the same upload, in another download
    assert export(room, later) == ["10"]
    assert "later upload" in capsys.readouterr().out

    edit(room.course.submitted("Student-One_101", "sums"), "x * x", "x ** 2")
    assert room.grade() == {"Student-One_101": 4}
    settings = room.course.settings.read_text("utf-8")
    room.follow(room.rows[0])
    assert export(room, late) == ["7.5"]
    assert "later upload" not in capsys.readouterr().out

    room.settings(settings)
    assert room.grade({name: room.work(last="n = 3")}) == {"Student-One_101": None}
    assert (export(room, late), export(room, later)) == ([""], ["10"])


def test_a_canvas_groups_other_member_is_left_until_given_a_copy(room, capsys):
    grade(room, {"teama_101_9_a.ipynb": room.work()})
    rows = grade_rows("Canvas", [ONE, TWO], ["Sums"], grade="1")
    assert export(room, rows)[-2:] == ["20", "1"]
    assert re.search("Deux.*in a group", capsys.readouterr().out)
    room.grade({f"{TWO.login}/a.ipynb": room.work()})
    assert export(room, rows)[-2:] == ["20", "20"]
    assert room.course.feedback(TWO.login, "sums").is_file()
    assert any(row.cause is Cause.ALIKE for row in room.graded.results.attention)


MOODLES = "Student One_101_assignsubmission_file/a.ipynb"


def worksheet(day):
    rows = grade_rows("Moodle", [ONE])
    rows[1][7] = f"{day} March 2026, 9:00 AM"
    return rows


@pytest.mark.parametrize("names", [["same"] * 3, ["first", "second", "first (1)"]])
def test_an_old_moodle_download_brings_back_no_work_and_takes_no_time(room, names):
    room.settings('[due]\nsums = "2026-03-02 17:00"\n[late]\npercent = 50')
    for name, answers in zip(names, [WRONG, {}, WRONG], strict=True):
        api.grade(room.course, room.download({MOODLES: room.work(**answers)}, name))
    assert room.scores() == {"Student-One_101": 8}
    assert export(room, worksheet(3)) == export(room, worksheet(3)) == ["10"]
    edit(room.course.submitted("Student-One_101", "sums"), "x * x", "x ** 2")
    assert room.grade() == {"Student-One_101": 4}


@pytest.mark.parametrize("by_worksheet", [True, False])
def test_a_moodle_student_who_goes_back_is_listed_until_that_is_settled(room, by_worksheet):
    grade(room, {MOODLES: room.work()})
    grade(room, {MOODLES: room.work(**WRONG)})
    assert export(room, worksheet(3)) == ["7.5"]
    grade(room, {MOODLES: room.work()})
    assert room.grade() == {"Student-One_101": 3}
    assert room.causes == [("Student-One_101", Cause.IGNORED_ATTEMPT)]
    if not by_worksheet:
        room.follow(room.rows[0])
        room.grade()
    assert export(room, worksheet(4 if by_worksheet else 3)) == ["20"]
    assert (room.grade(), room.rows) == ({"Student-One_101": 8}, [])


@pytest.mark.parametrize("name", ["a.ipynb", "final.ipynb"])
def test_moodles_time_reaches_the_work_that_a_student_went_back_to(room, name):
    room.settings('[due]\nsums = "2026-03-02 17:00"\n[late]\npercent = 50')
    for path, answers in (MOODLES, {}), (MOODLES, WRONG), (MOODLES.replace("a.ipynb", name), {}):
        grade(room, {path: room.work(**answers)})
    if name == "a.ipynb":  # which an old download would hold too
        room.grade()
        room.follow(next(row for row in room.rows if row.cause is Cause.IGNORED_ATTEMPT))
        room.grade()
    assert export(room, worksheet(5)) == ["10"]


def test_moodles_time_does_not_undo_a_mend_when_the_work_is_downloaded_again(room):
    room.grade({MOODLES: room.work(squared="x * y")})
    assert export(room, worksheet(1)) == ["7.5"]
    edit(room.course.submitted("Student-One_101", "sums"), "x * y", "x * x")
    room.grade({MOODLES: room.work(squared="x * y")})
    assert (export(room, worksheet(1)), room.rows) == (["20"], [])
