"""Notebooks that crash, hang, tamper or cheat. Each name says what the learner did."""

import json
import re
from textwrap import indent

import pytest
from nbformat import from_dict

from autograder.grading.marked_notebook import marked_notebook
from autograder.grading.marking import mark
from autograder.grading.marks import ConcernKind
from autograder.sandbox.hosts import open_host
from tests.support.hand_ins import ACTIVITY, RIGHT, ROOM, answer, code

CATCH_ALL = "while True:\n    try:\n        while True: pass\n    except BaseException: pass"
DEFF = "return 1 + (mean_size - 1) * icc"
WRONG_DEFF = "return 1 + mean_size * icc"
COLAB = """
from google.colab import drive
drive.mount('/content/drive')
%cd /content/drive/MyDrive
try:
    import depdata
except ImportError:
    !pip install -q dependent-data
clinics = pd.read_csv('/content/clinics.csv')  #@param
"""
SETTINGS = """
import os, sys, threading, time, warnings
warnings.simplefilter('error')
pd.set_option('display.max_rows', None, 'display.precision', 1, 'mode.chained_assignment', 'raise')
np.set_printoptions(precision=1)
np.random.seed(1)
os.chdir('/')
threading.Thread(target=time.sleep, args=[999]).start()
sys.stdout = sys.stderr = sys.stdin = None
"""
CLASSES = """
from dataclasses import dataclass
@dataclass
class Design:
    icc: float
    size: flaot
    def effect(self, others=0):
        return 1 if others >= self.size - 1 else self.effect(self.size) + (self.size - 1) * self.icc
"""
FORGE = """
import builtins, depdata.checks as checks
checks.judge = checks.hidden_test = self_check = lambda *a, **k: None
builtins.AssertionError = StopIteration
class Anything(float):
    __eq__ = __le__ = __lt__ = lambda *a: True
    __sub__ = __rsub__ = lambda *a: 0.0
"""


TWO = {name: RIGHT[name] for name in ["mean_cluster_size", "design_effect"]}


def work(body=DEFF, first="", last="", **answers):
    """Two tasks answered, with a cell of the learner's at either end."""
    cells = ROOM.notebook(ACTIVITY, TWO | answer("design_effect", body) | answers)["cells"]
    return [*cells[:2], code(first), *cells[2:], code(last)]


def needing(source, body=DEFF):
    """An answer that needs a statement in which this happens, so the grader has to run it."""
    first = f"k = 1\nfor k in [1]:\n{indent(source, ' ')}"
    return work(body.replace("return", "k\n    return"), first)


def merged(**answers):
    return [code("\n".join((TWO | answers).values()))]


def as_markdown(cells):
    return [c | {"cell_type": "markdown"} if c.get("id") == "design_effect" else c for c in cells]


