"""A second layout for a model's printed summary, in which a phone shows every column."""

import re
from html import escape
from itertools import groupby, zip_longest
from textwrap import wrap

from docutils import nodes
from sphinx.application import Sphinx

from .markup import raw

RULE = re.compile(r"[=-]{20,}")
LABEL = r"(?:\S+ )*\S+:(?: |$)"
NUMBER = r"(?:-?[\d.]+(?:e[+-]\d+)?|nan|-?inf)"


def narrow_summary(summary: str) -> str:
    """The same summary, with its facts in one column and each term above its numbers."""
    lines = [line.rstrip() for line in summary.splitlines()]
    parts = [list(part) for _, part in groupby(lines, lambda line: bool(RULE.fullmatch(line)))]
    start = next(at for at, line in enumerate(lines) if "P>|" in line)
    rows = [re.fullmatch(rf"(\S.*?)((?: +{NUMBER})+)", line) for line in lines[start + 1 :]]
    terms = {row[0]: (row[1], row[2].split()) for row in rows if row and ": " not in row[0]}
    heads = re.split(r"(?<!std) +", lines[start].strip())
    columns = zip_longest(heads, *(cells for _, cells in terms.values()), fillvalue="")
    widths = [max(map(len, column)) for column in columns]
    width = sum(widths) + len(widths) - 1

    def aligned(cells: list[str]) -> str:
        return " ".join(map(str.rjust, cells, widths, strict=False))

    narrow = []
    for part in parts:
        second_column = []
        for line in part:
            if RULE.fullmatch(line):
                narrow.append(line[0] * width)
            elif line == lines[start]:
                narrow.append(aligned(heads))
            elif line in terms:
                narrow += [terms[line][0], aligned(terms[line][1])]
            else:
                first, *second = re.split(rf"(?<=\S)  +(?={LABEL})|^ {{20,}}(?={LABEL})", line)
                narrow += _fact(first, width)
                second_column += [text for fact in second for text in _fact(fact, width)]
        narrow += second_column
    return "\n".join(narrow)


def _fact(text: str, width: int) -> list[str]:
    """A label at the left and its value at the right, or other text wrapped."""
    label, colon, value = " ".join(text.split()).partition(": ")
    if colon and len(label + colon + value) <= width:
        return [label + colon + value.rjust(width - len(label + colon))]
    return wrap(label + colon + value, width)


def _add_narrow_summaries(app: Sphinx, document: nodes.document) -> None:
    for wide in list(document.findall(nodes.literal_block)):
        if "output" in wide["classes"] and re.search(r"P>\|[zt]\|", wide.astext()):
            text = narrow_summary(wide.astext())
            columns = max(map(len, text.splitlines()))
            narrow = (
                f'<pre class="narrow-summary" style="--columns: {columns}">{escape(text)}</pre>'
            )
            wide["classes"].append("wide-summary")
            wide.parent.insert(wide.parent.index(wide) + 1, raw(narrow))


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _add_narrow_summaries)
