"""Who is who, who was set what, and who sat which version of an exam."""

import json
import re
import zipfile

import pytest

from autograder import api
from autograder.course.labels import meant_by, meant_exactly_by
from autograder.errors import CourseError
from autograder.grading.results import Cause, Status
from tests.export.classes import as_csv, grade_rows, rows_in
from tests.intake.platform_downloads import ONE
from tests.support.small_class import WRONG, edit


@pytest.fixture
def canvas(term):
    names = ["leeann_101", "student08_108", "kimjo_102", "kimjo_103"]
    term.grade({f"{name}_9001_a.ipynb": term.work(**WRONG) for name in names})
    return term


@pytest.mark.parametrize("folder", ["leeann_101", "leeann", "Ann Lee", "LEE, Ánn", "101"])
def test_a_late_folder_finds_its_student(canvas, folder):
    scores = canvas.grade({f"{folder}/a.ipynb": canvas.work()})
    assert scores == {"leeann_101": 8, "student08_108": 3, "kimjo_102": 3, "kimjo_103": 3}
    assert canvas.rows == []


def test_a_match_can_be_undone(canvas):
    assert canvas.grade({"student08/a.ipynb": canvas.work()})["student08_108"] == 8
    canvas.settings('[students.student08]\nsame_as = "student08"')
    scores = canvas.grade()
    assert (scores["student08_108"], scores["student08"]) == (3, 8)


@pytest.mark.parametrize(
    ("folder", "pending"), [("kimjo", {"kimjo", "kimjo_102", "kimjo_103"}), ("kimjoe", set())]
)
def test_a_doubtful_folder_is_asked_about(canvas, folder, pending):
    scores = canvas.grade({f"{folder}/a.ipynb": canvas.work()})
    assert {id for id, score in scores.items() if score is None} == pending
    assert set(canvas.causes) == {(id, Cause.WHOSE) for id in {folder} | pending}
    canvas.follow(canvas.rows[0])
    scores = canvas.grade()
    assert (folder in scores, scores["kimjo_102"] + scores["kimjo_103"]) == (False, 11)
    assert canvas.rows == []


@pytest.mark.parametrize(
    ("line", "scores"),
    [
        ('same_as = "ann"', {"ann": 5}),
        ('same_as = "anna"', {"ann": 8, "anna": 5}),
        ("removed = true", {"ann": 8}),
    ],
)
def test_merging_renaming_and_removing_lose_no_hand_mark(term, line, scores):
    term.grade({"ann/a.ipynb": term.work()})
    term.grade({"annn/a.ipynb": term.work(**WRONG)})
    term.mark("annn", "test_squared", 2)
    term.settings(f"[students.annn]\n{line}")
    assert term.grade() == scores
    with term.gradebook() as book:
        assert {student.id: student.score for student in book.students} == scores
    assert {path.name for path in term.course.collected.iterdir()} == scores.keys()

    term.settings("")
    assert (term.grade(), term.rows) == ({"ann": 8, "annn": 5}, [])


def test_a_name_in_the_settings_must_mean_one_student(canvas):
    canvas.settings('[students.nobody]\nexcused = "sums"')
    canvas.grade()
    assert canvas.causes == [(None, Cause.SETTINGS)]
    canvas.settings('[students.kimjo]\nexcused = "sums"')
    with pytest.raises(CourseError, match="kimjo_102 or kimjo_103"):
        canvas.grade()


def test_a_class_list_in_nbgrader_shows_who_is_missing(term):
    with term.gradebook() as book:
        book.add_student("al1", first_name="Ann", last_name="Lee")
        book.add_student("bo2")
    assert term.grade({"Ann Lee/a.ipynb": term.work()}) == {"al1": 8, "bo2": None}
    assert term.result("bo2").status == Status.MISSING


@pytest.fixture
def more(term):
    """Two more activities with the same tasks, as the versions of an exam are."""
    for name in "quiz_a", "quiz_b":
        text = term.solution.read_text().replace("# Sums", f"# The paper called {name}")
        text = text.replace("Double a number.", f"Double the number on page {name[-1]}.")
        term.solution.with_stem(name).write_text(f"---\nexam: quiz\n---\n{text}")
    with api.opened(term.course) as opened:
        papers = {"ann": "quiz_a", "bob": "quiz_a", "cy": "quiz_b", "di": "quiz_b"}
        seats = [[id, "", [], paper] for id, paper in papers.items()]
        opened.store.put("exam", "quiz", {"versions": ["quiz_a", "quiz_b"], "seats": seats})
    return term


