"""`autograder export`: the files to upload, and what the instructor should know about them."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import product
from pathlib import Path

from autograder.course import Course
from autograder.errors import CourseError
from autograder.grading.results import Assessment, Cause, ClassResults, Result
from autograder.outputs import filled_copy
from autograder.outputs.grade_cells import FilledColumn, describe_columns, total_of
from autograder.outputs.grade_columns import Plan, chosen, plan_columns
from autograder.outputs.row_matching import Matches
from autograder.outputs.saving import csv_bytes, held_open, inert, points_text, save_output
from autograder.platforms import PLATFORMS, read_grade_file
from autograder.platforms.base import Person
from autograder.platforms.moodle import is_moodles

Pages = list[tuple[str, Result]]  # Each with the start of its name in the zip.


@dataclass(frozen=True)
class Exported:
    """The files that were written, and sentences for the instructor."""

    folder: Path
    files: list[Path] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    def add(self, name: str, content: bytes) -> None:
        """Write one more file."""
        self.files.append(save_output(self.folder / name, content))
        if self.files[-1].name != name:
            self.lines.append(held_open(self.folder / name, self.files[-1]))


def export_marks(
    course: Course,
    results: ClassResults,
    grade_file: Path | None = None,
    activity: str | None = None,
    column: str | None = None,
    id_column: str | None = None,
) -> Exported:
    """Fill in a copy of the grade file, or else list the marks plainly, and zip the feedback."""
    if (column or id_column) and not grade_file:
        raise CourseError("--column and --id-column name columns of a grade file. Give that too.")
    known = results.assessments
    wanted = chosen(activity, known) if activity else list(known.values())
    activities = {name for each in wanted for name in each.activities}
    work = [r for r in results.results.values() if r.attempt and r.activity in activities]
    if not work:
        advice = f" for {activity}." if activity else ". Run `autograder grade` first."
        raise CourseError(f"Nothing has been graded yet{advice}")
    exported = Exported(course.root / "export")
    # A team's id would reach the participant with that number, so only a worksheet names Moodle's.
    prefixes = [(result.attempt.prefix, result) for result in work if result.attempt]
    pages = [("" if is_moodles(prefix) else prefix, result) for prefix, result in prefixes]
    if grade_file:
        file = read_grade_file(grade_file, id_column, results.students.values())
        matches = Matches(file, results)
        plan = plan_columns(matches, known, activity, column)
        _fill(exported, grade_file, matches, plan)
        for each in [] if activity or column else wanted:
            if matches.graded(each) and not any(each in parts for parts in plan.values()):
                exported.lines.append(
                    f"No column is named after {each.name}: use --activity and --column."
                )
        if any(map(file.platform.feedback_prefix, file.people)):
            planned = _planned_work(matches, plan)
            pages = [(file.platform.feedback_prefix(row), result) for row, result in planned]
        pages = [(prefix, result) for prefix, result in pages if result not in matches.disputed]
    else:
        _list_plainly(exported, results, wanted, work)
    exported.lines.extend(
        ": ".join(filter(None, [row.student, row.activity, f"{row.what} {row.remedy}"]))
        for row in results.attention
        # A folder that matches no download has its row now, or was named above for having none.
        if (row.student, row.activity) not in results.results
        and not (grade_file and row.cause is Cause.WHOSE)
    )
    _zip_feedback(exported, course, pages)
    return exported


def hand_in_times(
    results: ClassResults,
    grade_file: Path,
    activity: str | None = None,
    column: str | None = None,
    id_column: str | None = None,
) -> dict[tuple[str, str], datetime]:
    """When work came, by student and activity, where the grade file says: Moodle's does."""
    file = read_grade_file(grade_file, id_column)
    if not any(person.handed_in for person in file.people):
        return {}
    matches = Matches(file, results)
    plan = plan_columns(matches, results.assessments, activity, column)
    return {
        (result.student.id, result.activity): person.handed_in
        for person, result in _planned_work(matches, plan)
        if person.handed_in
        and result.attempt
        and result.attempt.prefix
        and matches.handed_in[result.activity]
        # The time may be that of a later file, which could not be read.
        and not any(row.cause is Cause.UNREADABLE for row in result.attention)
    }


