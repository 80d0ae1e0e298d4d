"""Which column of a grade file takes which activities."""

import math
import re
from collections import Counter

from autograder.course.labels import is_in_doubt, meant_by, meant_exactly_by
from autograder.errors import CourseError
from autograder.grading.results import Assessment
from autograder.outputs.row_matching import Matches
from autograder.platforms.base import Column, GradeFile
from autograder.platforms.class_list import ClassList
from depdata.spreadsheets import number, plain

Plan = dict[Column, list[Assessment]]
NOT_FOR_MARKS = re.compile(r"\b(comment|feedback|note|remark|date|late|due|version|room)s?\b", re.I)


def chosen(option: str, known: dict[str, Assessment]) -> list[Assessment]:
    """What --activity means: one activity or exam, several with commas between, or all."""
    if option.strip().casefold() == "all":
        return list(known.values())
    papers = {v.name: Assessment(v.name, (v,)) for each in known.values() for v in each.versions}
    found: dict[str, Assessment] = {}
    for part in map(str.strip, option.split(",")):
        exact = (papers | known).get(part)
        if not (named := [exact] if exact else [known[n] for n in meant_exactly_by(part, known)]):
            raise CourseError(f"There is no activity {part!r}. Choose from {', '.join(known)}.")
        found |= {each.name: each for each in named}
    return [found[name] for name in sorted(found)]


def plan_columns(
    matches: Matches, known: dict[str, Assessment], activity: str | None, title: str | None
) -> Plan:
    """The columns to fill in. A list of the lecturer's own gains those that it lacks."""
    file, wanted = matches.file, chosen(activity, known) if activity else None
    is_own = isinstance(file.platform, ClassList)
    if not (file.columns or is_own):
        raise CourseError(
            f"This {file.platform.name} file has no column that takes points. Make an item that "
            f"is graded in points, then download the file again from {file.platform.where_from}."
        )
    graded = +Counter({each: matches.graded(each) for each in known.values()})
    if not (graded or (wanted and matches.results)):
        raise CourseError(
            f"Nobody in this {file.platform.name} file has graded work. "
            + file.platform.if_nobody_matches
        )
    if title:
        column = _titled(file, title, is_own)
        if not wanted and is_in_doubt(column.title, known):
            raise _unclear(column)
        return {column: wanted or _named_by(column.title, known) or _total(column, graded, matches)}

    named = {column: _named_by(column.title, known) for column in file.columns}
    if is_own:
        named = {column: each for column, each in named.items() if _takes_marks(file, column)}
    plan: Plan = {}
    for each in filter(None, named.values()):
        if set(each) <= set(wanted or each) and any(graded[one] for one in each):
            plan[_best_of([column for column in named if named[column] == each], each)] = each
    for column in [column for column in plan if is_in_doubt(column.title, known)]:
        # --activity settles it only if it has the title's two ends, and fits no other column.
        if not (wanted and len(plan) == 1 and {wanted[0], wanted[-1]} <= set(plan[column])):
            raise _unclear(column)
        plan[column] = wanted
    if plan:
        return plan
    if is_own:
        new = wanted if wanted and len(wanted) < len(known) else list(graded)
        return {_added(file, each.title, n): [each] for n, each in enumerate(new)}
    if len(named) == 1 and not named[column := file.columns[0]]:
        return {column: wanted or _total(column, graded, matches)}
    raise CourseError(
        f"No column is named after {', '.join(each.name for each in wanted or graded)}. "
        f"Choose one with --column: {_titles(file)}."
    )


def maximum_of(column: Column) -> float | None:
    """What the file says that the column is out of."""
    if not column.maximum:
        return None
    value = _number(column.maximum)
    if value is None:
        raise CourseError(
            f"The maximum of {column.title!r} is {column.maximum!r}, which is not plainly one "
            "number. Download the grade file again, or write it as 10 or 1000."
        )
    if column.may_be_best_mark:
        raise CourseError(
            f"The maximum of {column.title!r}, {column.maximum}, could be what it is out of, or "
            "the best mark so far. Label that row Out of, or else Highest."
        )
    if column.other_maximum and _number(column.other_maximum) != value:
        raise CourseError(
            f"{column.title!r} is out of {column.other_maximum} by its title, and out of "
            f"{column.maximum} by the row below. Correct or delete one of the two."
        )
    return value or None