def test_a_student_sits_one_version(more):
    bare = json.loads(more.work("quiz_b"))
    bare["cells"] = [cell | {"metadata": {}} for cell in bare["cells"]]
    files = {"ann/x.ipynb": more.work("quiz_a"), "bob/quiz_a.ipynb": json.dumps(bare)}
    files |= {f"cy/{name}.ipynb": more.work(name) for name in ("quiz_a", "quiz_b")}
    more.grade(files | {"di/x.ipynb": more.work(), "ed/x.py": "def doubled(x):\n    return 2 * x"})
    results = more.graded.results.results
    assert {key: each.points or each.status for key, each in results.items() if "_" in key[1]} == {
        ("ann", "quiz_a"): 8,
        ("bob", "quiz_b"): 8,
        ("cy", "quiz_a"): Status.PENDING,
        ("cy", "quiz_b"): Status.PENDING,
        ("di", "quiz_b"): Status.MISSING,
        ("ed", "quiz_a"): Status.PENDING,
    }
    assert [row.cause for row in more.result("bob", "quiz_b").attention] == [Cause.WRONG_PAPER]
    more.follow(more.result("cy", "quiz_a").reasons[0])
    more.grade()
    assert more.result("cy", "quiz_b").points == 8
    assert ("cy", "quiz_a") not in more.graded.results.results


def test_nobody_is_missing_from_an_activity_that_was_never_set(more):
    files = {f"s{n}/a.ipynb": more.work() for n in range(6)}
    files["s1/b.ipynb"] = more.course.release("quiz_a").read_text("utf-8")
    more.grade(files | {"s0/b.ipynb": more.work("quiz_a")})
    assert [key for key in more.graded.results.results if key[1] != "sums"] == [("s0", "quiz_a")]
    assert not more.graded.results.activities["quiz_a"].is_set
    edit(more.course.settings, "[due]", '[due]\nquiz = "2127-03-01"')
    more.grade()
    assert not more.graded.results.activities["quiz_a"].is_set
    edit(more.course.settings, "2127", "2026")
    more.grade()
    assert more.result("s1", "quiz_a").status == Status.MISSING


def test_moodles_ids_for_one_person_are_one_row(more):
    more.grade({"Ann Lee_1_assignsubmission_file/a.ipynb": more.work()})
    more.grade({"Ann Lee_7_assignsubmission_file/a.ipynb": more.work("quiz_a", **WRONG)})
    more.grade({"Ann Lee/a.ipynb": more.work("quiz_a")})
    results = more.graded.results
    assert {student.person for student in results.students.values()} == {"Ann-Lee_1"}
    assert {key: each.points for key, each in results.results.items()} == {
        ("Ann-Lee_1", "sums"): 8,
        ("Ann-Lee_7", "quiz_a"): 8,
    }


def test_a_moodle_student_who_attaches_last_weeks_work_stays_one_person(more):
    more.settings('[due]\nsums = "2026-03-03"\n[late]\npercent = 50')
    more.grade({"Student One_101_assignsubmission_file/a.ipynb": more.work(**WRONG)})
    names = ["Student One_201", "Bo_202"]
    quiz = {f"{name}_assignsubmission_file/a.ipynb": more.work("quiz_a") for name in names}
    more.grade(quiz | {f"{names[0]}_assignsubmission_file/b.ipynb": more.work()})
    sheet = more.download({"sheet.csv": as_csv(grade_rows("Moodle", [ONE]))}) / "sheet.csv"
    assert rows_in(api.export(more.course, sheet).files[0])[1][4] == "20"
    assert more.grade()["Student-One_101"] == 8
    assert len({student.person for student in more.graded.results.students.values()}) == 2
    assert ("Student-One_101", Cause.STRAY) in more.causes  # The first upload's time is not its.


def totals(term):
    sheet = term.download({"class.csv": "id,Total\nann,\nbob,\ncy,\n"}) / "class.csv"
    exported = api.export(term.course, sheet, activity="all", column="Total", id_column="id")
    return [line.split(",")[1] for line in exported.files[0].read_text("utf-8-sig").split()[1:]]


def test_the_first_work_graded_is_set_however_large_the_class(more):
    with more.gradebook() as book:
        for n in range(30):
            book.add_student(f"s{n}")
    more.grade({"s0/a.ipynb": more.work()})
    assert [a.name for a in more.graded.results.activities.values() if a.is_set] == ["sums"]


