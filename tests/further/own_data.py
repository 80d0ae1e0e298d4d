"""Run the "Your own data" notebook with other settings at the end of its first cell."""

import warnings

import jupytext
import matplotlib
from matplotlib import pyplot

from depdata.paths import ROOT

SOURCE = ROOT / "book/further/own-data/your_own_data.md"


def notebook(**settings):
    made = jupytext.read(SOURCE, fmt="md:myst")
    first = next(cell for cell in made.cells if cell.cell_type == "code")
    first.source += "".join(f"\n{name} = {value!r}" for name, value in settings.items())
    return made


def run(**settings):
    """The notebook's variables after its last cell."""
    matplotlib.use("agg")
    names = {}
    with warnings.catch_warnings(action="ignore"):
        for cell in notebook(**settings).cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
    pyplot.close("all")
    return names
