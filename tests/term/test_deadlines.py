"""Due dates, the late rule, extensions and excusals, from settings.toml or from nbgrader."""

from datetime import datetime

import pytest

from autograder import api
from autograder.course.settings import load_settings
from autograder.errors import CourseError
from autograder.grading.results import Cause, Status
from tests.support.small_class import WRONG, edit

RULE = """timezone = "America/New_York"
[due]
sums = "2027-03-01 17:00"
[late]
percent = 25
percent_a_day = 12.5
grace_minutes = 5
"""


def test_the_late_rule_goes_by_the_courses_clock(term):
    times = {"on": "01 22:00", "grace": "01 22:05", "one": "01 22:06", "two": "02 22:01"}
    files = {"101-7 - Ann Lee - Mar 1, 2027 530 PM - a.ipynb": term.work()}
    for id, time in (times | {"lots": "30 09:00"}).items():
        files |= term.dated(id, f"2027-03-{time}:00")
    term.settings(RULE)
    scores = {"on": 8, "grace": 8, "one": 5, "two": 4, "lots": 0, "Ann-Lee_101": 5}
    assert term.grade(files) == scores
    assert "takes off 3 of its 8" in term.feedback("one")
    with term.gradebook() as book:
        assert book.find_submission("sums", "one").late_submission_penalty == 3

    term.settings(
        f'{RULE}[students.two]\nextension.sums = 2027-03-02\n[students.one]\nexcused = ["sums"]'
    )
    assert term.grade() == scores | {"two": 8, "one": None}
    assert (term.graded.count, term.result("one").status) == (0, Status.EXCUSED)


def test_nbgraders_date_rule_and_extension_hold_and_an_on_time_attempt_is_named(term):
    edit(term.course.config, "# c.LateSubmissionPlugin", "c.LateSubmissionPlugin")
    with term.gradebook() as book:
        book.update_or_create_assignment("sums", duedate=datetime(2027, 3, 2))
    term.grade(term.dated("ann", "2027-03-01 09:00:00") | term.dated("cy", "2027-03-01 09:00:00"))
    late = {}
    for id, answers in [("ann", WRONG), ("bob", {}), ("cy", {})]:
        late |= term.dated(id, "2027-03-03 09:00:00", **answers)
    assert term.grade(late) == {"ann": 0, "bob": 0, "cy": 8}  # cy sent the same work again
    [row] = term.rows
    assert (row.student, row.cause) == ("ann", Cause.LATE)
    assert "penalty of 3" in row.what and "on time, and its tests earned 8" in row.what

    term.follow(row)
    with term.gradebook() as book:
        book.grant_extension("sums", "bob", days=2)
    assert (term.grade(), term.rows) == ({"ann": 8, "bob": 8, "cy": 8}, [])


def test_nbgraders_extension_holds_beside_a_due_date_in_the_settings(term):
    term.settings(RULE)
    late = term.dated("ann", "2027-03-02 09:00:00") | term.dated("bob", "2027-03-02 09:00:00")
    assert term.grade(late) == {"ann": 5, "bob": 5}
    with term.gradebook() as book:
        book.update_or_create_assignment("sums", duedate=datetime(2027, 3, 2, 22))
        book.grant_extension("sums", "ann", days=3)
    assert term.grade() == {"ann": 8, "bob": 5}


