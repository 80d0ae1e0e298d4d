"""Which row of a grade file is whose. Where that is in doubt, it is nobody's."""

from collections import Counter, defaultdict
from dataclasses import replace

from autograder.course.names import is_full_name, run_together, spellings
from autograder.course.roster import Student
from autograder.grading.attention import to_merge
from autograder.grading.results import Assessment, ClassResults, Result
from autograder.platforms import PLATFORMS
from autograder.platforms.base import GradeFile, Person

Rows = dict[str, tuple[Student, list[Person]]]  # By student: the id that was found, and its rows.
NO_ROW = (
    "The grade file has no row for them. If they have left or changed their name, give them "
    "`removed` or `same_as` in settings.toml."
)
IN_DOUBT = "Another student has the same name or id."


class Matches:
    """A grade file with each student's row, or each team's rows. Rows go by their line."""

    def __init__(self, file: GradeFile, results: ClassResults) -> None:
        self.file = file
        self.results: dict[int, list[Result]] = defaultdict(list)
        self.doubtful: dict[int, list[Result]] = defaultdict(list)
        self.unmatched: list[tuple[list[Result], str]] = []  # One student's results, and why.
        self.disputed: list[Result] = []  # It may be a namesake's work.
        self.by_name: set[int] = set()
        self.has_teams = False

        self._work: dict[str, list[Result]] = defaultdict(list)
        for (id, _), result in results.results.items():
            self._work[id].append(result)
        found = {id: self._rows_by_id(student) for id, student in results.students.items()}
        # A Moodle worksheet is for the work that came under its own ids.
        own = Counter(
            result.activity
            for id, (who, rows) in found.items()
            if rows and who.platform == file.platform.name and not file.platform.lasting(who.key)
            for result in self._work[id]
            if f"_{who.key}_" in _prefix(result)
        )
        self._add_rows_by_name(found, set(own))
        for student in results.students.values():
            self._set_aside_guesses(student)
        anywhere = self._give_rows(found)
        self.handed_in = own or anywhere  # By activity, how many handed it in for this very file.

    def graded(self, assessment: Assessment) -> int:
        """How many of the file's people have handed it in."""
        return sum(self.handed_in[activity] for activity in assessment.activities)

    def came_from_groups(self, assessment: Assessment) -> bool:
        """Whether most of its files have another name than their row, as Canvas's groups' do."""
        named = [
            bool(self.file.platform.group_named(person, prefix))
            for person in self.file.people
            for prefix in filter(None, map(_prefix, assessment.counting(self.results[person.line])))
        ]
        return 2 * sum(named) > len(named)

    def _rows_by_id(self, student: Student) -> tuple[Student, list[Person]]:
        """The first of a student's ids that the file has, and its rows."""
        renamed = (replace(alias, name=student.name) for alias in student.aliases)
        for who in student, *student.aliases, *renamed:
            if rows := self.file.platform.rows_of(who, self.file):
                return who, rows
        return student, []

    def _add_rows_by_name(self, found: Rows, own: set[str]) -> None:
        """A name is used only where ids cannot be.

        If the file knows the ids of a download, someone in it whose id it lacks is a namesake.
        So is a folder that was kept apart from a platform's student of that name.
        """
        downloaded = {id: {r.activity for r in self._work[id] if _prefix(r)} for id in found}
        by_id = own or {name for id, (_, rows) in found.items() if rows for name in downloaded[id]}
        taken = {run_together(who.name) for who, _ in found.values() if who.platform}
        for id, (who, rows) in found.items():
            is_namesake = downloaded[id] & by_id if who.platform else spellings(who.name) & taken
            if not rows and not is_namesake and self.file.platform.may_match_by_name(who):
                found[id] = who, self.file.with_name(who.name)
                self.by_name.update(row.line for row in found[id][1])

    def _set_aside_guesses(self, student: Student) -> None:
        """A folder that fits one student of the downloads may fit two of the whole class."""
        for folder in (alias for alias in student.aliases if alias.is_guessed):
            fitting = [*self.file.with_name(folder.key), *self.file.with_login(folder.key)]
            fitting += self.file.with_id_like(folder.key, is_full_name(folder.key))
            if len(own := self._rows_by_id(student)[1]) == 1:
                fitting += own  # It may have the student's new name.
            if len(rows := list({row.line: row for row in fitting}.values())) > 1:
                work = self._work[student.id]
                disputed = [r for r in work if r.attempt and r.attempt.student == folder.id]
                self._work[student.id] = [result for result in work if result not in disputed]
                self.disputed += disputed
                how = to_merge(folder.id, student.id)
                why = f"Two rows fit the folder {folder.key}. If it is this student's, {how}"
                self._leave(disputed, rows, f"{why} If not, give the other's login there.")

    def _give_rows(self, found: Rows) -> Counter[str]:
        """Give each row its results, unless in doubt, and count them by activity."""
        # Two people whom a platform tells apart cannot share a row.
        claims = Counter(
            (row.line, who.platform)
            for who, rows in found.values()
            for row in rows
            if who.platform and PLATFORMS[who.platform].lasting(who.key)
        )
        handed_in: Counter[str] = Counter()
        for id, (who, rows) in found.items():
            is_team = bool(rows) and rows == self.file.in_team(who.name)
            self.has_teams |= is_team
            if is_team or (len(rows) == 1 and claims[rows[0].line, who.platform] < 2):
                for row in rows:
                    self.results[row.line] += self._work[id]
            else:
                self._leave(self._work[id], rows, IN_DOUBT if rows else NO_ROW)
            # By name alone, a Moodle worksheet would take another assignment's marks unasked.
            if rows and not (
                who.platform == self.file.platform.name and rows[0].line in self.by_name
            ):
                handed_in.update(result.activity for result in self._work[id] if result.attempt)
        return handed_in

    def _leave(self, work: list[Result], rows: list[Person], why: str) -> None:
        self.unmatched.append((work, why))
        for row in rows:
            self.doubtful[row.line] += work


def _prefix(result: Result) -> str:
    return result.attempt.prefix if result.attempt else ""
