"""Tables, written or computed, in one shape that suits a phone."""

import re
from collections.abc import Sequence

import pandas as pd
from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx

from .execution import evaluate
from .formats import format_value, with_minus_signs
from .markup import Line, block, line
from .numbered import Numbered

# Characters in a row of text, beyond which a phone shows each row as a stack of labelled cells.
STACK_BEYOND = 70

FIGURES = re.compile(r"([\W\d]|to)*")  # a number, a percentage or an interval

Cell = Sequence[nodes.Node]


class DataTable(Numbered):
    """A captioned table, from a DataFrame or written in Markdown."""

    kind = "Table"
    option_spec = {"frame": directives.unchanged, "formats": directives.unchanged}

    def run(self) -> list[nodes.Node]:
        body = self.body()
        table = self._computed() if "frame" in self.options else body.pop()
        if "frame" not in self.options and not isinstance(table, nodes.table):
            raise self.error("{data-table} needs :frame:, or a table after its caption")
        figure = block("figure", css="data-table")
        figure += [self.caption(figure, body), table]
        return [figure]

    def _computed(self) -> nodes.Element:
        try:
            frame: pd.DataFrame = evaluate(self.state.document, self.options["frame"])
            specs = self.options.get("formats", "").split() or [""]
            specs = specs * frame.shape[1] if len(specs) == 1 else specs
            rows = [
                [str(name), *(_cell(*pair) for pair in zip(values, specs, strict=True))]
                for name, *values in frame.itertuples()
            ]
        except Exception as error:
            raise self.error(f"Cannot tabulate `{self.options['frame']}`: {error!r}") from error
        header = [str(name) for name in (frame.index.name or "", *frame.columns)]
        _, *columns = zip(*rows, strict=True)
        numeric = [False, *(all(map(FIGURES.fullmatch, column)) for column in columns)]
        return _table([[self.inline(text) for text in row] for row in [header, *rows]], numeric)


def _cell(value: object, spec: str) -> str:
    if pd.isna(value):
        return ""
    return with_minus_signs(format_value(value, "s" if isinstance(value, str) else spec))


def _table(rows: Sequence[Sequence[Cell]], right: Sequence[bool]) -> nodes.Element:
    """A table whose first row and first column are headings."""
    texts = [["".join(node.astext() for node in cell) for cell in row] for row in rows]
    lengths = [max(map(len, column)) for column in zip(*texts[1:], strict=True)]

    def cell(row: int, column: int) -> Line:
        css = "right" if right[column] else ""
        if lengths[column] <= 16 and row:
            css += " short"
        content = rows[row][column]
        if texts[row][column] and not (row and column):
            return line("th", *content, css=css, scope="row" if row else "col")
        return line("td", line("span", *content), css=css, data_label=texts[0][column])

    head, *body = (
        block("tr", *(cell(row, column) for column in range(len(right))))
        for row in range(len(rows))
    )
    stacked = len(right) > 2 and sum(lengths) > STACK_BEYOND or max(lengths[1:], default=0) > 90
    table = block("table", block("thead", head), block("tbody", *body), css="stacked" * stacked)
    return block("div", table, css="table-box")


def _reshape_written(app: Sphinx, document: nodes.document) -> None:
    for table in list(document.findall(nodes.table)):
        entries = [list(row.findall(nodes.entry)) for row in table.findall(nodes.row)]
        rows = [[[node for p in entry for node in p.children] for entry in row] for row in entries]
        right = ["text-right" in entry["classes"] for entry in entries[0]]
        table.parent.replace(table, _table(rows, right))


def setup(app: Sphinx) -> None:
    app.add_directive("data-table", DataTable)
    app.connect("doctree-read", _reshape_written)
