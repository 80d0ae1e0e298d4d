"""The points of each cell, from our marking and from what was entered by hand."""

from functools import partial

from autograder.grading.hand_marks import Entered, MarkSheet
from autograder.grading.marks import ConcernKind, Marking, Outcome, TaskMark
from autograder.grading.results import Attention, Cause, Part

_CONFIRM = "In formgrader, change the mark, or press Resolve to keep it."
_MARK = "Mark it in formgrader, or in the workbook from `autograder written COURSE`."
_PENDING = {ConcernKind.MACHINE_FAILED, ConcernKind.OTHER_VERSION}
Reason = tuple[Cause, str, str]  # the cause, what happened, and the remedy


def parts_of(
    student: str, activity: str, marking: Marking, sheet: MarkSheet, maxima: dict[str, float]
) -> tuple[list[Part], list[Attention]]:
    """Each cell's points, and the rows that say why any is pending or worth a look."""
    row = partial(Attention, student=student, activity=activity, about=sheet.work)
    tasks = {task.test: task for task in marking.tasks}
    parts, rows = [], []
    for name in dict.fromkeys([*tasks, *marking.written, *sorted(maxima)]):
        part, reason = _part(name, tasks.get(name), marking, sheet, maxima.get(name, 0))
        parts.append(part)
        if reason:
            cause, what, remedy = reason
            rows.append(
                row(cause, what=f"{part.title}: {what}", remedy=remedy, task=name, pending=True)
            )
        for cell in _cells(name, marking):
            if (old := sheet.entered.get(f"comment/{cell}")) and not sheet.current("comment", cell):
                what = f'{part.title}: the answer has changed since your comment "{old.values[0]}".'
                remedy = "It is left out of the feedback until you edit it in formgrader."
                rows.append(row(Cause.STALE_COMMENT, what=what, remedy=remedy, task=name))

    by_hand = {part.name for part in parts if part.by_hand is not None and not part.is_written}
    for concern in marking.concerns:
        is_settled = concern.test in by_hand if concern.test else bool(by_hand)
        if concern.kind not in _PENDING and not is_settled:
            remedy = "Look at the work in formgrader. A mark of your own there settles this."
            rows.append(row(Cause.MARKING, what=concern.message, remedy=remedy, task=concern.test))
    return parts, rows


def _cells(name: str, marking: Marking) -> list[str]:
    """formgrader takes a task's mark on its test cell, and a comment on its answer cell."""
    first_tests = {task.answer: task.test for task in reversed(marking.tasks)}
    return [name, *(answer for answer, test in first_tests.items() if answer and test == name)]


def _part(
    name: str, task: TaskMark | None, marking: Marking, sheet: MarkSheet, out_of: float
) -> tuple[Part, Reason | None]:
    text = marking.written.get(name)
    lacks_question = any(c.test == name and c.kind in _PENDING for c in marking.concerns)
    automatic = task.points if task else 0.0 if text == "" and not lacks_question else None
    entered = sheet.entered.get(f"mark/{name}")
    by_hand, extra = entered.values if entered else (None, None)
    points = automatic if by_hand is None else by_hand
    if points is None and not out_of:
        points = 0.0

    reason: Reason | None = None
    if held := sheet.holds.get(sheet.place(name)):
        reason = Cause.HELD, held, _MARK
    elif entered:
        reason = _doubt(entered, sheet.answers[name], out_of)
    if points is None and not reason:
        reason = _why_unmarked(task, text)

    comments = (sheet.current("comment", cell) for cell in _cells(name, marking))
    part = Part(
        name,
        task.title if task else "Written answer" if name == "written" else name,
        out_of,
        None if reason else points,
        automatic,
        by_hand,
        extra or 0,
        "\n\n".join(comment.values[0] for comment in comments if comment),
        task=task,
        text=text or "",
        answer_digest=sheet.answers[name],
    )
    return part, reason


def _doubt(entered: Entered, answer: str, out_of: float) -> Reason | None:
    mark = entered.values[0]
    if mark is not None and not 0 <= mark <= out_of:
        remedy = "Change it in formgrader. Points above the maximum go under Extra credit."
        return Cause.ABOVE_MAXIMUM, f"your mark of {mark:g} is not from 0 to {out_of:g}.", remedy
    if entered.answer != answer:
        return (
            Cause.STALE_HAND_MARK,
            "the answer or its result has changed since you marked it.",
            _CONFIRM,
        )
    if mark and entered.out_of not in (0, out_of):
        what = f"you gave {mark:g} out of {entered.out_of:g}, and it is now out of {out_of:g}."
        return Cause.STALE_HAND_MARK, what, _CONFIRM
    return None


def _why_unmarked(task: TaskMark | None, text: str | None) -> Reason:
    if task is None and text != "":
        return Cause.UNMARKED, "it has not been marked.", _MARK
    if task and task.outcome is Outcome.MACHINE_FAILED:
        what = "this computer failed to run it, through no fault of the student's."
        return Cause.MACHINE_FAILED, what, "Run `autograder grade COURSE` again."
    what = "the notebook is from a release in which this task was different, or absent."
    return Cause.OTHER_VERSION, what, "Mark it in formgrader, or ask for work on the new release."