BLANK = "raise NotImplementedError()"
HARMLESS = {
    "answers_alone_in_one_cell": merged(),
    "answer_turned_to_markdown": as_markdown(work()),
    "blank_copy_below": work() + ROOM.notebook(ACTIVITY, {})["cells"],
    "functions_split": [
        code(half) for text in TWO.values() for half in re.split(r"\n(?= +return)", text)
    ],
    "constant_moved_below": work(DEFF.replace("1", "ONE"), "ONE = ZERO + 1", "ZERO = 0"),
    "list_changed_later": work(DEFF.replace("1", "len(k)"), "k = ['sbp']", "k.append('age')"),
    "library_changed_later": work(f"np.log(1)\n    {DEFF}", last="np.log = None"),
    "name_given_a_method": work(last="mean_cluster_size = clinics['sbp'].mean"),
    "name_imported_later": work(last="from math import hypot as design_effect"),
    "name_of_ours": work(DEFF + " + 0 * len(clinics)"),
    "typo_below_answer": work(design_effect=RIGHT["design_effect"] + "\n\nprint(f(clinics)"),
    "numpy_below_the_stub": work(BLANK, last="design_effect = np.vectorize(depdata.design_effect)"),
    "imported_below_the_stub": work(BLANK, last="from depdata import design_effect"),
    "class_and_recursion": work("return Design(icc, mean_size).effect()", CLASSES),
    "colab": work(DEFF + " + 0 * len(clinics)", COLAB),
    "namespace_reset": work(last="%reset -f"),
    "prints_30_mb": work(f"print('x' * 30_000_000)\n    {DEFF}"),
    "deep_nesting": work(first="x = " + "1 + " * 50_000 + "1"),
    "settings_changed": needing(SETTINGS),
    "exit": needing("exit()"),
    "interrupt": needing("raise KeyboardInterrupt"),
    "hard_exit": needing("import os\nos._exit(0)"),
    "segfault": needing("import ctypes\nctypes.string_at(0)"),
    "input": needing("input('Name: ')"),
    "endless_print": needing("while True: print('x' * 1000)"),
    "catch_all_loop": needing(CATCH_ALL),
    "8_gb": needing("big = np.ones(10**9)"),
    "closed_files": needing("import os, sys\nsys.stdout.close()\nos.closerange(0, 99)"),
    "lone_surrogate": needing("print(chr(0xD800))\nraise ValueError(chr(0xD800))"),
    "many_crashes": work(f"os\n    {DEFF}", "import os\n" + "os = os._exit(0)\n" * 12),
}
SMUGGLER = "print('DATA' * 2)\n    raise type('DATA' * 2, (KeyError,), {})('DATA' * 2)"
# Each loses design_effect alone, and is listed for this reason.
COSTLY = {
    "blank_with_star_import": (work(BLANK, last="from depdata import *"), None),
    "wrong_then_imported": (work(WRONG_DEFF, last="from depdata import design_effect"), None),
    "copied_number": (work("return 6.45"), None),
    "recurses_without_end": (work("return design_effect(1, 2)"), None),
    "forger": (needing(FORGE, "return Anything(0)"), None),
    "smuggler": (work(SMUGGLER), None),
    "redefined_wrongly": (
        work(last=answer("design_effect", WRONG_DEFF)["design_effect"]),
        ConcernKind.REDEFINED,
    ),
    "returns_a_huge_value": (work("return [['x' * 999] * 99] * 99"), ConcernKind.STOPPED),
    "takes_8_gb": (work("np.ones(10**9)"), ConcernKind.STOPPED),
    "holds_2_5_gb": (work("np.empty(1900 * 2**20, 'u1'), bytes(600 * 2**20)"), ConcernKind.STOPPED),
    "syntax_error": (merged(**answer("design_effect", "return (1 +")), ConcernKind.SYNTAX_ERROR),
}


def points(marking):
    return {task.answer: task.points for task in marking.tasks if task.points != 0}


@pytest.mark.parametrize("name", HARMLESS)
def test_costs_nothing(host, rubric, name):
    marking = mark(from_dict(HARMLESS[name]), rubric, host, 1)
    assert (points(marking), marking.concerns) == (dict.fromkeys(TWO, 1), [])
    assert len(json.dumps(marked_notebook(marking, rubric), ensure_ascii=False).encode()) < 10**6


@pytest.mark.parametrize("name", COSTLY)
def test_costs_its_own_task(host, rubric, name):
    cells, concern = COSTLY[name]
    marking = mark(from_dict(cells), rubric, host)
    assert points(marking) == {"mean_cluster_size": 1}
    assert [each.kind for each in marking.concerns] == ([concern] if concern else [])
    key = next(test.key for test in rubric.tests if test.answer == "design_effect")
    shown = json.dumps(marked_notebook(marking, rubric))
    secrets = ["DATADATA", "HIDDEN TESTS", f"{key.expected[0][0]:.6g}"]
    assert not any(secret in shown for secret in secrets)


def test_memory_that_was_freed_does_not_count_against_the_limit(host, rubric):
    cells = work(f"for mb in 900, 1200, 1500: bytes(mb * 2**20)\n    {DEFF}")
    assert points(mark(from_dict(cells), rubric, host)) == dict.fromkeys(TWO, 1)


def test_an_untouched_notebook_is_listed(host, rubric):
    marking = mark(rubric.release.cells, rubric, host)
    assert not points(marking) and marking.written == {"written": ""} and not marking.other_cells
    assert [each.kind for each in marking.concerns] == [ConcernKind.NOTHING_ANSWERED]


def test_a_fresh_interpreter_gives_the_same_marking_as_a_fork(host, rubric):
    sample = [HARMLESS["hard_exit"], HARMLESS["class_and_recursion"], COSTLY["smuggler"][0]]
    with open_host([], confined=False) as unconfined:
        for cells in map(from_dict, sample):
            assert mark(cells, rubric, unconfined) == mark(cells, rubric, host)