def test_in_a_class_of_three_neither_an_early_start_nor_an_extension_lowers_a_total(more):
    files = {f"{id}/a.ipynb": more.work() for id in ("ann", "bob", "cy")}
    untouched = more.course.release("quiz_a").read_text("utf-8")
    more.grade(files | {"ann/b.ipynb": more.work("quiz_a"), "cy/b.ipynb": untouched})
    assert totals(more) == ["8", "8", "8"]
    more.grade({"bob/b.ipynb": more.work("quiz_a")})
    assert totals(more) == ["16", "16", "8"]
    more.settings('[students.cy]\nextension = { quiz = "2127-01-01" }')
    assert totals(more) == ["16", "16", ""]


def test_work_in_another_assignments_download_is_listed_and_escapes_no_penalty(more):
    edit(more.course.settings, "# percent = 10", "percent = 25")
    more.grade({"ann_LATE_1_11_a.ipynb": more.work(), "bob_2_12_a.ipynb": more.work(**WRONG)})
    names = ["ann_1", "bob_2", *(f"s{n}_{n}" for n in range(3, 12))]
    quiz = {f"{name}_21_a.ipynb": more.work("quiz_a") for name in names}
    scores = more.grade(quiz | {f"{name}_22_b.ipynb": more.work() for name in names[:2]})
    assert (scores["ann_1"], scores["bob_2"]) == (6, 8)
    assert more.result("ann_1").attempt.prefix == "ann_LATE_1_11_"
    [row] = [row for row in more.rows if row.cause is Cause.STRAY]
    more.follow(row)
    assert more.grade()["bob_2"] == 3


def exported_to_canvas(term, *people):
    rows = ["Student,ID,SIS Login ID,Section,Sums (1)", "Points Possible,,,,8"]
    rows += [f'"{name}",{id},u{id},A,' for name, id in people]
    exported = api.export(term.course, term.download({"g.csv": "\n".join(rows)}) / "g.csv")
    marks = [row[-1] for row in rows_in(exported.files[0])[2:]]
    return marks, " ".join(exported.lines), zipfile.ZipFile(exported.files[1]).namelist()


def test_the_first_work_of_a_student_may_come_in_a_folder_named_after_them(canvas):
    canvas.grade({"Lia van Dam/a.ipynb": canvas.work()})
    marks, told, _ = exported_to_canvas(canvas, ("Lee, Ann", 101), ("van Dam, Lia", 112))
    assert marks == ["3", "8"] and "Lia" not in told


def test_a_folder_that_was_kept_apart_takes_no_row_by_its_name(canvas):
    canvas.settings('[students.leeann]\nsame_as = "leeann"')
    canvas.grade({"leeann/a.ipynb": canvas.work()})
    assert exported_to_canvas(canvas, ("Lee, Ann", 101))[0] == ["3"]


@pytest.mark.parametrize(("owner", "marks"), [("leeann_101", ["8", ""]), ("u200", ["3", "8"])])
def test_a_folder_that_fits_a_namesake_who_was_in_no_download_fills_no_cell(canvas, owner, marks):
    people = ("Lee, Ann", 101), ("Lee, Ann", 200), ("Kim, Jo", 102)
    canvas.grade({"Ann Lee/a.ipynb": canvas.work()})
    found, told, pages = exported_to_canvas(canvas, *people)
    assert found == ["", "", "3"] and not any("leeann" in page for page in pages)
    [heading] = re.findall(r"Two rows fit the folder Ann Lee.*?`(\[students.*?)`", told)
    canvas.settings(f'{heading}\nsame_as = "{owner}"')
    canvas.grade()
    assert exported_to_canvas(canvas, *people)[0] == [*marks, "3"]


def from_blackboard(term, login, name):
    prefix = f"Sums_{login}_attempt_2026-03-09-21-05-00"
    receipt = f"Name: {name} ({login})\r\nAssignment: Sums\r\n"
    return {f"{prefix}.txt": receipt, f"{prefix}_a.ipynb": term.work()}


@pytest.mark.parametrize(
    ("folder", "is_jos"),
    [("JSmith", True), ("Smith, Jo", True), ("j.smith", False), ("smith_j", False)],
)
def test_a_login_that_is_only_similar_is_another_students(term, folder, is_jos):
    term.grade(from_blackboard(term, "jsmith", "Jo Smith"))
    scores = term.grade({f"{folder}/a.ipynb": term.work(**WRONG)})
    assert scores == ({"jsmith": 3} if is_jos else {"jsmith": 8, folder: 3})


