"""An exam from the command to the grade file."""

import csv
import json
import re
import shutil
from itertools import islice

import nbformat
import pytest
from nbclient import NotebookClient

from autograder import api
from autograder.authoring.marking_guides import written_questions
from autograder.authoring.rebuild import SOLUTIONS
from autograder.authoring.solution import read_solution
from autograder.course.rubric import read_notebook
from autograder.demo.classroom import Classroom
from autograder.errors import CourseError
from autograder.exams.setting import MOST_VERSIONS
from autograder.exams.variants import variants
from autograder.grading.hand_marks import Entry
from autograder.grading.results import Cause
from depdata.checks.keys import unpack
from tests.support.answer_bank import mark_bank, points_by_pasting
from tests.support.commandline import run
from tests.support.small_class import Class, Heard, edit

PAPERS = ["midterm_a", "midterm_b"]  # one asks for each kind of odds ratio
CLASS_LIST = "Class of 2027\n\nNumber;Name\n" + "".join(
    f"s{n};{name}\n"
    for n, name in enumerate(["Ann Lee", "Bo Ek", "Cy Ott", "Di Fox", "=Ed", "Flo Li"])
)


@pytest.fixture(scope="session")
def exam_course(once, sums_course):
    def make(folder):
        shutil.copytree(sums_course, folder)
        (folder / "secret.txt").write_text("a fixed secret")
        (folder / "class.csv").write_text(CLASS_LIST)
        options = ["--class-list", folder / "class.csv", "--id-column", "number"]
        run("autograder", "exam", folder, "midterm", "--versions", "2", *options)

    return once("exam", make)


@pytest.fixture
def term(exam_course, tmp_path):
    return Class(exam_course, tmp_path)


def seats(term):
    with (term.course.exams / "midterm" / "who_sits_which.csv").open(encoding="utf-8-sig") as file:
        return {row["id"]: row["paper"] for row in csv.DictReader(file)}


@pytest.mark.parametrize("secret", ["one", "two"])
def test_no_paper_has_another_papers_id_columns_however_many_there_are(secret):
    drawn = list(islice(variants(secret), MOST_VERSIONS))
    ids = [column for each in drawn for column in (each.cluster_id, each.person_id)]
    others = {
        column
        for each in drawn
        for column in (each.arm, each.time, each.scenario["exposure"]["column"])
        + tuple(
            c.column for c in (each.measure, each.followed, each.event, *each.numbers, *each.flags)
        )
    }
    assert len(set(ids)) == len(ids) and not others & set(ids)
    assert len({each.scenario["title"] for each in drawn[:10]}) == 10
    assert sum(each.averaged for each in drawn[:6]) == 3


@pytest.mark.parametrize(("paper", "other"), [PAPERS, PAPERS[::-1]])
def test_right_routes_earn_all_mistakes_get_hints_and_pasted_code_earns_nothing(term, paper, other):
    path, source = term.course.solutions / f"{paper}.md", read_notebook(term.course.source(paper))
    marked = mark_bank(path, source)
    assert len({mark.group for mark in marked}) == 5
    assert [mark for mark in marked if mark.unfair] == []
    assert points_by_pasting(path, path, source) == 16
    for pasted in [path.with_stem(other), *SOLUTIONS.glob("*.md")]:
        assert points_by_pasting(pasted, path, source) == 0


def test_students_get_no_key_and_the_instructor_gets_worked_solutions(term):
    paper = read_notebook(term.course.release("midterm_a"))
    text = "\n".join(cell.source for cell in paper.cells)
    [entries] = map(unpack, re.findall(r'globals\(\), "(.+)"', text))
    assert all(re.fullmatch(r"\D*(0\.0\D*)+", str(each["form"]["expected"])) for each in entries)
    assert len(re.findall(r"1:[\w+/]{40}", text)) == 3  # that line, and the two tables
    assert not re.search(r"mixedlm|glmm|\bGEE\b|Marking guide", text)
    assert [path.name for path in term.course.release("midterm_a").parent.iterdir()] == [
        "midterm_a.ipynb"
    ]

    [asked] = written_questions(read_notebook(term.course.source("midterm_a")))
    quoted = float(re.search(r"are ([\d.]+) times", asked.model_answer)[1])
    assert asked.guide.count("\n- ") == asked.points == 4
    edit(term.course.solutions / "midterm_a.md", "## Question 1", "## First question")
    api.update(term.course)
    worked = (term.course.exams / "midterm" / "midterm_a.html").read_text("utf-8")
    assert "First question" in worked and "mixedlm" in worked and "Marking guide" in worked
    result = float(re.search(r"<code>odds_ratio = ([\d.]+)", worked)[1])
    assert result == pytest.approx(quoted, abs=0.006)


def test_a_paper_runs_in_a_kernel_and_its_self_check_says_the_same_of_right_and_wrong(term):
    """The source notebook also runs the hidden tests, as stock nbgrader would."""
    paper = nbformat.read(term.course.source("midterm_a"), 4)
    slip = read_solution(term.course.solutions / "midterm_a.md").tasks[0].mistakes[0]
    paper.cells.append(nbformat.v4.new_code_cell(f'{slip.source}\nself_check("outcome_icc")'))
    NotebookClient(paper).execute()
    said = {c.id: "".join(o.get("text", "") for o in c.get("outputs", [])) for c in paper.cells}
    right, wrong = (re.sub(r"\d", "", said[id]) for id in ("test_outcome_icc", paper.cells[-1].id))
    assert right.splitlines()[0] == wrong.splitlines()[0] and "form" in right
    assert "Right:" not in "".join(said.values()) and slip.note[:30] not in wrong


