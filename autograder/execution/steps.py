"""From a notebook's cells to the statements worth running.

The unit is the top-level statement, not the cell. So it does not matter how cells were split,
merged or labelled, and one bad line costs that line alone.
"""

import ast
import contextlib
import re
import symtable
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

SETUP_CELL = -1
_UNPARSABLE = (SyntaxError, ValueError, RuntimeError, MemoryError)
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign)


@dataclass(frozen=True)
class Step:
    cell: int
    code: str  # without comments or layout, so equal statements are equal text
    binds: frozenset[str] = frozenset()
    reads: frozenset[str] = frozenset()
    is_definition: bool = False
    is_star_import: bool = False
    show: bool = False  # the last expression of a cell, whose value Jupyter would show


def plan(
    cells: Mapping[int, str],
    setup: Sequence[Step],
    provided: Iterable[Step],
    tests: Iterable[Step] = (),
) -> list[Step]:
    """The learner's statements in order, and those of ours that theirs or `tests` rely on.

    The rest of ours (explorers, self-checks, stubs) cannot change a mark, and is slow.
    """
    ours = {step.code for step in provided}
    steps = [*setup, *(step for pair in _rejoined(cells).items() for step in split(*pair))]
    steps = [step for step in steps if not (step.code in ours and _is_stub(step))]
    kept = {step for step in steps if step.code not in ours}
    added = kept | set(tests)
    while added:
        needed = {name for step in added for name in step.reads}
        added = {step for step in steps if step.binds & needed} - kept
        kept = kept | added
    return [step for step in steps if step in kept]


def split(cell: int, source: str) -> list[Step]:
    return [replace(step, cell=cell) for step in _statements(source)]


@lru_cache(maxsize=512)  # most cells of most notebooks are ours
def _statements(source: str) -> list[Step]:
    with warnings.catch_warnings(action="ignore"):
        for to_python in (str, _without_magics):
            with contextlib.suppress(*_UNPARSABLE):
                nodes = ast.parse(to_python(source)).body
                return [_step(node, last=node is nodes[-1]) for node in nodes]
    # A syntax error in one function should not cost the others in its cell.
    parts = re.split(r"\n(?=def |import |from )", source)
    if len(parts) > 1:
        return [step for part in parts for step in _statements(part)]
    return [Step(SETUP_CELL, source)]


def _without_magics(source: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager

    return TransformerManager().transform_cell(source)


def _step(node: ast.stmt, last: bool) -> Step:
    code = ast.unparse(node)
    return Step(
        SETUP_CELL,
        code,
        binds=frozenset(_bound(node)),
        reads=frozenset([*_globals(symtable.symtable(code, "<cell>", "exec")), *_quoted(node)]),
        is_definition=isinstance(node, _DEFINITIONS),
        is_star_import=isinstance(node, ast.ImportFrom) and node.names[0].name == "*",
        show=last and isinstance(node, ast.Expr),
    )


def _globals(scope: symtable.SymbolTable) -> Iterator[str]:
    for symbol in scope.get_symbols():
        if symbol.is_global():
            yield symbol.get_name()
    for inner in scope.get_children():
        yield from _globals(inner)


def _quoted(statement: ast.stmt) -> Iterator[str]:
    """Formulas and magics name variables inside strings. Docstrings do not."""
    docstring = isinstance(statement, ast.FunctionDef) and ast.get_docstring(statement, clean=False)
    for node in ast.walk(statement):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from re.findall(r"\w+", "" if node.value == docstring else node.value)


def _bound(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        yield statement.name
        return
    for node in ast.walk(statement):
        if isinstance(node, ast.alias):
            yield (node.asname or node.name).partition(".")[0]
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            yield from (name.id for name in ast.walk(node) if isinstance(name, ast.Name))


def _is_stub(step: Step) -> bool:
    return step.code.startswith("def ") and "raise NotImplementedError" in step.code


def _rejoined(cells: Mapping[int, str]) -> dict[int, str]:
    """Mend a function that was split in two: its second half is indented, and returns."""
    whole: dict[int, str] = {}
    for index, source in cells.items():
        indented = re.match(r"\n*[ \t]+\S", source)
        if whole and indented and re.search(r"\breturn\b", source) and "def " not in source:
            whole[next(reversed(whole))] += f"\n{source}"
        else:
            whole[index] = source
    return whole
