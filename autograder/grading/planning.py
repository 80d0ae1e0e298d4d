"""Which of a notebook's statements to run, and where among them to make each test."""

import ast
import re
import zlib
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cached_property

from autograder.course.files import NotebookNode
from autograder.course.rubric import Rubric, Test, grade_id
from autograder.grading.finding import answer_cells, code_cells
from autograder.sandbox.jobs import Job, Request
from depdata.checks.statements import Dependencies, Form, Statement, may_answer, split
from depdata.paths import DATA

_SETUP_CELL = -1
_DEFINITIONS = (Form.IMPORT, Form.STAR_IMPORT, Form.FUNCTION, Form.BLANK)
_LESSONS_DATA = sorted(DATA.glob("*.csv"))  # `depdata start` puts these beside the notebooks


class RunMode(Enum):
    """The ways to run a notebook. A test that fails in one may be tried in the next."""

    NEEDED = auto()  # only what the answers need, with the tests at the end
    # The same, past missing packages and folders. Tested in place, then with pandas 2's text type.
    FORGIVING = auto()
    WHOLE = auto()  # all that the learner wrote, tested in place and at the end


class Plan:
    """A notebook's statements, after those of our setup cell, and the jobs that run them."""

    def __init__(self, cells: Sequence[NotebookNode], rubric: Rubric, seconds: float) -> None:
        self._cells, self._rubric, self._seconds = cells, rubric, seconds
        self.code = code_cells(cells, rubric)
        has_setup = next(iter(self.code.values()), "") == rubric.setup
        sources = self.code if has_setup else {_SETUP_CELL: rubric.setup} | self.code
        placed = [(cell, statement) for cell in sources for statement in split(sources[cell])]
        placed.sort(key=lambda pair: pair[1].form is not Form.BLANK)  # so none replaces an answer
        self.cell_of = [cell for cell, _ in placed]
        self.statements = [statement for _, statement in placed]
        self.answer_cells = {
            test.name: answer_cells(cells, self.code, test.answer, rubric) if test.answer else []
            for test in rubric.tests
        }
        self._needed_for = Dependencies(self.statements).needed_for
        self.needed = {test.name: self._needed_for(_uses(test)) for test in rubric.tests}

    def depends_on_state(self, test: Test) -> bool:
        """Whether a test rests on an object of the learner's that any statement might change."""
        return any(
            each.form not in _DEFINITIONS
            or isinstance(each.node, ast.ClassDef)
            or getattr(each.node, "decorator_list", None)
            for each in (self.statements[at] for at in self.needed[test.name] & self._own)
        )

    def quotes_a_left_out_name(self, test: Test) -> bool:
        """Whether a test's code may reach one of the learner's names by text: `globals()["k"]`."""
        needed = self.needed[test.name]
        text = " ".join(each for at in needed & self._own for each in self.statements[at].strings)
        words = set(re.findall(r"\w+", text))
        return any(self.statements[at].binds & words for at in self._own - needed)

    def has_later_statements(self, test: Test) -> bool:
        """Whether a statement that ran below a test's self-check could have upset its answer."""
        ran = set().union(*self.needed.values())
        upsetting = self.needed[test.name] | {at for at in ran if self.statements[at].stores_in}
        checked_in = self._checked_in(test)
        return any(self.cell_of[at] > checked_in for at in upsetting)

    def leaves_out_statements(self, test: Test) -> bool:
        """Whether the learner wrote any statement that the test does not seem to need."""
        return bool(self._own - self.needed[test.name])

    def job(self, mode: RunMode, tests: Sequence[Test]) -> Job:
        """The job that runs the notebook in this way, and makes these tests."""
        if not all(test.key for test in tests):  # one ordinary test may build on another
            tests = [test for test in self._rubric.tests if test in tests or not test.key]
        wanted = self._for_every_job.union(*(self.needed[test.name] for test in tests))
        if mode is RunMode.WHOLE:
            wanted |= self._with_needs(self._own)
        requests = list(self._requests(wanted))
        # An ordinary test holds its expected values, so those go after every answer is in.
        in_order = sorted(tests, key=lambda test: not test.key)
        at_end = [_test_request(test, mode is RunMode.FORGIVING) for test in in_order]
        if mode is not RunMode.NEEDED:
            placed = [(self._cell(request), request) for request in requests]
            placed += [(self._checked_in(test), _test_request(test)) for test in tests]
            requests = [request for _, request in sorted(placed, key=lambda pair: pair[0])]
        return self._job([*requests, *at_end], mode)

    def comparison(self, tests: Sequence[Test], given: list[str], current: str) -> Job:
        """The job that asks whether each task has changed since the learner's release of it."""
        tables = {at for at, each in enumerate(self.statements) if "unpack_table(" in each.code}
        wanted = self._with_needs(tables) | self._for_every_job
        requests = list(self._requests(wanted.union(*(self.needed[t.name] for t in tests))))
        message = {"do": "compare", "given": given, "current": current}
        requests += [Request(test.name, message | {"name": test.answer}) for test in tests]
        return self._job(requests, RunMode.FORGIVING)

    def _job(self, requests: list[Request], mode: RunMode) -> Job:
        text = "\n".join(str(r.message.get("code") or r.message.get("source")) for r in requests)
        files = {path.name: path for path in [*_LESSONS_DATA, *self._rubric.files]}.values()
        return Job(
            requests,
            [path for path in files if mode is not RunMode.NEEDED or path.stem in text],
            zlib.crc32("".join(self.code.values()).encode(errors="replace")),
            self._seconds,
            forgiving=mode is RunMode.FORGIVING,
        )

    @cached_property
    def _own(self) -> set[int]:
        """The statements that the learner wrote. The rest of ours is slow, and changes no mark."""
        given = self._rubric.given_statements
        return {
            at for at, each in enumerate(self.statements) if each.node and each.code not in given
        }

    @cached_property
    def _for_every_job(self) -> set[int]:
        """The settings that our setup cell makes, and code whose output a person marks."""
        settings = {each.code for each in split(self._rubric.setup) if not each.binds}
        by_hand = {at for at in self.code if grade_id(self._cells[at]) in self._rubric.written}
        places = {
            at
            for at, each in enumerate(self.statements)
            if each.node and (each.code in settings or self.cell_of[at] in by_hand)
        }
        return self._with_needs(places)

    @cached_property
    def _answers_from(self) -> dict[str, set[int]]:
        names = [test.key.name for test in self._rubric.tests if test.key]
        return {name: may_answer(self.statements, name) for name in names}

    def _with_needs(self, places: set[int]) -> set[int]:
        reads = {name for at in places for name in self.statements[at].reads}
        return places | self._needed_for(reads)

    def _requests(self, wanted: set[int]) -> Iterator[Request]:
        def request(at: int, statement: Statement, again: bool = False) -> Request:
            answers = [name for name, places in self._answers_from.items() if at in places]
            message = {"do": "run", "code": statement.code, "answers": answers}
            is_constant = isinstance(statement.node, ast.Assign) and "(" not in statement.code
            is_definition = is_constant or statement.form in _DEFINITIONS
            return Request(at, message, is_definition, again)

        chosen = {at: self.statements[at] for at in sorted(wanted)}
        yield from (request(*pair) for pair in chosen.items())
        # A statement that lies above one that it needs gets a second chance, in either order.
        last_to_bind = {name: at for at, statement in chosen.items() for name in statement.binds}
        lasting = set(last_to_bind.values())
        again = [at for at, statement in chosen.items() if at in lasting or not statement.binds]
        yield from (request(at, chosen[at], True) for at in [*again, *reversed(again)])

    def _cell(self, request: Request) -> float:
        assert isinstance(request.subject, int)
        if request.is_second_chance:
            return len(self._cells)
        is_blank = self.statements[request.subject].form is Form.BLANK
        return _SETUP_CELL if is_blank else self.cell_of[request.subject]

    def _checked_in(self, test: Test) -> int:
        """The first test cell after the answer's last definition, or else that definition's."""
        defined_in = max(self.answer_cells[test.name], default=len(self._cells))
        check = re.compile(rf"self_check\(.{re.escape(test.answer or '')}.\)")
        checks = (
            at
            for at, source in self.code.items()
            if at >= defined_in and (grade_id(self._cells[at]) == test.name or check.search(source))
        )
        return next(checks, defined_in)


def _uses(test: Test) -> set[str]:
    return {test.key.name} if test.key else {n for each in split(test.code) for n in each.reads}


def _test_request(test: Test, text_as_objects: bool = False) -> Request:
    if test.key:
        call = {"do": "call", "name": test.key.name, "cases": test.key.arguments}
        return Request(test.name, call | {"text_as_objects": text_as_objects})
    return Request(test.name, {"do": "test", "source": test.code})
