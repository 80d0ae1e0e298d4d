"""{notebook}`text <source.md>` links to an .ipynb that the build makes from a MyST source."""

from pathlib import Path

import jupytext
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import ReferenceRole
from sphinx.util.osutil import relative_uri

from .markup import line


class Notebook(ReferenceRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        source = Path(self.env.relfn2path(self.target)[1])
        name = f"_downloads/{source.stem}.ipynb"
        notebook = jupytext.read(source, fmt="md:myst")
        notebook.metadata.pop("jupytext", None)  # the reader's copy is an ordinary notebook
        made = Path(self.env.app.outdir, name)
        made.parent.mkdir(parents=True, exist_ok=True)
        jupytext.write(notebook, made)
        href = relative_uri(self.env.docname, name)
        return [line("a", self.title, css="reference download", href=href, download=made.name)], []


def setup(app: Sphinx) -> None:
    app.add_role("notebook", Notebook())
