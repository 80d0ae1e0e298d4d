"""What an activity's own cells call: the learner's self-check, and nbgrader's hidden test."""

import os
import re
import textwrap
import time
from copy import deepcopy
from typing import Any

from depdata.checks import inputs
from depdata.checks.answers import in_words, read
from depdata.checks.cautions import cautions, refusal
from depdata.checks.history import KernelHistory
from depdata.checks.judging import Outcome, Verdict, judge
from depdata.checks.keys import Key, unpack
from depdata.checks.observing import plain_data, silence
from depdata.checks.older_libraries import fails_on_newer_libraries
from depdata.checks.practice import observe_cases, public_tasks

WIDTH = 80
RIGHT, NOT_RIGHT, UNANSWERED = "✓ Right", "✗ Not right yet", "· Not answered yet"
RUNS, NOT_READY = "○ Runs", "✗ Not ready"  # where only the form is checked
FORM_ONLY = "It runs, and has the right form. This check does not say whether it is right."
SYNTAX_ERROR = (
    "The cell with this function has a syntax error, so none of it ran. Python's message is under "
    "that cell. Correct the line, and run the cell again."
)
CURLY_QUOTES = (
    "Python needs straight quotation marks. If your keyboard curls them, as an iPhone's does, "
    "switch off Smart Punctuation in its settings."
)
NOT_RUN = (
    "Run the cell that defines `{}`, then this one. Each cell has to run again after a restart, "
    "and the function must keep its name."
)
BLANK = (
    "Your function still reaches the line `raise NotImplementedError()`. Put your code in place "
    "of that line, run that cell, then this one."
)
EARLIER_TEXT = (
    "This check ran an earlier `{0}`, which is no longer in the notebook. Make sure that your "
    "answer starts with `def {0}`, and run its cell."
)
CHANGED_TABLE = (
    "Your function relies on a change that another cell made to {}. The check and the marking "
    "give it the data without that change, so make the change inside the function."
)
SLOW = (
    "This function is slow, and marking usually stops one after 20 seconds. Do only the task in it."
)


