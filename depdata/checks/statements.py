"""A notebook as top-level statements, and which of them an answer needs.

The unit is the statement, not the cell. So it does not matter how cells were split, merged or
labelled, and one bad line costs that line alone. The grader and the self-check both use this.
"""

import ast
import re
import symtable
import threading
import traceback
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, lru_cache

_UNPARSABLE = (SyntaxError, ValueError, RuntimeError, MemoryError)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# Where to cut a cell that is not Python as a whole: before definitions, then before any statement.
_CUTS = [r"\n(?=def |import |from )", r"\n(?=\w)(?!(?:else|elif|except|finally)\b)"]
_MOST_CUTS = 2000  # more than that is pasted data
# These magics run ordinary Python, which is read as if they were not there.
_WRAPPERS = re.compile(r"\A(?:\s*%%(?:time|capture|prun)\b.*)+|(?<!\S)%time +")
_FILE_MAGIC = re.compile(r"get_ipython\(\)\.run_\w+\('(?:writefile|file|run)', '(.*?)'")
_OTHER_MAGIC = re.compile(r"get_ipython\(\)\.run_line_magic\('(?:env|set_env|xdel|reset)")
_PARSING = threading.RLock()  # neither the warning filters nor Python 3.11's ast are thread-safe


class Form(Enum):
    """What kind of statement one is."""

    IMPORT = auto()
    STAR_IMPORT = auto()
    FUNCTION = auto()  # a def, a class or a named lambda
    BLANK = auto()  # a function that only raises NotImplementedError
    MAGIC = auto()  # one that can bear on an answer, such as %%writefile or %env
    UNPARSABLE = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Statement:
    """One top-level statement. Most are never needed, so little is worked out in advance."""

    code: str
    node: ast.stmt | None  # None if the code is not Python
    error: str = ""  # and then, why not

    @cached_property
    def form(self) -> Form:
        match self.node:
            case None:
                return Form.UNPARSABLE
            case ast.ImportFrom(names=[ast.alias(name="*")]):
                return Form.STAR_IMPORT
            case ast.Import() | ast.ImportFrom():
                return Form.IMPORT
            case ast.FunctionDef() if _is_blank(self.node):
                return Form.BLANK
            case ast.FunctionDef() | ast.ClassDef() | ast.Assign(value=ast.Lambda()):
                return Form.FUNCTION
        is_magic = _FILE_MAGIC.match(self.code) or _OTHER_MAGIC.match(self.code)
        return Form.MAGIC if is_magic else Form.OTHER

    @cached_property
    def binds(self) -> frozenset[str]:
        """The names to which it gives a value."""
        return frozenset(name for node in self.top_level for name in _bound(node))

    @cached_property
    def stores_in(self) -> set[str]:
        """The names whose objects it alters as `a["b"] = 1` and `del a.b` do."""
        return _stored_in(self.top_level)

    @cached_property
    def calls_on(self) -> set[str]:
        """The names whose objects it may alter as `a.append(1)` does."""
        return _called_on(self.top_level)

    @cached_property
    def functions(self) -> dict[str, bool]:
        """The functions that it defines, even under `if` or `try`, and whether each is blank."""
        found = {}
        for node in self.top_level:
            match node:
                case ast.FunctionDef(name=name):
                    found[name] = _is_blank(node)
                case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda()):
                    found[name] = False
        return found

    @cached_property
    def reads(self) -> frozenset[str]:
        """The notebook's names that it uses, now or when a function that it defines is called."""
        if self.node is None:
            return frozenset()
        try:
            with _PARSING, warnings.catch_warnings(action="ignore"):
                names = set(_globals(symtable.symtable(self.code, "<cell>", "exec")))
        except _UNPARSABLE:
            names = {node.id for node in self.nodes if isinstance(node, ast.Name)}
        # Text holds names too, in a formula or its parts, and in query("a > @b").
        for text in self.strings:
            names.update(re.findall(r"\w+" if re.search("[~@]", text) else r"\w+(?=\(|\.\w)", text))
        return frozenset(names)

    @cached_property
    def strings(self) -> list[str]:
        """The text between its quotation marks, but for docstrings."""
        docstrings = {node.value for node in self.nodes if isinstance(node, ast.Expr)}
        constants = (n for n in self.nodes if isinstance(n, ast.Constant) and n not in docstrings)
        return [each.value for each in constants if isinstance(each.value, str)]

    @property
    def modules(self) -> set[str]:
        """The packages that it imports, anywhere inside it."""
        names = [each.name for n in self.nodes if isinstance(n, ast.Import) for each in n.names]
        names += [node.module or "" for node in self.nodes if isinstance(node, ast.ImportFrom)]
        return {name.partition(".")[0] for name in names}

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """All its parts, however deep."""
        return list(ast.walk(self.node)) if self.node else []

    @cached_property
    def top_level(self) -> list[ast.AST]:
        """Its parts that act on the notebook's own names: nothing inside a function or call."""
        nodes: list[ast.AST] = [self.node] if self.node else []
        for node in nodes:
            if not isinstance(node, (*_DEFINITIONS, *_COMPREHENSIONS, ast.Lambda, ast.Call)):
                nodes.extend(ast.iter_child_nodes(node))
        return nodes


def functions(source: str) -> dict[str, bool]:
    """The functions that a cell defines, and whether each is still blank.

    A function with a syntax error is found too, and is not blank.
    """
    found: dict[str, bool] = {}
    for statement in split(source):
        defined = statement.functions
        if statement.form is Form.UNPARSABLE:
            defined = dict.fromkeys(re.findall(r"^[ \t]*def\s+(\w+)", statement.code, re.M), False)
        found |= {name: blank and found.get(name, True) for name, blank in defined.items()}
    return found