@pytest.mark.parametrize("in_folder", [True, False])
def test_a_setting_for_a_similar_login_changes_nobody(term, in_folder):
    term.settings('[students."j.smith"]\nremoved = true')
    upload = from_blackboard(term, "jsmith", "Jo Smith")
    assert term.grade({"jsmith/a.ipynb": term.work()} if in_folder else upload) == {"jsmith": 8}
    assert term.causes == [(None, Cause.SETTINGS)]


def test_a_folder_that_is_one_students_name_and_anothers_login_fills_no_cell(term):
    term.grade(from_blackboard(term, "jsmith", "Jo Smith") | from_blackboard(term, "al", "Al Wu"))
    term.grade({"jo.smith/a.ipynb": term.work(**WRONG)})
    rows = "Last Name,First Name,Username,Sums [Total Pts: 8 Score] |1\n"
    rows += "Smith,Jo,jsmith,\nSmith,Joseph,jo.smith,\nWu,Al,al,\n"
    exported = api.export(term.course, term.download({"g.csv": rows}) / "g.csv")
    assert [row[-1] for row in rows_in(exported.files[0])[1:]] == ["", "", "8"]
    assert "Two rows fit the folder jo.smith" in " ".join(exported.lines)


@pytest.mark.parametrize("order", [1, -1])
def test_a_papers_own_due_date_overrides_its_exams_on_any_line(more, order):
    lines = ['quiz_b = "2027-03-09"', 'quiz = "2027-03-01"'][::order]
    more.settings("\n".join(["[due]", *lines]))
    activities = api.results(more.course).activities
    assert [activities[name].due.day for name in ("quiz_a", "quiz_b")] == [1, 9]


def test_a_range_in_the_settings_includes_what_lies_between(more):
    more.settings('[due]\n"quiz_a to sums" = "2027-03-01"')
    assert all(each.due for each in api.results(more.course).activities.values())


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("5.1-5.3", "123"),
        ("5.1 and 5.3", "13"),
        ("5.1–5.3, 5.5", "1235"),
        ("5.1, 5.3 TO 5.5", "1345"),
        ("activity_5_1-activity_5_3", "123"),
        ("Activity 5.1 - Activity 5.3", "123"),
        ("Activity 5.1, Activity 5.3", "13"),
        *((f"5.1{rest}", "123") for rest in ("..5.3", "…5.3", "—5.3", " through 5.3", "-3")),
        ("5.3-5.1", "123"),
    ],
)
def test_ranges_of_activities(text, numbers):
    names = [f"activity_5_{number}" for number in range(1, 7)]
    assert "".join(name[-1] for name in meant_by(text, names)) == numbers
    assert meant_exactly_by(text, names) == meant_by(text, names)


def test_what_only_resembles_a_range_is_none():
    names = [f"activity_5_{number}" for number in range(1, 7)]
    for title in "5.1 - 3 March", "5.1-5%", "5.1-4 points", "5.1-2027", "5.1-2nd", "5.1-3 Feb":
        assert meant_by(title, names) == names[:1]
    assert meant_by("5.1 total 5.3", names) == [names[0], names[2]]
    assert meant_exactly_by("5.1 bis 5.3", names) == meant_exactly_by("5.1-9", names) == []


def test_a_range_goes_by_number_and_needs_both_ends():
    names = sorted(f"hw{number}" for number in (1, 2, 3, 9, 10, 11))
    assert meant_exactly_by("hw1-hw3", names) == ["hw1", "hw2", "hw3"]
    assert meant_exactly_by("HW9 to HW11", names) == ["hw9", "hw10", "hw11"]
    assert meant_exactly_by("hw1-3", names) == meant_exactly_by("hw1-hw4", names) == []


@pytest.mark.parametrize(
    ("ids", "marks"), [("j.smith al", ["", "8"]), ("j.smith JSmith al", ["", "8", "8"])]
)
def test_a_similar_login_in_an_own_list_gets_no_mark(term, ids, marks):
    term.grade(from_blackboard(term, "jsmith", "Jo Smith") | {"al/a.ipynb": term.work()})
    sheet = term.download({"own.csv": "id,sums\n" + "".join(f"{id},\n" for id in ids.split())})
    exported = api.export(term.course, sheet / "own.csv", id_column="id")
    assert [row[1] for row in rows_in(exported.files[0])[1:]] == marks


