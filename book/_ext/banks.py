"""Every question of the book, as banks for Canvas (QTI 1.2) and Moodle (its own XML).

They are read from the built pages, so they hold the numbers that the reader sees.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZipFile

from bs4 import BeautifulSoup, Tag
from docutils import nodes
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from sphinx.application import Sphinx
from sphinx.util import logging

from .built import BuiltPage, built_pages, latex_of
from .markup import TEMPLATES, Directive, download_link, line

FILES = {"Canvas": "_downloads/questions-canvas.zip", "Moodle": "_downloads/questions-moodle.xml"}
PROBLEMS = 10  # of each number exercise

logger = logging.getLogger(__name__)


@dataclass
class Option:
    """One choice or, for a number, the answer or a slip."""

    text: str
    feedback: str
    is_right: bool


@dataclass
class BankQuestion:
    """Multiple choice or, with a tolerance, a number. Text is HTML."""

    id: str
    title: str
    text: str
    options: list[Option]
    tolerance: float = 0
    solution: str = ""


@dataclass
class Bank:
    """Questions that a platform imports under one title."""

    id: str
    title: str
    questions: list[BankQuestion] = field(default_factory=list)


class BankLinks(Directive):
    """The links that download the banks."""

    def run(self) -> list[nodes.Node]:
        links = [
            download_link(self.env.docname, path, f"Download for {platform}")
            for platform, path in FILES.items()
        ]
        return [line("p", *links, css="downloads banks")]


def _banks(page: BuiltPage) -> Iterator[Bank]:
    """One bank for the page's questions, and one for each exercise, to draw from at random."""
    name = "dependent_data_" + re.sub(r"\W", "_", page.name.removeprefix("book/"))
    title = page.chapter or page.title
    short = title.partition(":")[0]
    if page.article.select(".question img"):
        logger.warning("A question bank cannot carry a picture.", location=page.name)
    if questions := page.article.select(".question"):
        yield Bank(
            name,
            title,
            [
                _multiple_choice(f"{name}_{number}", f"{short}, question {number:02}", question)
                for number, question in enumerate(questions, 1)
            ],
        )
    for number, exercise in enumerate(page.article.select(".exercise"), 1):
        heading = exercise.find_all_previous(["h1", "h2"])[0].text.removesuffix("#")
        bank = Bank(f"{name}_{number}", f"{short}, numbers: {heading}")
        for at, problem in enumerate(json.loads(str(exercise["data-problems"]))[:PROBLEMS], 1):
            bank.questions.append(_number(f"{bank.id}_{at}", f"{heading}, {at:02}", problem))
        yield bank


def _multiple_choice(name: str, title: str, question: Tag) -> BankQuestion:
    def html(part: Tag, selector: str) -> str:
        return part.select(selector)[0].decode_contents()

    options = [
        Option(html(choice, "label > span"), html(choice, ".why"), choice["data-right"] == "true")
        for choice in question.select(".choice")
    ]
    return BankQuestion(name, title, html(question, ".stem"), options)


def _number(name: str, title: str, problem: dict) -> BankQuestion:
    form = "a proportion" if problem["isProportion"] else "a number with no unit"
    text = f"{problem['question']}<p>Give {form}, {problem['precision']}.</p>"
    options = [Option(str(problem["answer"]), "Right.", True)]
    options += [Option(str(value), hint, False) for value, hint in problem["slips"]]
    return BankQuestion(name, title, text, options, problem["tolerance"], problem["solution"])


def _portable(html: str, for_canvas: bool = False) -> str:
    """The HTML without what works only in the book: its links, classes and colours in maths."""
    soup = BeautifulSoup(html, "html.parser")
    for maths in soup.select(".math"):
        latex = latex_of(maths)
        delimited = rf"\[{latex}\]" if maths.name == "div" else rf"\({latex}\)"
        # The form that Canvas's own equation editor saves. Moodle reads \( \) and \[ \].
        picture = {
            "class": "equation_image",
            "src": "/equation_images/" + quote(quote(latex, safe=""), safe=""),
            "alt": f"LaTeX: {latex}",
            "data-equation-content": latex,
        }
        maths.clear()
        maths.append(soup.new_tag("img", attrs=picture) if for_canvas else delimited)
    for wrapper in soup.select("a, span"):
        wrapper.unwrap()
    for element in soup.select(":not(img)"):
        element.attrs = {}
    return soup.decode().strip()


def _write_banks(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    banks = [bank for page in built_pages(app) for bank in _banks(page)]
    templates = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["portable"] = _portable
    canvas, moodle = (Path(app.outdir, path) for path in FILES.values())
    moodle.parent.mkdir(exist_ok=True)
    moodle.write_text(templates.get_template("moodle.xml").render(banks=banks), "utf-8")
    with ZipFile(canvas, "w", ZIP_DEFLATED) as package:
        package.writestr(
            "imsmanifest.xml", templates.get_template("qti_manifest.xml").render(banks=banks)
        )
        for bank in banks:
            package.writestr(f"{bank.id}.xml", templates.get_template("qti.xml").render(bank=bank))


def setup(app: Sphinx) -> None:
    app.add_directive("question-banks", BankLinks)
    app.connect("build-finished", _write_banks)