class Dependencies:
    """Which of a notebook's statements give each name its value."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self._statements = statements
        self._sources: dict[str, list[int]] = defaultdict(list)
        helpers = {s.node.name: s for s in statements if isinstance(s.node, ast.FunctionDef)}
        libraries = {name for s in statements if s.form is Form.IMPORT for name in s.binds}
        for place, s in enumerate(statements):
            # `plt.plot()` and `pd.set_option()` do not make a library another thing.
            altered = (s.calls_on | _changed_by_helper(s, helpers)) - libraries
            for name in s.binds | s.stores_in | altered:
                self._sources[name].append(place)
        # There is no telling what these bring.
        self._always = {
            place for place, s in enumerate(statements) if s.form in (Form.STAR_IMPORT, Form.MAGIC)
        }

    def needed_for(self, names: Iterable[str]) -> set[int]:
        """The positions of the statements on which these names depend, however indirectly."""
        needed, waiting = set(), list(names)
        while waiting:
            for place in self._sources.get(waiting.pop(), []):
                if place not in needed:
                    needed.add(place)
                    waiting += self._statements[place].reads
        return needed | self._always


def may_answer(statements: Sequence[Statement], name: str) -> set[int]:
    """The positions of the statements whose function, if they give `name` one, is the answer.

    A library's function of the same name is no answer when `import *` brings it, or when the
    learner has written their own.
    """
    own_files = own_modules(statements)
    is_written = any(statement.functions.get(name) is False for statement in statements)
    return {
        place
        for place, s in enumerate(statements)
        if s.form not in (Form.IMPORT, Form.STAR_IMPORT)
        or (name in s.binds and not is_written)
        or (own_files and s.modules & own_files)
    }


def own_modules(statements: Iterable[Statement]) -> set[str]:
    """The words in the names of the files that %%writefile makes or %run runs."""
    names = (found[1] for each in statements if (found := _FILE_MAGIC.match(each.code)))
    return {word for name in names for word in re.findall(r"\w+", name)}


@lru_cache(maxsize=1024)  # most cells of most notebooks are the same
def split(source: str) -> tuple[Statement, ...]:
    """A cell's statements. One that has a syntax error does not cost the others."""
    with _PARSING, warnings.catch_warnings(action="ignore"):
        python, errors = source, []
        for rewrite in (str, _without_magics):
            try:
                python = rewrite(python)
                return tuple(_parsed(python))
            except _UNPARSABLE as error:
                errors.append("".join(traceback.format_exception_only(error)).strip())
    for cut in _CUTS:
        if 1 < len(parts := re.split(cut, source)) <= _MOST_CUTS:
            return tuple(statement for part in parts for statement in split(part))
    return (Statement(source, None, errors[1]),)


def _without_magics(source: str) -> str:
    if not re.search(r"[%!?>]|\A\s|In \[", source):  # IPython is slow to load and to ask
        return source
    from IPython.core.inputtransformer2 import TransformerManager

    source = re.sub(r"^%pylab\b.*", "from pylab import *", source, flags=re.M)
    return TransformerManager().transform_cell(_WRAPPERS.sub("", source))


def _parsed(source: str) -> Iterator[Statement]:
    nodes, lines = ast.parse(source, "<cell>").body, source.encode().splitlines(keepends=True)
    for node in nodes:
        if isinstance(node, ast.Import) and len(node.names) > 1:  # one may be missing
            yield from _parsed("\n".join(f"import {ast.unparse(each)}" for each in node.names))
            continue
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
        *whole, last = lines[first - 1 : node.end_lineno]
        code = b"".join([*whole, last[: node.end_col_offset]])[node.col_offset :]
        yield Statement(code.decode(), node)


def _globals(scope: symtable.SymbolTable) -> Iterator[str]:
    yield from (s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced())
    for inner in scope.get_children():
        yield from _globals(inner)


def _bound(node: ast.AST) -> Iterator[str]:
    if isinstance(node, _DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield (node.asname or node.name).partition(".")[0]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id


def _stored_in(nodes: list[ast.AST]) -> set[str]:
    parts = (node for node in nodes if isinstance(node, ast.Attribute | ast.Subscript))
    return {_owner(part) for part in parts if not isinstance(part.ctx, ast.Load)}


def _called_on(nodes: list[ast.AST]) -> set[str]:
    values = (node.value for node in nodes if isinstance(node, ast.Expr))
    called = (value.func for value in values if isinstance(value, ast.Call))
    return {_owner(method) for method in called if isinstance(method, ast.Attribute)}


def _changed_by_helper(statement: Statement, helpers: dict[str, Statement]) -> set[str]:
    """The notebook's names that a line such as `prepare(table)` may set or alter."""
    match statement.node:
        case ast.Expr(ast.Call(ast.Name(name), arguments)) if name in helpers:
            helper = helpers[name]
            assert isinstance(helper.node, ast.FunctionDef)
            nodes = helper.nodes
            altered = _stored_in(nodes) | _called_on(nodes)
            passed = zip(helper.node.args.args, arguments, strict=False)
            return (
                {each for node in nodes if isinstance(node, ast.Global) for each in node.names}
                | {_owner(argument) for parameter, argument in passed if parameter.arg in altered}
                | (altered & helper.reads)
            )
    return set()


def _owner(part: ast.expr) -> str:
    while isinstance(part, ast.Attribute | ast.Subscript):
        part = part.value
    return part.id if isinstance(part, ast.Name) else ""


def _is_blank(function: ast.FunctionDef) -> bool:
    body = function.body[1:] if ast.get_docstring(function, clean=False) else function.body
    raised = [getattr(line, "exc", None) for line in body]
    names = [getattr(getattr(each, "func", each), "id", "") for each in raised]
    return all(name == "NotImplementedError" for name in names)
