"""Running a notebook in a real kernel of some other Python, as a learner's."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import nbformat
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient
from nbformat import NotebookNode

from depdata.paths import BOOK_URL
from tests.support.hand_ins import ROOM


def python_without_the_course(folder: Path) -> Path:
    """A new environment that borrows this one's libraries, but cannot import the checkout."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    paths = sysconfig.get_paths("venv", {"base": str(folder), "platbase": str(folder)})
    Path(paths["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return Path(paths["scripts"], Path(sys.executable).name)


def run_in(python: Path, notebook: NotebookNode, folder: Path, **variables: str) -> NotebookNode:
    """Run every cell, and raise at the first that fails."""
    manager = AsyncKernelManager()
    assert manager.kernel_spec
    manager.kernel_spec.argv[0] = str(python)
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    client = NotebookClient(notebook, km=manager, timeout=600, store_widget_state=False)
    return client.execute(cwd=str(folder), env=environment | variables, cleanup_kc=True)


def printed_by(notebook: NotebookNode, stream: str = "stdout") -> str:
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "".join(output.text for output in outputs if output.get("name") == stream)


def solved(activity: str, book: str = BOOK_URL) -> NotebookNode:
    """An activity as it downloads from the book at that address, with every answer filled in."""
    text = json.dumps(ROOM.notebook(activity, ROOM.right_answers(activity)))
    return nbformat.reads(text.replace(BOOK_URL, book), 4)


def up_to_first_check(book: str) -> NotebookNode:
    notebook = solved("activity_5_1", book)
    last = next(at for at, cell in enumerate(notebook.cells) if cell.id.startswith("test_"))
    del notebook.cells[last + 1 :]
    return notebook
