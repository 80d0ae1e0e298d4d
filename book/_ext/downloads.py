"""What a reader can take away: activities, chapters and other notebooks, and the learner's wheel.

{activity} offers a graded activity. {notebook}`text <source.md>` offers a notebook made from MyST
text. {wheel} links to the wheel. Each chapter's opener is followed by the chapter as a notebook.
"""

import os
import shutil
from pathlib import Path

import jupytext
import nbformat
from docutils import nodes
from docutils.parsers.rst import directives
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import ReferenceRole, SphinxRole

from depdata.paths import ACTIVITIES, BOOK_URL
from depdata.wheel import WHEEL, install_code, write_wheel

from .chapter_notebook import chapter_notebook
from .markup import Block, Directive, block, download_link, line

# Colab opens only notebooks that are on GitHub. pages.yml pushes the published ones to this branch.
COLAB = "https://colab.research.google.com/github/{repository}/blob/notebooks/{name}"


class ActivityPanel(Directive):
    """An activity's description, with links to its notebook and data."""

    required_arguments = 1
    option_spec = {"data": directives.unchanged}

    def run(self) -> list[nodes.Node]:
        number = self.arguments[0]
        name = f"activity_{number.replace('.', '_')}.ipynb"
        shutil.copyfile(ACTIVITIES / name, _download_path(self.env, name))
        offers = notebook_links(self.env.docname, name, "Download the notebook")
        offers += map(self._data, self.required("data").split())
        how = (
            "The notebook sets itself up, data included. "
            "See [where to run it](#running-the-activities)."
        )
        panel = block(
            "div",
            line("p", f"Activity {number}", css="panel-title"),
            *self.body(),
            line("p", *self.inline(how)),
            line("p", *offers, css="downloads"),
            css="panel activity",
        )
        panel["ids"] = [nodes.make_id(f"Activity {number}")]
        return [panel]

    def _data(self, name: str) -> nodes.Node:
        target = f"/data/{name}"
        link = addnodes.download_reference("", name, reftarget=target, refdoc=self.env.docname)
        self.set_source_info(link)
        return link


class NotebookLink(ReferenceRole):
    """A link to a notebook that is made from MyST text and installs `depdata` itself."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        source = Path(self.env.relfn2path(self.target)[1])
        name = f"{source.stem}.ipynb"
        notebook = jupytext.read(source, fmt="md:myst")
        notebook.metadata.pop("jupytext", None)  # the reader's copy is an ordinary notebook
        first_code = next(at for at, cell in enumerate(notebook.cells) if cell.cell_type == "code")
        folded = {"jupyter": {"source_hidden": True}}
        install = nbformat.v4.new_code_cell(install_code(BOOK_URL), metadata=folded)
        notebook.cells.insert(first_code, install)
        for cell in notebook.cells:
            cell.source = cell.source.replace("](book/", f"]({BOOK_URL}book/")
        jupytext.write(notebook, _download_path(self.env, name))
        download, *colab = notebook_links(self.env.docname, name, self.title)
        return [download, *([nodes.Text(" ("), *colab, nodes.Text(")")] if colab else [])], []


class WheelLink(SphinxRole):
    """A link to the learner's wheel."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        return [download_link(self.env.docname, WHEEL, self.text)], []


def _download_path(env: BuildEnvironment, name: str) -> Path:
    folder = Path(env.app.outdir, "_downloads")
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def notebook_links(page: str, name: str, label: str) -> list[nodes.Node]:
    """Download and, on a site that is published from GitHub, Open in Colab."""
    offers: list[nodes.Node] = [
        download_link(page, f"_downloads/{name}", label, data_book=BOOK_URL)
    ]
    if repository := os.environ.get("DEPDATA_REPOSITORY"):
        colab = COLAB.format(repository=repository, name=name)
        offers.append(line("a", "Open in Colab", css="reference external", href=colab))
    return offers


def _chapter_file(index: str) -> str:
    return f"chapter_{Path(index).parent.name.replace('-', '_')}.ipynb"


def _offer_chapter(app: Sphinx, document: nodes.document) -> None:
    opener = document.next_node(lambda n: isinstance(n, Block) and "opener" in n["classes"])
    if opener and app.env.docname.endswith("/index"):
        offers = notebook_links(
            app.env.docname, _chapter_file(app.env.docname), "Download as one notebook"
        )
        opener.parent.insert(opener.parent.index(opener) + 1, line("p", *offers, css="downloads"))


def _write_files(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    write_wheel(Path(app.outdir))
    for index, pages in app.env.toctree_includes.items():
        if index.endswith("/index"):
            notebook = chapter_notebook(app, [index, *pages])
            nbformat.write(notebook, _download_path(app.env, _chapter_file(index)))


def setup(app: Sphinx) -> None:
    app.add_directive("activity", ActivityPanel)
    app.add_role("notebook", NotebookLink())
    app.add_role("wheel", WheelLink())
    app.connect("doctree-read", _offer_chapter)
    app.connect("build-finished", _write_files)
