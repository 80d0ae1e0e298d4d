"""Random terms. After each event no attempt or hand mark is lost, and no number is untrue."""

import shutil
import tempfile
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from autograder import api
from autograder.course.store import Store
from tests.support.small_class import Class, edit

STUDENTS = st.sampled_from(["ann", "bob"])
DUE = datetime(2027, 3, 10)
RULE = f'timezone = "UTC"\n[due]\nsums = "{DUE}"\n[late]\npercent = 25\n'
DERIVED = ["submitted", "autograded", "feedback", "release", "grades.csv", "gradebook.db"]


@dataclass(frozen=True)
class Work:
    text: str
    factor: int  # what the doubling task asked for in the release that it is from
    squares: bool
    essay: str
    time: datetime


class Term(RuleBasedStateMachine):
    """Keeps its own account of the facts, and works out each total from them."""

    def __init__(self, template, folder):
        super().__init__()
        self.term = Class(template, Path(tempfile.mkdtemp(dir=folder)))
        self.term.settings(RULE)
        self.factor, self.square_points, self.essay_points = 2, 5, 0
        self.attempts = {}  # by student
        self.chosen = {}
        self.shown = {}  # what formgrader shows, by student
        self.marks = {}  # by student: the essay, its mark, and the maximum then
        self.by_essay = {}  # the same, by student and essay
        self.is_graded = True

    def counted(self, student):
        return self.attempts[student][self.chosen.get(student, -1)]

    def mark_of(self, student):
        """The last mark on the essay that counts, or else the one that formgrader last showed."""
        essay = self.counted(student).essay
        return self.by_essay.get((student, essay)) or self.marks.get(student, (essay, None, 0))

    def expected(self, student):
        work = self.counted(student)
        essay, mark, out_of = self.mark_of(student)
        if work.factor != self.factor or essay != work.essay:
            return None
        if mark is None and work.essay and self.essay_points:
            return None
        if mark and out_of != self.essay_points:
            return None
        points = 3 + self.square_points * work.squares + (mark or 0)
        penalty = (3 + self.square_points + self.essay_points) / 4 * (work.time > DUE)
        return max(0, points - penalty)

    def new_work(self, student, squares, essay, is_late):
        api.update(self.term.course)
        before = self.attempts.get(student, [])
        time = max([DUE + timedelta(1 if is_late else -9), *(each.time for each in before)])
        answers = {"doubled": f"{self.factor} * x", "squared": "x * x" if squares else "x"}
        text = self.term.work(**answers, written=essay, last=f"n = {len(before)}")
        return Work(text, self.factor, squares, essay, time + timedelta(hours=1))

    def files(self, student, work):
        folder = f"{student}/sums"
        return {f"{folder}/sums.ipynb": work.text, f"{folder}/timestamp.txt": f"{work.time} UTC"}

    @initialize()
    def open_the_term(self):
        self.change_essay_points(4)
        self.hand_in("ann", True, "The square.", False, "download")

    @rule(
        student=STUDENTS,
        squares=st.booleans(),
        essay=st.sampled_from(["The square.", "The double.", ""]),
        is_late=st.booleans(),
        way=st.sampled_from(["download", "exchange", 1, 4, 7, 10, 13]),
    )
    def hand_in(self, student, squares, essay, is_late, way):
        """A number as the way stops the run at that write to the store."""
        work = self.new_work(student, squares, essay, is_late)
        files = self.files(student, work)
        if way == "exchange":
            self.term.download(files, self.term.course.collected)
            self.is_graded = False
        else:
            if way != "download":
                self.interrupt(files, way)
            self.term.grade(files)
            self.is_graded = True
        self.attempts.setdefault(student, []).append(work)

    def interrupt(self, files, after):
        put_all, writes = Store.put_all, iter(range(after))

        def stopping(*arguments):
            if next(writes, None) is None:
                raise KeyboardInterrupt
            put_all(*arguments)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Store, "put_all", stopping)
            try:
                self.term.grade(files)
            except KeyboardInterrupt:
                return

    @rule(student=STUDENTS, mark=st.integers(0, 2))
    def mark_by_hand(self, student, mark):
        if student in self.shown:
            self.term.mark(student, "written", mark)
            self.marks[student] = (self.shown[student].essay, mark, self.essay_points)
            self.by_essay[student, self.shown[student].essay] = self.marks[student]

    @rule(student=STUDENTS)
    def delete_the_mark(self, student):
        if student in self.shown and student in self.marks:
            self.term.mark(student, "written", None)
            for essay in self.marks.pop(student)[0], self.shown[student].essay:
                self.by_essay[student, essay] = (essay, None, 0)

    @rule(student=STUDENTS, is_chosen=st.booleans())
    def choose_the_first_attempt(self, student, is_chosen):
        if student in self.attempts:
            self.chosen.pop(student, None)
            self.chosen |= {student: 0} if is_chosen else {}
            lines = (f"[students.{id}]\nattempt.sums = {self.first[id]}\n" for id in self.chosen)
            self.term.settings(RULE + "".join(lines))
            self.is_graded = False

    @rule(points=st.sampled_from([2, 4]))
    def change_essay_points(self, points):
        self.term.essay_points(points)
        self.essay_points, self.is_graded = points, False

    @rule()
    def change_points(self):
        old, self.square_points = self.square_points, 12 - self.square_points
        edit(self.term.solution, f"points: {old}", f"points: {self.square_points}")
        self.is_graded = False

    @rule()
    def change_a_task(self):
        old, self.factor = self.factor, 5 - self.factor
        edit(self.term.solution, f"return {old} * x", f"return {self.factor} * x")
        self.is_graded = False

    @rule(by_nbgrader=st.booleans())
    def grade(self, by_nbgrader):
        if by_nbgrader:
            assert self.term.nbgrader().autograde("sums", "ann")["success"]
        else:
            assert self.term.grade() == {id: self.expected(id) for id in self.attempts}
        self.is_graded = True

    @rule(name=st.sampled_from([*DERIVED, "course.db", "settings.toml"]))
    def lose_a_file(self, name):
        path = self.term.course.root / name
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    @invariant()
    def nothing_is_lost_or_untrue(self):
        results = api.results(self.term.course).results
        self.first = {}
        for student, attempts in self.attempts.items():
            result = results[student, "sums"]
            kept = [result.attempt, *result.other_attempts]
            assert len(kept) == len(attempts)
            self.first[student] = min(each.number for each in kept)
            assert result.marking or not self.is_graded
            assert result.points == (self.expected(student) if result.marking else None)
            assert bool(result.reasons) == (result.points is None)
            if result.marking:
                self.shown[student] = self.counted(student)
                assert result.parts[-1].by_hand == self.mark_of(student)[1]
                self.marks[student] = self.mark_of(student)
                if self.marks[student][1] is None:
                    del self.marks[student]
        with self.term.gradebook() as book:
            present = {each.student_id for each in book.assignment_submissions("sums")}
        self.shown = {id: work for id, work in self.shown.items() if id in present}

    def teardown(self):
        """A fresh course with the same tasks, work and hand marks gives the same numbers."""
        scores = self.term.grade()
        fresh = Class(None, self.term.folder / "fresh")
        shutil.copytree(self.term.course.solutions, fresh.course.solutions)
        shutil.copy(self.term.course.secret, fresh.course.secret)
        fresh.settings(RULE)
        fresh.grade({k: v for id in scores for k, v in self.files(id, self.counted(id)).items()})
        for student in self.marks:
            fresh.mark(student, "written", self.mark_of(student)[1])
        known = {id: score for id, score in scores.items() if score is not None}
        assert known.items() <= fresh.grade().items()


def test_random_terms(sums_course, tmp_path):
    run_state_machine_as_test(
        lambda: Term(sums_course, tmp_path),
        settings=settings(
            max_examples=6, stateful_step_count=20, suppress_health_check=list(HealthCheck)
        ),
    )