def test_versions_are_told_apart_graded_and_exported_to_one_column(term):
    room, seated = Classroom(term.course), seats(term)
    assert sorted(seated.values()) == sorted(PAPERS * 3)
    other = dict(zip(PAPERS, PAPERS[::-1], strict=True))

    def sat(student, paper, code_of=None, **changed):
        answers = room.right_answers(code_of or paper) | changed
        return room.notebook(
            paper, {name: f"# {student}\n{code}" for name, code in answers.items()}
        )

    slip = room.tasks[seated["s4"]][2].mistakes[0]
    work = {
        "s0": sat("s0", seated["s0"]),
        "s1": sat("s1", seated["s1"]),
        "s2": sat("s2", other[seated["s2"]]),
        "s3": sat("s3", seated["s3"], code_of=other[seated["s3"]]),
        "s4": sat("s4", seated["s4"], exposure_odds_ratio=slip.source),
    }
    work["s1"]["metadata"] = {}
    for cell in work["s1"]["cells"]:
        cell["metadata"] = {}
        del cell["id"]
    term.grade({f"{student}/Untitled.ipynb": json.dumps(each) for student, each in work.items()})
    assert [row.student for row in term.rows if row.cause is Cause.WRONG_PAPER] == ["s2"]
    feedback = term.course.feedback("s4", seated["s4"]).read_text("utf-8")
    assert "which calls for" in feedback

    with api.opened(term.course) as opened:
        sat_by = [key for key, result in opened.results().results.items() if result.marking]
        opened.enter([Entry(student, paper, "written", points=2) for student, paper in sat_by])
    exported = api.export(term.course, term.course.root / "class.csv", id_column="Number")
    filled = next(path for path in exported.files if path.suffix == ".csv").read_text("utf-8-sig")
    assert [line.split(";")[2:] for line in filled.splitlines()[2:]] == [
        [cell] for cell in ["midterm", "18", "18", "18", "2", "13", ""]
    ]


def test_pasted_activity_code_is_exam_work_and_the_class_list_names_present_and_absent(term):
    pasted = "def doubled(x):\n    return 2 * x\n\ndef squared(x):\n    return 0"
    paper = seats(term)["s0"]
    term.grade({"s0/a.ipynb": term.work()})
    assert term.grade({"s0/b.ipynb": term.work(paper, last=pasted)}) == {"s0": 8}
    result = term.result("s0", paper)
    assert (result.student.name, result.points) == ("Ann Lee", 0)
    [absent] = [row.what for row in term.rows if row.cause is Cause.ABSENT]
    assert "Bo Ek (s1)" in absent and "Ann" not in absent


def test_running_it_again_keeps_edits_and_seats_and_takes_the_lists_own_choices(term):
    path, before = term.course.solutions / "midterm_a.md", seats(term)
    edit(path, "## Question 1", "## First question")
    moved = "a" if before["s0"] == "midterm_b" else "b"
    (term.folder / "more.csv").write_text(f"ID,Paper\ns0,{moved.upper()}\ns1,\ns9,\n")
    exam = api.exam(term.course, "midterm", 2, class_list=term.folder / "more.csv")
    assert (exam.papers, exam.drawn) == (PAPERS, []) and "First question" in path.read_text("utf-8")
    assert seats(term) == before | {"s0": f"midterm_{moved}", "s9": before["s0"]}
    after = seats(term)
    api.exam(term.course, "midterm", 2, class_list=exam.seating)
    assert seats(term) == after


def test_a_withdrawn_paper_never_comes_back_and_its_students_get_another(term):
    heard, path = Heard(), term.course.solutions / "midterm_b.md"
    study = read_solution(path).title.partition(": ")[2]
    path.unlink()
    api.update(term.course, progress=heard)
    assert "Students whose paper has left midterm: 3." in heard.said[-1]
    assert api.exam(term.course, "midterm", 2).papers == ["midterm_a", "midterm_c"]
    assert sorted(seats(term).values()) == ["midterm_a"] * 3 + ["midterm_c"] * 3
    assert study not in read_solution(path.with_stem("midterm_c")).title


def test_papers_that_come_to_differ_in_their_points_are_pointed_out(term):
    heard = Heard()
    edit(term.course.solutions / "midterm_a.md", "points: 3", "points: 4")
    api.update(term.course, progress=heard)
    assert heard.said == [
        "The papers of midterm differ in their points: midterm_a 21, midterm_b 20."
    ]


def test_a_second_exam_is_on_another_study(term):
    assert api.exam(term.course, "final", 1).papers == ["final_a"]
    titles = [
        read_solution(term.course.solutions / f"{name}.md").title for name in ("final_a", *PAPERS)
    ]
    assert len({title.partition(": ")[2] for title in titles}) == 3


@pytest.mark.parametrize(
    ("name", "versions", "listed", "says"),
    [
        ("mid term", 2, "", "cannot be named"),
        ("../up", 2, "", "cannot be named"),
        ("final", 0, "", "from 1 to"),
        ("midterm", 1, "", "has 2 papers already"),
        ("Midterm", 2, "", "has midterm already"),
        ("sums", 2, "", "has sums already"),
        ("final", 2, "who\nann\n", "--id-column"),
        ("final", 2, "id\n7\n007\n", "Line 3 of list.csv repeats"),
        ("final", 2, "id,paper\n7,c\n", "Line 2 of list.csv gives the paper 'c'"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_drawn(term, name, versions, listed, says):
    (term.folder / "list.csv").write_text(listed)
    before = sorted(term.course.solutions.rglob("*"))
    with pytest.raises(CourseError, match=says):
        api.exam(term.course, name, versions, class_list=listed and term.folder / "list.csv")
    assert sorted(term.course.solutions.rglob("*")) == before
