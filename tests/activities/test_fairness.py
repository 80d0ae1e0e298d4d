import pytest

from autograder.authoring.building import build_source
from autograder.authoring.rebuild import SOLUTIONS
from autograder.authoring.solution import read_solution
from tests.support.answer_bank import UNLISTED, mark_bank

FILES = sorted(SOLUTIONS.glob("*.md"))


@pytest.mark.parametrize("solution", FILES, ids=lambda path: path.stem)
def test_no_false_pass_no_false_fail_and_each_mistake_gets_its_hint(solution):
    marked = mark_bank(solution, build_source(solution, "first"))
    assert len({mark.group for mark in marked}) == 5
    assert [mark for mark in marked if mark.unfair] == []


def test_every_task_with_inputs_has_unlisted_answers():
    tasks = [task for path in FILES for task in read_solution(path).tasks]
    assert set(UNLISTED) >= {task.name for task in tasks if task.inputs}