def test_a_mark_entered_under_a_new_name_goes_back_with_the_work(term):
    term.settings('[students.annn]\nsame_as = "anna"')
    term.grade({"annn/a.ipynb": term.work(**WRONG)})
    term.mark("anna", "test_squared", 2)
    assert term.grade() == {"anna": 5}
    term.settings("")
    assert term.grade() == term.grade() == {"annn": 5}
    for name, mark in ("anna", 4), ("anne", None), ("anna", 1):
        before = term.grade()["annn"]
        term.settings(f'[students.annn]\nsame_as = "{name}"')
        assert term.grade() == {name: before}
        term.mark(name, "test_squared", mark)
        term.settings("")
        assert term.grade() == {"annn": 3 + (mark or 0)}


def test_namesakes_who_are_kept_apart_each_keep_the_mark_on_their_own_work(canvas):
    canvas.mark("leeann_101", "test_squared", 2)
    canvas.grade({"leeann/a.ipynb": canvas.work(squared="x + 1")})
    canvas.mark("leeann_101", "test_squared", 1)
    canvas.settings('[students.leeann]\nsame_as = "leeann"')
    scores = canvas.grade()
    assert (scores["leeann_101"], scores["leeann"]) == (5, 4)
    canvas.mark("leeann_101", "test_doubled", 0)  # an answer that they share
    scores = canvas.grade()
    assert (scores["leeann_101"], scores["leeann"]) == (2, 4)


@pytest.mark.parametrize(
    "name", ["s{0}_{0}_{1}{0}_{2}.ipynb", "S {0}_{1}{0}_assignsubmission_file/{2}.ipynb"]
)
def test_a_paper_is_listed_in_another_assignment_but_not_for_being_rare_in_its_own(more, name):
    exam = {name.format(n, 1, "a"): more.work("quiz_a", **WRONG) for n in (1, 2, 3)}
    more.grade(exam | {name.format(4, 1, "a"): more.work("quiz_b")})
    assert Cause.STRAY not in {row.cause for row in more.rows}
    homework = {name.format(n, 2, "a"): more.work() for n in (1, 2, 3, 4)}
    more.grade(homework | {name.format(1, 2, "b"): more.work("quiz_a")})
    [row] = [row for row in more.rows if row.cause is Cause.STRAY]
    more.follow(row)
    more.grade()
    assert more.result(row.student, "quiz_a").points == 3


def test_a_late_folder_stays_with_a_student_through_each_change_of_name(canvas):
    for folder, renamed in ("Ann Lee", "kimann"), ("Ann Kim", "wuann"):
        canvas.grade({f"{folder}/a.ipynb": canvas.work(last=f"# {folder}")})
        scores = canvas.grade({f"{renamed}_101_9001_a.ipynb": canvas.work(**WRONG)})
        assert (scores["leeann_101"], len(scores), canvas.rows) == (8, 4, [])
    assert exported_to_canvas(canvas, ("Wu, Ann", 101))[0] == ["8"]


def test_a_folder_does_not_pass_to_a_namesake_when_a_student_is_renamed(canvas):
    canvas.grade({"Jo Kim/a.ipynb": canvas.work()})
    scores = canvas.grade({"wujo_102_9001_a.ipynb": canvas.work(**WRONG)})
    assert (scores["kimjo_102"], scores["kimjo_103"]) == (None, None)
    canvas.follow(canvas.rows[0])
    scores = canvas.grade()
    assert (scores["kimjo_102"], scores["kimjo_103"]) == (8, 3)


def test_a_setting_under_a_former_name_still_applies(term):
    rule = '[due]\nsums = "2026-03-01"\n[late]\npercent = 50\n'
    term.settings(f'{rule}[students."Ann Lee"]\nextension.sums = "2026-03-09"')
    for name in "Ann Lee", "Ann Kim":
        scores = term.grade({f"101-7 - {name} - Mar 5, 2026 905 PM - a.ipynb": term.work()})
        assert (scores, term.rows) == ({"Ann-Lee_101": 8}, [])
    with api.opened(term.course) as opened:  # as it was stored without former names
        opened.store.put("student", "Ann-Lee_101", ["Ann Kim", "Brightspace", "101", ""])
    assert (term.grade(), term.rows) == ({"Ann-Lee_101": 8}, [])


def test_a_folder_with_one_students_former_name_and_anothers_present_one_fills_no_cell(canvas):
    canvas.grade({"kimann_101_9001_a.ipynb": canvas.work(**WRONG)})
    canvas.grade({"Ann Lee/a.ipynb": canvas.work()})
    people = ("Kim, Ann", 101), ("Lee, Ann", 200), ("Kim, Jo", 102)
    assert exported_to_canvas(canvas, *people)[0] == ["", "", "3"]