class SelfCheck:
    """Checks the functions in `namespace` against the practice keys packed in the notebook.

    An activity's setup cell makes one, and the learner calls it: `self_check("sbp_icc")`.
    """

    def __init__(self, namespace: dict[str, Any], packed: str) -> None:
        self._namespace = namespace
        self._tasks = public_tasks(packed)
        self._history = KernelHistory.of(namespace)
        self._seconds: dict[str, float] = {}

    def __call__(self, name: str = "") -> None:
        """Say whether one answer is right and, if it is not, why."""
        if name not in self._tasks:
            _say(f"Give the name of a task in quotation marks: {', '.join(self._tasks)}.")
            return
        verdict, details = self._check(name)
        print(f"{self._label(name, verdict)}: {self._tasks[name].example.title}")
        if not verdict.passed:
            _say(verdict.message, indent="  ")
        elif not self._tasks[name].practice:
            _say(FORM_ONLY, indent="  ")
        for line in details:
            if line.startswith(("In your line:", "Write instead:")):
                print(f"  {line}")  # code that is wrapped cannot be copied
            else:
                _say(line, indent="  ")
        if verdict.passed:
            self._warn(name)
        if not verdict.passed and os.environ.get("NBGRADER_EXECUTION") == "validate":
            raise AssertionError(verdict.message)

    def passed(self, *names: str) -> bool:
        """Whether these answers pass now, for a cell that builds on them."""
        waiting = [name for name in names if not self._check(name)[0].passed]
        if waiting:
            _say(f"Run this cell again once these pass their self-checks: {', '.join(waiting)}.")
        return not waiting

    def result(self, name: str, *arguments: Any) -> Any:
        """What an answer that has passed returns, as a plain number or a dict with our keys."""
        with silence():
            value = plain_data(self._namespace[name](*deepcopy(arguments)))
        return read(value, self._tasks[name].example.expected[0][0])

    def summary(self) -> None:
        """Check every answer afresh, and list the results."""
        verdicts = {name: self._check(name)[0] for name in self._tasks}
        for name, verdict in verdicts.items():
            print(f"{self._label(name, verdict):<20}{self._tasks[name].example.title} ({name})")
            if verdict.passed:
                self._warn(name)
        right = [self._tasks[name] for name, verdict in verdicts.items() if verdict.passed]
        count = f"\n{len(right)} of {len(verdicts)} tasks"
        if all(task.practice for task in self._tasks.values()):
            earned = sum(task.points for task in right)
            total = sum(task.points for task in self._tasks.values())
            print(f"{count} pass: {earned:g} of {total:g} points.")
        else:
            print(f"{count} run and have the right form. Only marking will say which are right.")
        if any(name not in self._namespace for name in self._tasks):
            print("Some answer cells have not run. Run all cells to have them counted.")
        if len(right) < len(verdicts):
            print("The self-check under each task says what is left to do.")
        print("Hand in this notebook (the .ipynb file), saved, and nothing else.")

    def table(self, parameter: str) -> Any:
        """The example table that the tasks receive under this name."""
        task = next(task for task in self._tasks.values() if parameter in task.parameters)
        return inputs.build(task.example.arguments[0][task.parameters.index(parameter)])

    def _check(self, name: str) -> tuple[Verdict, list[str]]:
        """The verdict that the grader would give, as far as can be told here, and its details."""
        task, function = self._tasks[name], self._namespace.get(name)
        if error := self._history.syntax_error(name):
            details = [CURLY_QUOTES] if re.search("[‘’“”]", error) else []
            return Verdict(Outcome.ERROR, SYNTAX_ERROR), details
        began = time.process_time()
        verdict, details = task.check(function)
        self._seconds[name] = time.process_time() - began
        if verdict.kind is Outcome.UNANSWERED:
            verdict = Verdict(verdict.kind, NOT_RUN.format(name) if function is None else BLANK)
        elif not verdict.passed and (tables := task.changed_tables(function, self._namespace)):
            verdict = Verdict(Outcome.MISTAKE, CHANGED_TABLE.format(in_words(tables)))
        if not verdict.passed:
            defined = self._history.dependencies(name).get(name)
            if defined and self._history.is_gone(defined):
                details.append(EARLIER_TEXT.format(name))
            return verdict, details
        if refused := refusal(self._history, name, function):
            return refused, []
        return fails_on_newer_libraries(function, task.example) or (verdict, details)

    def _warn(self, name: str) -> None:
        slow = [SLOW] if self._seconds[name] > 15 else []
        for caution in [*cautions(self._history, name), *slow]:
            _say(f"Warning: {caution}", indent="  ")

    def _label(self, name: str, verdict: Verdict) -> str:
        if verdict.kind is Outcome.UNANSWERED:
            return UNANSWERED
        if self._tasks[name].practice:
            return RIGHT if verdict.passed else NOT_RIGHT
        return RUNS if verdict.passed else NOT_READY


def shows_pass(printed: str, key: Key, label: str = RIGHT) -> bool:
    """Whether a self-check or the summary printed that this task is right, or another `label`."""
    title, name = re.escape(key.title), re.escape(key.name)
    return bool(re.search(rf"^{label}(: {title}| +.* \({name}\))$", printed, re.MULTILINE))


def hidden_test(namespace: dict[str, Any], packed: str) -> None:
    """Raise unless the answer is right, as nbgrader expects of a test."""
    key = Key.from_data(unpack(packed))
    verdict = judge(key, observe_cases(namespace.get(key.name), key))
    if not verdict.passed:
        raise AssertionError(verdict.message)


def _say(text: str, indent: str = "") -> None:
    lines = textwrap.wrap(text, WIDTH, break_long_words=False, break_on_hyphens=False)
    print(textwrap.indent("\n".join(lines), indent))
