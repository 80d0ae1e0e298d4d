"""Why an answer that passes in the learner's kernel might fail when it is marked."""

import sys
from collections.abc import Iterator

from depdata.checks.history import KernelHistory, is_same
from depdata.checks.judging import Outcome, Verdict
from depdata.checks.statements import Form, Statement, may_answer, own_modules

_EVERY_GRADER_HAS = sys.stdlib_module_names | {
    *["IPython", "depdata", "formulaic", "ipywidgets", "matplotlib", "numpy", "pandas"],
    *["patsy", "scipy", "seaborn", "statsmodels", "tqdm"],
}


def refusal(history: KernelHistory, name: str, function: object) -> Verdict | None:
    """A reason why the grader is certain not to accept the function that now has this name."""
    run = history.statements()
    last = max((at for at, each in enumerate(run) if _gives(each, name, function)), default=None)
    if last is not None and last not in may_answer(run, name):
        message = f"`{run[last].code}` has replaced your function. Run your answer's cell again."
        return Verdict(Outcome.ERROR, message)
    return None


def _gives(statement: Statement, name: str, function: object) -> bool:
    if statement.form is Form.STAR_IMPORT:
        module = sys.modules.get(getattr(statement.node, "module", ""))
        return getattr(module, name, None) is function
    return name in statement.binds


def cautions(history: KernelHistory, name: str) -> Iterator[str]:
    """Sentences for a learner whose answer passes."""
    used = history.dependencies(name)
    if gone := [f"`{each}`" for each, statement in used.items() if history.is_gone(statement)]:
        yield (
            f"This pass relies on {', '.join(gone)}, from code that is no longer in the notebook. "
            "Marking sees only the notebook. Restart and run all cells, then put back whatever is "
            "missing."
        )
    saved = [each for each in history.saved()[1] if each.functions.get(name) is False]
    is_saved = [name in used and is_same(used[name], each) for each in saved]
    if any(is_saved) and not is_saved[-1]:
        yield (
            f"The saved notebook defines `{name}` again further down, and the last definition is "
            "the one that is marked. Delete the one that you do not want."
        )
    imported = {module for statement in used.values() for module in statement.modules}
    for module in sorted(imported - _EVERY_GRADER_HAS - own_modules(history.statements())):
        yield (
            f"Marking may not have `{module}`. That costs nothing if you only plot or print with "
            "it, but your result must not depend on it."
        )
