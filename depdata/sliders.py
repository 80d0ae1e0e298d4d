"""Explorers: a plot and a sentence that follow some sliders.

A notebook shows one through ipywidgets. The book asks the same object for every frame in advance.
"""

import gc
import inspect
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from depdata import style

if TYPE_CHECKING:
    import ipywidgets

FRAME_INCHES = (4.6, 3.2)
FRAME_DPI = 170
# A browser rescales the frame, so fitting letters to its pixels would only cost time.
_FRAME_SETTINGS: dict[Any, Any] = style.SETTINGS | {"text.hinting": "no_hinting"}


@dataclass(frozen=True)
class Slider:
    """The values that a slider steps through. It starts at `start`, or else at the first."""

    label: str
    values: Sequence[Any]
    start: Any = None
    format: str = "{}"

    def __post_init__(self) -> None:
        if len(self.values) < 2:
            raise ValueError(f"The slider {self.label!r} needs at least two values.")
        if self.start is not None and self.start not in self.values:
            raise ValueError(f"The slider {self.label!r} has no value {self.start!r} to start at.")

    @property
    def position(self) -> int:
        """Where the slider starts."""
        return 0 if self.start is None else list(self.values).index(self.start)

    @property
    def readouts(self) -> list[str]:
        """Each value as the reader sees it."""
        return [self.format.format(value) for value in self.values]


@dataclass
class Explorer:
    """What `explore` returns. It draws nothing until it is shown."""

    function: Callable[..., str]
    sliders: dict[str, Slider]

    @property
    def description(self) -> str:
        """What the picture shows, for a reader who cannot see it."""
        return " ".join((inspect.getdoc(self.function) or "").split())

    @mpl.rc_context(_FRAME_SETTINGS)
    def frame(self, positions: Sequence[int]) -> tuple[Image.Image, str]:
        """The picture and the sentence with each slider at the given position."""
        sentence = self._plot(self._canvas.emptied_axes(), positions)
        return self._canvas.picture(), sentence

    @cached_property
    def _canvas(self) -> "_Canvas":
        canvas = _Canvas()
        self._plot(canvas.emptied_axes(), [slider.position for slider in self.sliders.values()])
        canvas.fix_layout()
        return canvas

    def _plot(self, ax: Axes, positions: Sequence[int]) -> str:
        settings = zip(self.sliders.items(), positions, strict=True)
        return self.function(ax, **{name: slider.values[at] for (name, slider), at in settings})

    def widget(self) -> "ipywidgets.VBox":
        """The sliders, the picture and the sentence as ipywidgets."""
        import ipywidgets  # the book does without it

        controls = [
            ipywidgets.SelectionSlider(
                options=slider.readouts,
                index=slider.position,
                description=slider.label,
                style={"description_width": "13em"},
                # On a phone, the label takes a line of its own and leaves the track its room.
                layout={"width": "100%", "height": "auto", "flex_flow": "row wrap"},
            )
            for slider in self.sliders.values()
        ]
        image = ipywidgets.Image(format="jpeg", layout={"width": "100%"})
        words = ipywidgets.HTML()
        caption = ipywidgets.HTML(_paragraph(self.description, opacity=0.75))

        @cache
        def jpeg(*positions: int) -> tuple[bytes, str]:
            picture, sentence = self.frame(positions)
            encoded = io.BytesIO()
            picture.save(encoded, "jpeg", quality=92, subsampling=0)  # far quicker than PNG
            return encoded.getvalue(), _paragraph(sentence)

        def show(_change: Any = None) -> None:
            image.value, words.value = jpeg(*(control.index for control in controls))

        for control in controls:
            control.observe(show, "index")
        show()
        _put_off_garbage_collection()
        return ipywidgets.VBox([*controls, image, words, caption], layout={"max_width": "540px"})

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(self.widget())


class _Canvas:
    """One plot, drawn many times. Its ticks and labels cost most, so their pixels are kept."""

    def __init__(self) -> None:
        self._figure = Figure(figsize=FRAME_INCHES, dpi=FRAME_DPI, layout="constrained")
        self._agg = FigureCanvasAgg(self._figure)
        self._ax = self._figure.add_subplot(facecolor="none")
        self._scales: list[Any] = []
        self._background = None

    def fix_layout(self) -> None:
        """Fit the margins to what is plotted now, and keep them."""
        self._figure.draw_without_rendering()
        self._figure.set_layout_engine("none")

    def emptied_axes(self) -> Axes:
        """The axes with nothing plotted. `Axes.clear` would also make every tick again."""
        ax = self._ax
        plotted = [*ax.lines, *ax.collections, *ax.patches, *ax.texts, *ax.images, *ax.artists]
        for artist in filter(None, [*plotted, *ax.child_axes, ax.get_legend()]):
            artist.remove()
        ax.containers.clear()
        ax.set_prop_cycle(None)
        ax.relim()
        return ax

    def picture(self) -> Image.Image:
        figure, ax, renderer = self._figure, self._ax, self._agg.get_renderer()
        ax.apply_aspect()
        both = [ax.xaxis, ax.yaxis] if ax.axison else []
        scales = [ax.bbox.bounds, *map(_scale, both)]
        if scales == self._scales:
            self._agg.restore_region(self._background)
        else:
            figure.set_frameon(True)
            for artist in [figure.patch, *both]:
                artist.draw(renderer)
                artist.set_animated(True)  # `Figure.draw` then leaves an axis out
            figure.set_frameon(False)
            self._scales, self._background = scales, self._agg.copy_from_bbox(figure.bbox)
        figure.draw(renderer)
        return Image.fromarray(np.asarray(self._agg.buffer_rgba())).convert("RGB")


def _scale(axis: Axis) -> list[Any]:
    """What an axis shows: its limits, its label, and the place and text of each tick."""
    ticks = [(tick.get_position(), tick.get_text()) for tick in axis.get_ticklabels(which="both")]
    return [*axis.get_view_interval(), axis.get_scale(), axis.get_label_text(), ticks]


def _put_off_garbage_collection() -> None:
    """A full collection walks every imported library, and would stall a move for 100 ms.

    So collect now, and have later collections pass over all that is left.
    """
    gc.unfreeze()
    gc.collect()
    gc.freeze()


def _paragraph(text: str, opacity: float = 1) -> str:
    return f'<p style="line-height: 1.5; margin: 0.3em 0; opacity: {opacity}">{escape(text)}</p>'


def explore(function: Callable[..., str], **sliders: Slider) -> Explorer:
    """Put sliders on `function(ax, **values)`, which draws on `ax` and returns its result in words.

    Args:
        function: Its docstring describes the picture for a reader who cannot see it.
        sliders: A `Slider` for each of the function's parameters, under that parameter's name.

    Returns:
        An `Explorer`, which shows itself as the last line of a notebook's cell.

    Example:
        >>> from depdata.sliders import Slider, explore
        >>> def line(ax, slope):
        ...     ax.plot([0, 1], [0, slope])
        ...     return f"The slope is {slope}."
        >>> explorer = explore(line, slope=Slider("Slope", [0, 1, 2]))
    """
    for name, slider in sliders.items():
        if not isinstance(slider, Slider):
            raise TypeError(f"Give {name} as a Slider, such as Slider({name!r}, [1, 2, 3]).")
    return Explorer(function, sliders)