def test_no_penalty_is_guessed_where_there_is_no_time(term):
    term.settings(RULE)
    files = {"leeann_LATE_101_9001_a.ipynb": term.work(), "kimjo_102_9002_a.ipynb": term.work()}
    assert term.grade(files) == {"leeann_101": None, "kimjo_102": 8}
    term.follow(term.rows[0])
    edit(term.course.settings, "YYYY-MM-DD HH:MM", "2027-03-02 18:00")
    assert (term.grade(), term.rows) == ({"leeann_101": 4, "kimjo_102": 8}, [])
    edit(term.course.settings, 'sums = "2027-03-01 17:00"', "")
    assert term.grade()["leeann_101"] is None and "[due]" in term.rows[0].remedy

    flat = RULE.replace("12.5", "0") + "[students.leeann_101]\nextension.sums = "
    term.settings(f'{flat}"2027-03-01 17:00"')  # no later than the class's date
    assert (term.grade()["leeann_101"], term.rows) == (6, [])
    term.settings(f'{flat}"2027-03-02 17:00"')
    assert (term.grade()["leeann_101"], term.causes) == (8, [("leeann_101", Cause.LATE)])
    term.settings(RULE.replace("12.5", "0"))
    assert term.grade({"kimjo/b.ipynb": term.work(**WRONG)}) == {"leeann_101": 6, "kimjo_102": 3}
    assert [(row.cause, "kimjo" in row.what) for row in term.rows] == [(Cause.LATE, True)]


@pytest.mark.parametrize(
    "text",
    [
        '[due]\n"5.1" = "2027-03-01 17:00"',
        "[due]\n5.1 = 2027-03-01T17:00:00",
        "\ufeff[due]\r\n'5.1' = 2027-03-01 17:00:00\r\n",
        '[due]\n"5.1" = " 2027-03-01 17:00 "',
    ],
)
def test_a_date_as_people_type_it(term, text):
    term.settings(text)
    assert load_settings(term.course).due == {"5.1": datetime(2027, 3, 1, 17)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[due]\nsums = "01/03/2027"', "year first"),
        ('[due]\nsums = "2027-02-30"', "due > sums"),
        ("[due]\nsums = “2027-03-01”", "line 2"),
        ('[due]\n"5.9" = "2027-03-01"', "not an activity"),
        ('[students.nobody]\nexcused = "5.9"', "not an activity"),
        ("[late]\npercent = 150", "late > percent"),
        ("[late]\ntimeout = 5", "no such setting"),
        ("timeout = 0", "timeout"),
        ('timezone = "London"', "Europe/London"),
        ('book = "example.org"', "https://"),
    ],
)
def test_a_slip_in_the_settings_is_named(term, text, cause):
    term.settings(text)
    with pytest.raises(CourseError, match=cause):
        term.grade()


def test_moodles_worksheet_gives_the_times(term):
    term.settings(RULE)
    term.grade({f"{name}_assignsubmission_file/a.ipynb": term.work() for name in ("Ann_1", "Bo_2")})
    term.grade({"Bo/late.ipynb": term.work(**WRONG)})
    rows = [
        "Identifier,Full name,Status,Grade,Maximum grade,Grade can be changed,"
        "Last modified (submission),Last modified (grade)",
        'Participant 1,Ann,Submitted for grading,,8.00,Yes,"Tuesday, 2 March 2027, 9:00 AM",-',
        'Participant 2,Bo,Submitted for grading,,8.00,Yes,"Tuesday, 2 March 2027, 9:00 AM",-',
    ]
    sheet = term.download({"sheet.csv": "\n".join(rows)}) / "sheet.csv"
    filled = api.export(term.course, sheet).files[0].read_text("utf-8-sig")
    assert [line.split(",")[3] for line in filled.splitlines()[1:]] == ["5", "3"]
    assert term.grade() == {"Ann_1": 5, "Bo_2": 3}  # Bo's folder did not come at Moodle's time


def test_an_extension_never_brings_a_due_date_forward(term):
    term.settings(f'{RULE}[students.cy]\nextension.sums = "2027-02-25"')
    files = term.dated("ann", "2027-02-27 09:00:00") | term.dated("cy", "2027-02-27 09:00:00")
    assert term.grade(files) == {"ann": 8, "cy": 8}
    edit(term.course.settings, "2027-03-01 17:00", "2027-02-24 17:00")
    assert term.grade() == {"ann": 3, "cy": 4}


