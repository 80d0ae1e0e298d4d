"""Marking one notebook: from its cells to its marks, its written answers and any concerns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from autograder.course.files import NotebookNode
from autograder.course.rubric import Rubric, Test, grade_id, self_check_keys
from autograder.grading.marks import Concern, ConcernKind, Marking, OtherCell, Outcome, TaskMark
from autograder.grading.planning import Plan
from autograder.grading.prose import written_answers
from autograder.grading.scoring import (
    MISSING,
    Earned,
    other_version,
    score_tests,
    with_earlier_release,
)
from autograder.sandbox import limits
from autograder.sandbox.equality_guard import EqualsEverything
from autograder.sandbox.hosts import Host
from autograder.sandbox.jobs import Job, Run
from depdata.checks.notebook import RIGHT, RUNS, shows_pass


def mark(
    cells: Sequence[NotebookNode], rubric: Rubric, host: Host, seconds: float = limits.SECONDS
) -> Marking:
    """Run a learner's cells on `host`, and judge them by `rubric`.

    `seconds` is the time limit for one statement or test. Several threads may call this at once.
    Nothing in the cells makes it raise, and nor does a worker that is lost.
    """
    plan = Plan(cells, rubric, seconds)
    passed, ran = (_saved_passes(cells, rubric, label) for label in (RIGHT, RUNS))
    earned, job, run = score_tests(plan, rubric, host, passed | ran)
    # A check of the form alone passes a wrong answer too, but not one that fails to run.
    saved = passed | {t for t in ran if earned[t].outcome not in (Outcome.WRONG, Outcome.MISTAKE)}
    given, current = self_check_keys("\n".join(plan.code.values())), self_check_keys(rubric.setup)
    is_this_release = bool(set(given) & set(current))
    if given and current and not is_this_release:
        earned |= with_earlier_release(plan, rubric, host, earned, given, current[0])

    output, written = _Output(plan, job, run), written_answers(cells, rubric)
    absent = _absent(cells, rubric)
    tasks: list[TaskMark] = []
    concerns: list[Concern] = []
    for test in rubric.tests:
        result = earned[test.name]
        # Without keys to tell the release by, a task that has no cell at all may be new.
        is_lost = result.points == 0 and not plan.answer_cells[test.name]
        if is_lost and not (test.key and given) and {test.name, test.answer} <= absent:
            result = other_version(is_new=True)
        tasks.append(_task_mark(test, _explained(test, result, plan, output), plan, output))
        concerns += _concerns(test, tasks[-1], result, plan, output, test.name in saved)
    for name in (name for name in written if name in absent and not written[name]):
        message = "The notebook lacks this written question, so it may be an earlier release."
        concerns.append(Concern(ConcernKind.OTHER_VERSION, name, message))
    if tasks and all(task.outcome is Outcome.UNANSWERED for task in tasks):
        message = "No task is answered: this may be the wrong file."
        concerns.append(Concern(ConcernKind.NOTHING_ANSWERED, None, message))
    others = list(_other_cells(cells, rubric, plan, output))
    return Marking(tasks, {name: _tidy(text) for name, text in written.items()}, concerns, others)


class _Output:
    """What the first run's statements printed and raised."""

    def __init__(self, plan: Plan, job: Job, run: Run) -> None:
        self.printed: dict[int, str] = {}  # by cell
        self.raised: dict[int, str] = {}  # by statement: the exception's name
        self.stopped = {at: why for at, why in run.stopped.items() if isinstance(at, int)}
        self.is_cut_short = run.is_cut_short
        self.failures = {at: each.error for at, each in enumerate(plan.statements) if each.error}
        self.failures |= {at: f"A statement here {why}." for at, why in self.stopped.items()}
        latest = {job.requests[place].subject: run.replies[place] for place in sorted(run.replies)}
        for at, reply in latest.items():
            if isinstance(at, int):
                text = f"{reply.get('printed') or ''}{reply.get('result') or ''}"
                cell = plan.cell_of[at]
                self.printed[cell] = _shortened(self.printed.get(cell, "") + text)
                if "error" in reply:
                    self.raised[at] = str(reply["error"])
                    self.failures[at] = str(reply.get("message"))
        # By cell: its first.
        self.errors = {
            plan.cell_of[at]: _shortened(self.failures[at]) for at in sorted(self.failures)[::-1]
        }


def _saved_passes(cells: Sequence[NotebookNode], rubric: Rubric, label: str) -> set[str]:
    """The tests whose self-check, as the learner saved its output, shows this label."""
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    text = "\n".join("".join(output.get("text", "")) for output in outputs)
    return {test.name for test in rubric.tests if test.key and shows_pass(text, test.key, label)}


def _absent(cells: Sequence[NotebookNode], rubric: Rubric) -> set[str]:
    """The grade_ids of which a notebook has no trace, if it has kept its other cells' ids."""
    theirs, texts = {grade_id(cell) for cell in cells}, {cell.source.strip() for cell in cells}
    release = rubric.release.cells
    if not theirs & {grade_id(cell) for cell in release} - {""}:
        return set()
    return {
        grade_id(cell)
        for before, cell in zip([release[0], *release], release, strict=False)
        if grade_id(cell) not in theirs and before.source.strip() not in texts
    }


