"""What each test earns: its best result over the ways of running a notebook that are worth trying.

This runs in the grader's process. The learner's process gets the tests' inputs and nothing else.
"""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from autograder.course.rubric import Rubric, Test
from autograder.grading.planning import Plan, RunMode
from autograder.sandbox.hosts import Host
from autograder.sandbox.jobs import Job, Reply, Run, run_job
from depdata.checks import Outcome, judge

# Exceptions that may come from the grader's machine or its confinement, not from the method.
MISSING = {"FileNotFoundError", "ImportError", "ModuleNotFoundError", "PermissionError", "URLError"}
_FROM_A_LEFT_OUT_STATEMENT = MISSING | {"AttributeError", "NameError"}
_WORST_FIRST = [
    Outcome.UNANSWERED,
    Outcome.WRONG,
    Outcome.MISTAKE,
    Outcome.MACHINE_FAILED,
    Outcome.RIGHT,
]


@dataclass(frozen=True)
class Earned:
    """One test's result in one run. The best over all runs becomes its TaskMark."""

    points: float | None
    outcome: Outcome
    message: str  # for the learner
    raised: frozenset[str] = frozenset()  # the names of the exceptions
    cause: str = ""  # of a stop, or of the machine's failure

    @property
    def rank(self) -> tuple[bool, float, int]:
        order = _WORST_FIRST.index(self.outcome) if self.outcome in _WORST_FIRST else -1
        return self.outcome in (Outcome.RIGHT, Outcome.MACHINE_FAILED), self.points or 0, order


def score_tests(
    plan: Plan, rubric: Rubric, host: Host, saved_passes: Collection[str]
) -> tuple[dict[str, Earned], Job, Run]:
    """Each test's best result, with the first job and its run.

    Only that run's output may be shown: in the others, statements run after hidden inputs arrive.
    """
    first_job = plan.job(RunMode.NEEDED, rubric.tests)
    first = run = run_job(first_job, host, {})
    best = {test.name: next(_results(test, first_job, first)) for test in rubric.tests}
    for mode in (RunMode.FORGIVING, RunMode.WHOLE):
        tests = [
            test
            for test in rubric.tests
            if _is_worth_trying(mode, plan, test, best[test.name], test.name in saved_passes)
        ]
        if tests:
            job = plan.job(mode, tests)
            run = run_job(
                job, host, {at: why for at, why in run.stopped.items() if type(at) is int}
            )
            for test in tests:
                results = [best[test.name], *_results(test, job, run)]
                best[test.name] = max(results, key=lambda each: each.rank)
    return best, first_job, first


def with_earlier_release(
    plan: Plan, rubric: Rubric, host: Host, best: dict[str, Earned], given: list[str], current: str
) -> dict[str, Earned]:
    """New results for the tests that the learner's release lacked, or asked in another way."""
    settled = (Outcome.RIGHT, Outcome.STOPPED, Outcome.MACHINE_FAILED)
    tests = [test for test in rubric.tests if test.key and best[test.name].outcome not in settled]
    if not tests:
        return {}
    job = plan.comparison(tests, given, current)
    run = run_job(job, host, {})
    replies = {job.requests[place].subject: reply for place, reply in run.replies.items()}
    changed = {}
    for name in (test.name for test in tests):
        reply = replies.get(name, {})
        if run.failure:
            changed[name] = _machine_failed(run)
        elif reply.get("is_new") or reply.get("passed_then"):
            changed[name] = other_version(is_new="is_new" in reply)
        elif reply.get("is_changed") and best[name].outcome is not Outcome.UNANSWERED:
            message = (
                "This task has changed since you got the notebook. Your answer passes neither "
                "version: your notebook's own self-check says why."
            )
            changed[name] = replace(best[name], outcome=Outcome.WRONG, message=message)
    return changed


def other_version(is_new: bool) -> Earned:
    """The pending result of a task that the learner's release lacked, or asked in another way."""
    why = "is not in the notebook that you worked on" if is_new else "has changed since you did it"
    return Earned(None, Outcome.OTHER_VERSION, f"This task {why}, so your instructor will mark it.")


def _is_worth_trying(
    mode: RunMode, plan: Plan, test: Test, so_far: Earned, has_saved_pass: bool
) -> bool:
    if so_far.outcome in (Outcome.RIGHT, Outcome.MACHINE_FAILED):
        return False
    # Neither an ordinary test nor a saved pass says what went wrong, so anything is worth a try.
    is_unexplained = has_saved_pass or not test.key
    if mode is RunMode.FORGIVING:
        is_undefined = so_far.outcome is Outcome.UNANSWERED and plan.answer_cells[test.name]
        has_failed = so_far.outcome in (Outcome.ERROR, Outcome.SHAPE) or is_undefined
        return bool(is_unexplained or has_failed or plan.has_later_statements(test))
    may_lack_a_statement = (
        so_far.raised & _FROM_A_LEFT_OUT_STATEMENT
        or plan.depends_on_state(test)
        or (so_far.outcome is Outcome.ERROR and plan.quotes_a_left_out_name(test))
    )
    return bool(is_unexplained or may_lack_a_statement) and plan.leaves_out_statements(test)


def _results(test: Test, job: Job, run: Run) -> Iterator[Earned]:
    for place in (at for at, request in enumerate(job.requests) if request.subject == test.name):
        if place in run.replies:
            yield (_judged if test.key else _ordinary)(test, run.replies[place])
        elif cause := run.stopped.get(test.name):
            yield Earned(
                0, Outcome.STOPPED, f"Your answer {cause}, so it was stopped.", cause=cause
            )
        else:
            yield _machine_failed(run)


def _machine_failed(run: Run) -> Earned:
    message = "This is not marked yet, because of a fault on the grader's computer."
    return Earned(None, Outcome.MACHINE_FAILED, message, cause=run.failure)


def _judged(test: Test, reply: Reply) -> Earned:
    assert test.key
    seen = reply.get("observations")
    verdict, raised = judge(test.key, seen), set()
    if verdict.kind is Outcome.ERROR and isinstance(seen, list):
        raised = {str(each.get("error")) for each in seen if isinstance(each, dict)}
    points = test.points if verdict.passed else 0
    return Earned(points, verdict.kind, verdict.message, frozenset(raised))


def _ordinary(test: Test, reply: Reply) -> Earned:
    """nbgrader's rule: nothing for an error, and a number as the result is partial credit."""
    if (error := reply.get("error")) == "NotImplementedError":
        return Earned(0, Outcome.UNANSWERED, "This task is not answered.")
    if error:
        return Earned(0, Outcome.WRONG, "This test did not pass.", frozenset([str(error)]))
    with contextlib.suppress(ValueError):
        if 0 <= (partial := float(str(reply.get("result")))) < test.points:
            return Earned(partial, Outcome.WRONG, "This test did not pass in full.")
    return Earned(test.points, Outcome.RIGHT, "Right.")