def _planned_work(matches: Matches, plan: Plan) -> Iterator[tuple[Person, Result]]:
    parts = dict.fromkeys(each for named in plan.values() for each in named)
    for person, each in product(matches.file.people, parts):
        if len(work := each.counting(matches.results[person.line])) == 1 and work[0].attempt:
            yield person, work[0]


def _fill(exported: Exported, path: Path, matches: Matches, plan: Plan) -> None:
    filled = [FilledColumn(matches, column, parts) for column, parts in plan.items()]
    file, platform, copies = matches.file, matches.file.platform, {}
    exported.lines.extend(describe_columns(filled))
    if matches.by_name and platform.name not in PLATFORMS:
        exported.lines.append(
            f"Rows matched by name, as the download lacks these ids: {len(matches.by_name)}."
        )
    if platform.name in PLATFORMS:
        copies[f"{platform.name.lower()}_grades.csv"] = filled_copy.for_upload(file, filled)
        exported.lines.append(platform.how_to_upload)
    elif not file.table.sheet:
        copies[path.name] = filled_copy.as_own_csv(path, file, filled)
    if file.table.sheet:
        copies[path.name], notes = filled_copy.as_workbook(path, file, filled)
        exported.lines.extend(notes)
    for name, content in copies.items():
        to = exported.folder / name
        is_original = to.exists() and to.samefile(path)
        exported.add(f"{to.stem}_again{to.suffix}" if is_original else name, content)


def _list_plainly(
    exported: Exported, results: ClassResults, wanted: list[Assessment], work: list[Result]
) -> None:
    parts = [each for each in wanted if each.counting(results.results.values())]
    rows = [["student_id", "name", "platform", "platform_id", *(each.name for each in parts)]]
    held = defaultdict(list)
    for id, student in sorted(results.students.items()):
        rows.append([inert(cell) for cell in (id, student.name, student.platform, student.key)])
        for each in parts:
            found = (results.results.get((id, version.name)) for version in each.versions)
            counting = each.counting(filter(None, found))
            share, remarks = total_of([each], counting)
            rows[-1].append("" if share is None else points_text(share * each.out_of))
            for remark in remarks if counting and share is None else []:
                held[each.name, remark].append(student.label)
    exported.add("plain_grades.csv", csv_bytes(rows))
    exported.lines.extend(
        f"{name}, left blank for {'; '.join(who)}. {remark}" for (name, remark), who in held.items()
    )
    exported.lines.extend(
        f"For a file that {name} imports, download {PLATFORMS[name].where_from}, "
        "and run `autograder export COURSE GRADE_FILE`."
        for name in _platforms(work)
    )


def _zip_feedback(exported: Exported, course: Course, pages: Pages) -> None:
    by_hand, unaddressed, content = [], 0, io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zip:
        for prefix, result in pages:
            student, page = result.student, course.feedback(result.student.id, result.activity)
            is_theirs = not any(row.cause is Cause.WHOSE for row in result.reasons)
            if result.marking and is_theirs and page.is_file():
                zip.write(page, f"{prefix or student.id + '/'}{result.activity}_feedback.html")
                if not prefix and result.attempt and is_moodles(result.attempt.prefix):
                    unaddressed += 1
                elif student.platform and not prefix:
                    by_hand.append(f"{student.label} for {result.activity}")
    exported.add("feedback.zip", content.getvalue())
    waiting = sum(bool(result.reasons) for _, result in pages)
    exported.lines.append(
        f"Feedback pages in feedback.zip: {len(zip.filelist)}."
        + (f" Still without a total: {waiting}." if waiting else "")
    )
    names = _platforms([result for prefix, result in pages if prefix])
    exported.lines.extend(PLATFORMS[name].how_to_return_feedback for name in names)
    if unaddressed:
        exported.lines.append(
            "Moodle cannot take this feedback.zip. For one that it can, export with the "
            "assignment's grading worksheet, which alone tells a team from a student."
        )
    if by_hand:
        exported.lines.append(
            f"Send the feedback yourself to {'; '.join(by_hand)}, as that work did not come "
            "through the platform."
        )


def _platforms(work: list[Result]) -> list[str]:
    return sorted({result.student.platform for result in work} & PLATFORMS.keys())