def test_a_time_given_by_hand_does_not_pass_to_a_later_attempt_unasked(term):
    term.settings(f'{RULE}[students.ann]\nhanded_in.sums = "2027-03-01 17:00"')
    term.grade(term.dated("ann", "2027-02-28 09:00:00", doubled="x", **WRONG))
    assert (term.grade(term.dated("ann", "2027-03-01 23:00:00", **WRONG)), term.rows) == (
        {"ann": 3},
        [],
    )
    assert term.grade(term.dated("ann", "2027-03-19 09:00:00")) == {"ann": None}
    [row] = term.rows
    assert row.cause is Cause.LATE and "attempt 2" in row.what and "attempt 3" in row.what
    edit(term.course.settings, "handed_in", "attempt.sums = 2\nhanded_in")
    assert (term.grade(), term.rows) == ({"ann": 3}, [])


def test_a_time_given_for_a_folder_does_not_pass_to_a_later_upload_unasked(term):
    term.settings(f'{RULE}[students.ann]\nhanded_in.sums = "2027-03-01 17:00"')
    assert term.grade({"ann/a.ipynb": term.work(**WRONG)}) == {"ann": 3}
    assert term.grade({"ann/b.ipynb": term.work()}) == term.grade() == {"ann": None}
    edit(term.course.settings, '.sums = "2027-03-01 17:00"', '.sums = "2027-03-02 08:00"')
    assert term.grade({"ann/c.ipynb": term.work(last="n = 2")}) == {"ann": None}
    edit(term.course.settings, "03-02 08:00", "03-02 09:00")
    assert term.grade() == {"ann": 5}  # this time was given after it came
    edit(term.course.settings, "03-02 09:00", "03-02 08:00")
    assert term.grade() == {"ann": 5}  # and now, so was this
    edit(term.course.submitted("ann", "sums"), "x * x", "x ** 2")
    assert term.grade() == {"ann": 5}
    assert term.grade(term.dated("ann", "2027-03-19 09:00:00", last="n = 3")) == {"ann": None}


def test_an_extension_holds_beside_formgraders_date_in_another_zone(term):
    with term.gradebook() as book:
        book.update_or_create_assignment("sums", duedate=datetime(2027, 3, 1, 22))
    rule = RULE.replace('sums = "2027-03-01 17:00"', "")
    term.settings(f'{rule}[students.ann]\nextension.sums = "2027-03-01 20:00"')
    files = term.dated("ann", "2027-03-02 00:30:00") | term.dated("bob", "2027-03-02 00:30:00")
    assert term.grade(files) == {"ann": 8, "bob": 5}


@pytest.mark.parametrize("order", [1, -1])
def test_merged_students_have_the_later_of_their_extensions(term, order):
    ann = '[students.ann]\nextension.sums = "2027-03-09"\n'
    annn = '[students.annn]\nextension.sums = "2027-03-03"\nsame_as = "ann"\n'
    term.settings("".join([RULE, *[ann, annn][::order]]))
    files = term.dated("ann", "2027-03-05 09:00:00") | term.dated("annn", "2027-03-05 09:00:00")
    assert term.grade(files) == {"ann": 8}


def test_the_end_of_summer_time_adds_no_late_day(term):
    term.settings(RULE.replace("2027-03-01 17:00", "2027-11-06"))
    files = term.dated("ann", "2027-11-08 04:30:00") | term.dated("bob", "2027-11-08 05:30:00")
    assert term.grade(files) == {"ann": 5, "bob": 4}  # 23:30 on the 7th, and 00:30 on the 8th


@pytest.mark.parametrize("blank_comes_later", [False, True])
def test_mended_late_work_is_not_offered_its_unmended_self_as_on_time(term, blank_comes_later):
    term.grade({"ann/a.ipynb": term.work(squared="x * y")})
    term.settings(f'{RULE}[students.ann]\nhanded_in.sums = "2027-03-03 09:00"')
    term.grade()
    edit(term.course.submitted("ann", "sums"), "x * y", "x * x")
    term.grade()
    if blank_comes_later:
        term.grade({"ann/b.ipynb": term.course.release("sums").read_text("utf-8")})
    assert term.result("ann").late.penalty
    assert term.causes == [("ann", Cause.IGNORED_ATTEMPT)] * blank_comes_later