def _explained(test: Test, result: Earned, plan: Plan, output: _Output) -> Earned:
    """An error in a line that an answer needs is the true cause of what the answer then raises."""
    own_cells = plan.answer_cells[test.name]
    if result.outcome is Outcome.UNANSWERED and own_cells and own_cells[-1] in output.errors:
        message = f"The cell that defines `{test.answer}` could not run: see its error below."
        return replace(result, outcome=Outcome.ERROR, message=message)
    failed = sorted(plan.needed[test.name] & output.failures.keys())
    if result.outcome is Outcome.ERROR and failed:
        line = plan.statements[failed[0]].code.partition("\n")[0][:200]
        message = f"Your function relies on `{line}`, which failed when it was marked."
        return replace(result, message=f"{message} {output.failures[failed[0]][:300]}")
    return result


def _task_mark(test: Test, result: Earned, plan: Plan, output: _Output) -> TaskMark:
    own_cells = plan.answer_cells[test.name]
    return TaskMark(
        test.name,
        test.answer,
        test.key.title if test.key else test.name,
        None if result.points is None else float(result.points),
        test.points,
        result.outcome,
        _tidy(result.message),
        code=_tidy("\n\n".join(plan.code[cell] for cell in own_cells)),
        errors=_tidy("\n".join(output.errors[c] for c in own_cells if c in output.errors)),
    )


def _concerns(
    test: Test, task: TaskMark, result: Earned, plan: Plan, output: _Output, has_saved_pass: bool
) -> Iterator[Concern]:
    def concern(kind: ConcernKind, what: str) -> Concern:
        return Concern(kind, test.name, f"{test.key.name if test.key else test.name} {what}.")

    needed = plan.needed[test.name]
    if task.outcome is Outcome.MACHINE_FAILED:
        yield concern(ConcernKind.MACHINE_FAILED, f"could not be run: {result.cause}")
    elif task.outcome is Outcome.OTHER_VERSION:
        yield concern(ConcernKind.OTHER_VERSION, "is new or changed since this notebook's release")
    if task.outcome is Outcome.RIGHT or task.points is None:
        return
    if has_saved_pass:
        both = f"passes the saved self-check, but the grader gives 0 of {task.out_of:g}"
        yield concern(ConcernKind.SAVED_PASS, f"{both}: {task.message.rstrip('.')}")
    if task.outcome is Outcome.STOPPED:
        yield concern(ConcernKind.STOPPED, result.cause)
    for why in sorted({output.stopped[at] for at in needed & output.stopped.keys()}):
        yield concern(ConcernKind.STOPPED, f"needs a statement that {why}")
    if EqualsEverything.__name__ in result.raised:
        yield concern(ConcernKind.EQUALS_EVERYTHING, "was given an object that equals everything")
    written = {
        each.code for each in plan.statements if each.functions.get(test.answer or "") is False
    }
    if len(written) > 1:
        yield concern(
            ConcernKind.REDEFINED, "is defined in different ways, and the last was marked"
        )
    if task.outcome is Outcome.ERROR or not test.key:
        raised = result.raised | {output.raised[at] for at in needed & output.raised.keys()}
        for name in sorted(raised & MISSING):
            what = f"may need a file or package that the grader lacks ({name})"
            yield concern(ConcernKind.MISSING_PACKAGE_OR_FILE, what)
        unparsable = {plan.cell_of[at] for at, each in enumerate(plan.statements) if each.error}
        if unparsable & {*plan.answer_cells[test.name]} or (unparsable and "NameError" in raised):
            yield concern(ConcernKind.SYNTAX_ERROR, "failed, and a cell has a syntax error")
        if output.is_cut_short:
            yield concern(ConcernKind.STOPPED, "failed after so many stops that not all was run")


def _other_cells(
    cells: Sequence[NotebookNode], rubric: Rubric, plan: Plan, output: _Output
) -> Iterator[OtherCell]:
    shown = {cell for places in plan.answer_cells.values() for cell in places}
    ours = {*rubric.written, *(test.name for test in rubric.tests)}
    for at, cell in enumerate(cells):
        is_code = cell.cell_type == "code"
        if at in shown or not cell.source.strip() or rubric.is_untouched(cell):
            continue
        printed, error = (_tidy(texts.get(at, "")) for texts in (output.printed, output.errors))
        is_ours = grade_id(cell) in ours or "SelfCheck(" in cell.source  # of any release
        if printed or error or not is_ours:
            yield OtherCell("code" if is_code else "markdown", _tidy(cell.source), printed, error)


def _shortened(text: str) -> str:
    most = limits.PRINTED_CHARACTERS
    return text if len(text) <= most else f"{text[:most]}\n[the rest is not shown]"


def _tidy(text: str) -> str:
    """Text that can be saved: a lone surrogate cannot."""
    return text.encode(errors="replace").decode()
