"""Figures and explorers, drawn while their page is read."""

import json
from html import escape
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import matplotlib as mpl
from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.util.osutil import relative_uri

from depdata import style
from depdata.sliders import Explorer, Slider

from .computed import filled
from .execution import evaluate
from .markup import block, line, raw, template
from .numbered import Numbered

MAX_FRAMES = 400
PHONE = "(max-width: 540px)"


class Picture(Numbered):
    """A directive that draws files into the site."""

    kind = "Figure"

    def value(self, expression: str) -> Any:
        try:
            return evaluate(self.state.document, expression)
        except Exception as error:
            raise self.error(f"Cannot draw `{expression}`: {error!r}") from error

    def new_folder(self) -> tuple[Path, str]:
        """A folder in the site for this picture's files, and its address from the page."""
        name = f"_pictures/{self.env.docname}/{self.env.new_serialno('picture')}"
        folder = self.env.app.outdir / name
        folder.mkdir(parents=True, exist_ok=True)
        return Path(folder), relative_uri(self.env.docname, name)


class Chart(Picture):
    """A figure, drawn once for a wide page and once for a phone."""

    option_spec = {"draw": directives.unchanged, "alt": directives.unchanged}

    def run(self) -> list[nodes.Node]:
        folder, address = self.new_folder()
        alt = filled(self.state.document, self.required("alt"), self.lineno)
        wide = self._save(folder / "wide.svg")
        with style.for_phone():
            narrow = self._save(folder / "narrow.svg")
        figure = block("figure", css="chart")
        figure += raw(
            f'<picture><source media="{PHONE}" srcset="{address}/narrow.svg" {narrow}>'
            f'<img class="plot" src="{address}/wide.svg" alt="{escape(alt)}" {wide}></picture>'
        )
        figure += self.caption(figure, self.body())
        return [figure]

    def _save(self, path: Path) -> str:
        """Draw the figure, and return its size as HTML so that the page does not jump."""
        drawn = self.value(self.required("draw"))
        with mpl.rc_context({"svg.hashsalt": "book"}):  # the same file from every build
            drawn.savefig(path, metadata={"Date": None}, dpi=200)
        width, height = drawn.get_size_inches() * 96
        return f'width="{width:.0f}" height="{height:.0f}"'


class Frames(Picture):
    """Every frame of an explorer, as files that explorer.js fetches when a slider moves."""

    def run(self) -> list[nodes.Node]:
        explorer: Explorer = self.value(self.arguments[0])
        sliders = list(explorer.sliders.values())
        counts = [len(slider.values) for slider in sliders]
        if prod(counts) > MAX_FRAMES:
            raise self.error(f"{prod(counts)} frames are too many: the limit is {MAX_FRAMES}")
        folder, address = self.new_folder()
        sentences = {}
        for positions in product(*map(range, counts)):
            name = "-".join(map(str, positions))
            picture, sentences[name] = explorer.frame(positions)
            picture.save(folder / f"{name}.webp", quality=82, method=1)
        first = "-".join(str(slider.position) for slider in sliders)
        figure = block(
            "figure",
            line("p", "Explore", css="panel-title"),
            raw(
                f'<div class="sliders">{"".join(map(self._control, sliders))}</div>'
                '<div class="frame">'
                f'<img class="plot" src="{address}/{first}.webp" width="{picture.width}" '
                f'height="{picture.height}" alt="{escape(explorer.description)}">'
            ),
            template("waiting.html"),
            raw("</div>"),
            line("p", sentences[first], css="result", role="status"),
            block("figcaption", *self.body()),
            css="panel explorer",
            data_call=self.arguments[0],
            data_frames=address,
            data_sentences=json.dumps(sentences, ensure_ascii=False),
        )
        return [figure]

    def _control(self, slider: Slider) -> str:
        name = f"slider-{self.env.new_serialno('slider')}"
        readout = escape(slider.readouts[slider.position])
        return (
            f'<div class="slider"><label for="{name}">{escape(slider.label)}</label>'
            f'<span class="readout" aria-hidden="true">{readout}</span>'
            f'<input id="{name}" type="range" min="0" max="{len(slider.values) - 1}" '
            f'value="{slider.position}" aria-valuetext="{readout}" autocomplete="off" '
            f'data-readouts="{escape(json.dumps(slider.readouts))}"></div>'
        )


def setup(app: Sphinx) -> None:
    app.add_directive("chart", Chart)
    app.add_directive("explorer", Frames)