def _number(maximum: str) -> float | None:
    """Platforms write 10.000 for ten when they are set to three decimal places."""
    return number(maximum, None if "," in maximum else ".")


def _named_by(title: str, known: dict[str, Assessment]) -> list[Assessment]:
    return [known[name] for name in meant_by(title, known)]


def _unclear(column: Column) -> CourseError:
    return CourseError(
        f"Cannot tell whether {column.title!r} is for one activity or several, or which. "
        "Choose it with --column, and say what it takes with --activity: one, a range with a "
        "dash, or several with commas between. Or write its title in that way."
    )


def _takes_marks(file: GradeFile, column: Column) -> bool:
    computed = all((person.line, column.index) in file.table.formulas for person in file.people)
    return not computed and not NOT_FOR_MARKS.search(column.title.replace("_", " "))


def _best_of(rivals: list[Column], named: list[Assessment]) -> Column:
    """'Activity 5.1' is taken before 'Quiz 5.1'."""
    word = re.split(r"[\W\d_]", named[0].name)[0].casefold()
    for best in (
        rivals,
        [column for column in rivals if word in column.title.casefold()],
        [column for column in rivals if plain(column.title) == plain(named[0].title)],
    ):
        if len(best) == 1:
            return best[0]
    titles = " and ".join(repr(column.title) for column in rivals)
    raise CourseError(f"{titles} name the same activity. Choose one with --column.")


def _titled(file: GradeFile, title: str, is_own: bool) -> Column:
    headings = {column: plain(file.table.header[column.index]) for column in file.columns}
    found = [c for c in headings if plain(title) in (headings[c], plain(c.title))]
    # Part of a platform's long title will do. In a list of one's own, "Mark" is not "Essay mark".
    part = re.escape(plain(title))
    near = re.compile(rf"^{part} ?([(\[/]|out of)" if is_own else rf"(?<!\w){part}(?!\w)")
    found = found or [column for column in headings if near.search(headings[column])]
    if is_own and not found and plain(title) not in map(plain, file.table.header):
        return _added(file, title, 0)
    if len(found) != 1:
        raise CourseError(
            f"{'More than one' if found else 'No'} column that takes points is called {title!r}. "
            f"Choose from {_titles(file)}."
        )
    return found[0]


def _added(file: GradeFile, title: str, count: int) -> Column:
    """A new column, after everything in the table and `count` other new ones."""
    rows = [file.table.header, *file.table.rows.values()]
    width = max(index for row in rows for index, cell in enumerate(row, 1) if cell.strip())
    return Column(width + count, title, ClassList.maximum_in(title))


def _total(column: Column, graded: Counter[Assessment], matches: Matches) -> list[Assessment]:
    """A column that names no activity takes the total of those that the class has handed in."""
    parts = [each for each in graded if each.is_set] or list(graded)
    counts = [graded[each] for each in parts]
    adds_up = math.isclose(sum(each.out_of for each in parts), maximum_of(column) or 0)
    # A team keeps its id from one assignment to the next, so the file does not say which it is.
    if len(parts) == 1 or (not matches.has_teams and (2 * min(counts) >= max(counts) or adds_up)):
        return parts
    handed_in = ", ".join(f"{each.name} ({count})" for each, count in graded.items())
    raise CourseError(
        f"Cannot tell what {column.title!r} is for, as there is work for {handed_in}. "
        "Say with --activity: one activity, several with commas between, or all."
    )


def _titles(file: GradeFile) -> str:
    return ", ".join(repr(file.table.header[column.index].strip()) for column in file.columns)
