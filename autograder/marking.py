"""Marking one notebook: what to run, and what its results are worth.

This runs in the grader's process. The learner's process gets the tests' inputs and nothing else.
"""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

from nbformat import NotebookNode

from autograder.answers import answer_cells, code_cells
from autograder.execution import limits
from autograder.execution.run import Job, Reply, Run
from autograder.execution.steps import SETUP_CELL, plan, split
from autograder.files import digest
from autograder.scheme import Scheme, Test, grade_id
from depdata.checks import Key, judge

# Errors that may come from the grader's machine or its confinement, not from the method.
_OUTSIDE_ERRORS = ("FileNotFoundError", "ImportError", "ModuleNotFoundError", "PermissionError")


@dataclass(frozen=True)
class Mark:
    test: str
    answer: str | None
    title: str
    points: float
    kind: str  # a verdict's kind, or "stopped"
    message: str


@dataclass(frozen=True)
class Marking:
    marks: list[Mark]
    printed: dict[int, str]  # by the position of the learner's cell
    errors: dict[int, str]
    attention: list[str]


def fingerprint(cells: Sequence[NotebookNode], scheme: Scheme) -> str:
    """Equal for two runs exactly when they mark the same work by the same scheme."""
    return digest(scheme.fingerprint, [(c.cell_type, c.source, grade_id(c)) for c in cells])


def make_job(cells: Sequence[NotebookNode], scheme: Scheme, seconds: float) -> Job:
    # An ordinary test holds its expected values, so those go last, after every answer is in.
    tests = sorted(scheme.tests, key=lambda test: test.key is None)
    code = code_cells(cells, scheme)
    ordinary = [step for test in tests if not test.key for step in split(SETUP_CELL, test.code)]
    return Job(
        steps=plan(code, scheme.setup, scheme.provided, ordinary),
        tests={test.name: _request(test) for test in tests},
        answers=[test.key.name for test in tests if test.key],
        files=scheme.files,
        seed=int(digest(list(code.values()))[:8], 16),
        seconds=seconds,
    )


def _request(test: Test) -> dict[str, object]:
    if test.key:
        return {"do": "call", "name": test.key.name, "cases": test.key.arguments}
    return {"do": "test", "source": test.code}


def mark(cells: Sequence[NotebookNode], scheme: Scheme, job: Job, run: Run) -> Marking:
    printed, errors = _cell_results(job, run)
    where = answer_cells(cells, scheme)
    marks = []
    for test in scheme.tests:
        name, title = (test.key.name, test.key.title) if test.key else (None, test.name)
        reply = run.replies.get(test.name, {})
        if cause := run.stopped.get(test.name):
            points, kind, message = 0.0, "stopped", f"Your answer {cause}, so it was stopped."
        elif test.key:
            own_cells = where.get(test.key.name, [])
            kind, message = _verdict(test.key, reply, own_cells, errors)
            points = test.points if kind == "right" else 0.0
        else:
            points = _ordinary_points(test, reply)
            kind = "right" if points == test.points and not reply.get("error") else "wrong"
            message = "Right." if kind == "right" else "This test did not pass in full."
        marks.append(Mark(test.name, name, title, points, kind, message))
    return Marking(marks, printed, errors, _attention(marks, errors, job, run))


def _verdict(
    key: Key, reply: Reply, own_cells: list[int], errors: dict[int, str]
) -> tuple[str, str]:
    attempts = reply.get("attempts")
    attempts = attempts[:2] if isinstance(attempts, list) and attempts else [[]]
    verdicts = [judge(key, observations) for observations in attempts]
    verdict = next((verdict for verdict in verdicts if verdict.passed), verdicts[-1])
    if verdict.kind == "unanswered" and own_cells and own_cells[-1] in errors:
        return "error", f"The cell that defines `{key.name}` could not run: see its error below."
    return verdict.kind, verdict.message


def _ordinary_points(test: Test, reply: Reply) -> float:
    """nbgrader's rule: nothing for an error, and a number as the result is partial credit."""
    if reply.get("error"):
        return 0.0
    with contextlib.suppress(ValueError):
        if 0 <= (partial := float(str(reply.get("result")))) <= test.points:
            return partial
    return test.points


def _cell_results(job: Job, run: Run) -> tuple[dict[int, str], dict[int, str]]:
    printed: dict[int, str] = {}
    errors: dict[int, str] = {}
    for number, step in enumerate(job.steps):
        reply = run.replies.get(number, {})
        if text := f"{reply.get('printed') or ''}{reply.get('result') or ''}":
            printed[step.cell] = _shortened(printed.get(step.cell, "") + text)
        if cause := run.stopped.get(number):
            errors[step.cell] = f"A statement here {cause}, so it was left out."
        elif reply.get("error"):
            errors.setdefault(step.cell, _shortened(str(reply["error"]).strip()))
    return printed, errors


def _shortened(text: str) -> str:
    most = limits.PRINTED_CHARACTERS
    return text if len(text) <= most else f"{text[:most]}\n[the rest is not shown]"


def _attention(marks: list[Mark], errors: dict[int, str], job: Job, run: Run) -> list[str]:
    """Reasons for an instructor to look: points lost to something other than a wrong method."""
    lost = [mark for mark in marks if mark.kind != "right"]
    reasons = [f"{m.answer or m.test} {run.stopped[m.test]}." for m in lost if m.kind == "stopped"]
    if any(mark.kind in ("error", "unanswered") for mark in lost):
        stops = {cause for key, cause in run.stopped.items() if isinstance(key, int)}
        reasons += [f"A statement {cause} and was left out." for cause in sorted(stops)]
        if run.strain(job) >= 1:
            reasons.append("So much was stopped that some other statements were not run.")
        messages = " ".join([*errors.values(), *(mark.message for mark in lost)])
        for error in sorted(set(re.findall("|".join(_OUTSIDE_ERRORS), messages))):
            reasons.append(f"{error}: the code may need a file or package that the grader lacks.")
        if "SyntaxError" in messages or "IndentationError" in messages:
            reasons.append("A cell has a syntax error.")
    if marks and all(mark.kind == "unanswered" for mark in marks):
        reasons.append("No task is answered: this may be the wrong file.")
    return reasons
