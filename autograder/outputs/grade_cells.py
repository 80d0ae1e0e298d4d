"""The mark for each cell of a grade file, and what to say of every cell that is left."""

from collections import defaultdict
from collections.abc import Iterator

from autograder.grading.results import Assessment, Cause, Result, Status
from autograder.outputs.grade_columns import maximum_of
from autograder.outputs.row_matching import Matches
from autograder.outputs.saving import points_text
from autograder.platforms.base import Column, Person, cells
from depdata.spreadsheets import number


def total_of(parts: list[Assessment], results: list[Result]) -> tuple[float | None, list[str]]:
    """One person's share of the points, or None if that is not known, and what to say of it.

    Overdue work counts as 0, unless none at all was handed in.
    """
    points = out_of = 0.0
    held, remarks, missing, excused = [], [], [], []
    for part in parts:
        counting = part.counting(results)
        if pending := [result for result in counting if result.status is Status.PENDING]:
            which = f"{part.name}: " * (len(parts) > 1)
            reasons = [row for result in pending for row in result.reasons]
            held += [f"{which}{row.what} {row.remedy}" for row in reasons] or ["It is pending."]
        elif len(counting) > 1:
            held.append(
                "Two students' folders or files lead to this row. If they are one person's, "
                "join them with same_as in settings.toml."
            )
        elif not counting and any(r.is_awaited and r.activity in part.activities for r in results):
            held.append(f"{part.name} has not been handed in, and is not due yet.")
        elif not counting:
            missing.append(part.name)
            out_of += part.out_of
        elif (result := counting[0]).points is None:
            excused.append(part.name)
        else:
            points, out_of = points + result.points, out_of + result.out_of
            remarks += [r.what for r in result.attention if r.cause is not Cause.MARKING]
            if result.late and result.late.penalty:
                penalty = points_text(result.late.penalty)
                remarks.append(f"{part.name} lost {penalty} for being late.")
    if not held and len(missing + excused) == len(parts):
        held.append("Nothing was handed in." if missing else "They are excused.")
    if held:
        return None, held
    if missing:
        remarks.append(f"The total lacks {', '.join(missing)}, not handed in.")
    if excused:
        remarks.append(f"Excused from {', '.join(excused)}, so the rest count for more.")
    return points / out_of if out_of else 0, remarks


class FilledColumn:
    """One column's marks, from those of the named assessments that the class was set."""

    def __init__(self, matches: Matches, column: Column, named: list[Assessment]) -> None:
        self.column, self._matches, self._named = column, matches, named
        self._parts = [each for each in named if each.is_set] or named
        self._of_groups = [part for part in self._parts if matches.came_from_groups(part)]
        self._out_of = sum(part.out_of for part in self._parts)
        self.maximum = maximum_of(column) or self._out_of
        self.marks: dict[int, float] = {}  # By line.
        # The students of whom each thing is to be said, by whether their cell was filled in.
        self.remarks: dict[tuple[bool, str], list[str]] = defaultdict(list)
        for person in matches.file.people:
            if self._counting(matches.doubtful[person.line]):
                continue  # The summary names them.
            mark, remarks = self._cell(person)
            if mark is not None:
                self.marks[person.line] = mark
            id = person.key or "".join(person.logins[:1])
            for remark in dict.fromkeys(filter(None, remarks)):
                who = f"{person.name} ({id})" if person.name else id
                self.remarks[mark is not None, remark].append(who)

    def summary(self) -> Iterator[str]:
        """What went into the column, and whose mark found no cell."""
        title, source = self.column.title, " + ".join(part.name for part in self._parts)
        scale = f"out of {self._out_of:g}"
        if self.maximum != self._out_of:
            scale = f"scaled from {self._out_of:g} to {self.maximum:g}"
        elif not maximum_of(self.column):
            scale += ", as the file states no maximum"
        yield f"{title}: {len(self.marks)} filled in from {source}, {scale}."
        if unset := [each.name for each in self._named if each not in self._parts]:
            yield (
                f"{title}: {', '.join(unset)} not counted, as the class has not been set that. "
                "To count it, list it under `activities` in settings.toml."
            )
        for work, why in self._matches.unmatched:
            if any(result.attempt for result in self._counting(work)):
                share, remarks = total_of(self._parts, work)
                if share is not None and work[0] not in self._matches.disputed:
                    remarks.insert(0, f"The mark is {points_text(share * self.maximum)}.")
                who = work[0].student.label
                yield " ".join([f"{title}: not filled in for {who}.", why, *remarks])

    def _counting(self, results: list[Result]) -> list[Result]:
        return [result for part in self._parts for result in part.counting(results)]

    def _cell(self, person: Person) -> tuple[float | None, list[str]]:
        """The mark that one cell gets, if the row and the cell can take it, and any remarks."""
        file, results = self._matches.file, self._matches.results[person.line]
        work = self._counting(results)
        is_formula = (person.line, self.column.index) in file.table.formulas
        if person.handed_in and not work:
            return None, ["Their work is in no download that you graded. Download it again."]
        if is_formula and not work:
            return None, []  # such as a row of means
        share, remarks = total_of(self._parts, results)
        if unknown := [part.name for part in self._of_groups if not part.counting(results)]:
            why = f"No file for {', '.join(unknown)} has their id. If they are in a group that "
            why += "handed it in, give them that mark."
            if share is not None:
                return None, [f"{why} If not, enter {points_text(share * self.maximum)} by hand."]
            return None, [why, *remarks] if work else [why]
        if share is None:
            return None, remarks
        mark, barred = round(share * self.maximum, 2), person.barred
        [now] = cells(file.table.rows[person.line], [self.column.index])
        if is_formula:
            barred = "The cell holds a formula."
        elif file.platform.keeps(now):
            barred = f"The cell says {now!r}, although work was handed in."
        if barred:
            return None, [f"{barred} If the work is to count, enter {points_text(mark)} by hand."]
        prefixes = [result.attempt.prefix for result in work if result.attempt]
        remarks.append(file.platform.caution(person, prefixes, mark, self.maximum))
        remarks += _on_times(file.platform.name, person, work)
        if (before := number(now)) is not None and abs(before - mark) > 0.005:
            remarks.append("This replaces another mark that the file had.")
        return mark, remarks


def describe_columns(columns: list[FilledColumn]) -> list[str]:
    """What was done, with one line for all the students and columns that had the same fate."""
    titles = defaultdict(list)
    for each in columns:
        for (was_filled, remark), names in each.remarks.items():
            titles[was_filled, "; ".join(names), remark].append(each.column.title)
    return [line for each in columns for line in each.summary()] + [
        f"{', '.join(where)}: {'filled in' if was_filled else 'left as it was'} for {who}. {remark}"
        for (was_filled, who, remark), where in sorted(titles.items(), key=lambda item: item[0][0])
    ]


def _on_times(platform: str, person: Person, work: list[Result]) -> Iterator[str]:
    """Where the grade file's word on when work came differs from what was graded."""
    if person.late and not any(result.late and result.late.penalty for result in work):
        yield (
            f"{platform} says {person.late!r}, and no penalty was taken. For one, set the due "
            "date and the late rule in settings.toml."
        )
    times = [result.last_upload for result in work if result.last_upload]
    if person.handed_in and times and person.handed_in > max(times):
        yield (
            f"{platform} has a later upload than the one that was graded. If it is to count, "
            "download the work again, and grade it."
        )
