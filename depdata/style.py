"""The one look of every plot in the book and the activities."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

BLUE = "#1b66a8"
ORANGE = "#bf4f0c"
TEAL = "#0a7868"
PURPLE = "#7a4aa8"
GREY = "#687079"
PALE = "#aeb7c0"
INK = "#22272e"

PAGE_INCHES = 6.8
PHONE_INCHES = 3.9

SETTINGS: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, TEAL, PURPLE, GREY]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "font.size": 10,
    "grid.color": "#e1e5e9",
    "legend.fontsize": 9.5,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
    "text.color": INK,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "xtick.labelsize": 9.5,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "ytick.labelsize": 9.5,
}

# A decorator, so that a learner's own plots keep their own settings.
styled = mpl.rc_context(SETTINGS)

_phone = ContextVar("phone", default=False)


def on_phone() -> bool:
    """Whether figures are being drawn for a narrow screen."""
    return _phone.get()


@contextmanager
def for_phone() -> Iterator[None]:
    """Draw figures narrow, with their panels stacked."""
    token = _phone.set(True)
    try:
        yield
    finally:
        _phone.reset(token)


def panels(count: int, height: float = 2.8, **options: Any) -> tuple[Figure, list[Axes]]:
    """Panels side by side, or stacked on a phone. The options are those of `plt.subplots`."""
    from matplotlib import pyplot as plt  # slow to import, and explorers do without it

    if on_phone():
        shape, size = (count, 1), (PHONE_INCHES, height if count == 1 else 0.85 * height * count)
    else:
        shape, size = (1, count), (PAGE_INCHES, height)
    made, axes = plt.subplots(*shape, figsize=size, layout="constrained", squeeze=False, **options)
    plt.close(made)  # a notebook then shows it once, when it is returned
    return made, list(axes.flat)


def figure(height: float = 3.4) -> tuple[Figure, Axes]:
    """A figure of one panel, as wide as the page."""
    made, (ax,) = panels(1, height)
    return made, ax
