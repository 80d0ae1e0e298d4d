"""What happens to notebooks on their way in."""

import copy
import io
import zipfile

from autograder.demo.classroom import Notebook, saved

Files = dict[str, bytes]
STRAY_CELLS = {
    "exit": ("code", "exit()"),
    "input": ("code", 'name = input("Your name: ")'),
    "own_path": ("code", 'clinics = pd.read_csv("C:/Users/me/Desktop/clinics.csv")'),
    "crash": ("code", "import os\nos._exit(1)"),
    "script": ("markdown", '<script>alert("This stays text.")</script>'),
}


def mishaps(name: str, notebook: Notebook) -> dict[str, Files]:
    """For each mishap, the files that get uploaded in place of this notebook."""
    file, whole, earlier = f"{name}.ipynb", saved(notebook), saved(_earlier(notebook))
    litter = {
        f"work/.ipynb_checkpoints/{name}-checkpoint.ipynb": earlier,
        f"__MACOSX/work/._{file}": b"\0\5\26\7",
    }
    uploads = {
        "renamed": {"my homework (1).ipynb.json": whole},
        "byte_order_mark": {file: saved(notebook, "utf-8-sig")},
        "cut_off": {file: whole[: len(whole) // 2]},
        "printed_as_pdf": {f"{name}.pdf": b"%PDF-1.4\n%%EOF\n"},
        "not_handed_in": {},
        "zipped_with_litter": {"work.zip": zipped({f"work/{file}": whole} | litter)},
        "corrected": {file: earlier, f"{name}-1.ipynb": whole},
    }
    cells = notebook["cells"]
    edits = {
        "metadata_lost": [cell | {"metadata": {}, "id": f"c{n}"} for n, cell in enumerate(cells)],
        "cells_duplicated": [twin for cell in cells for twin in [cell] * (1 + _is_marked(cell))],
        "tests_deleted": [cell for cell in cells if not cell["id"].startswith("test_")],
    }
    for mishap, (kind, source) in STRAY_CELLS.items():
        stray = {"cell_type": kind, "id": "stray", "metadata": {}, "source": source}
        edits[mishap] = [*cells[:3], stray, *cells[3:]]
    return uploads | {each: {file: saved(notebook | {"cells": edits[each]})} for each in edits}


def zipped(files: Files) -> bytes:
    """A zip of these files."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def _is_marked(cell: Notebook) -> bool:
    return "nbgrader" in cell["metadata"]


def _earlier(notebook: Notebook) -> Notebook:
    """The same notebook, before its answers worked."""
    notebook = copy.deepcopy(notebook)
    for cell in filter(_is_marked, notebook["cells"]):
        cell["source"] = cell["source"].replace("    return ", "    return 0 * ")
    return notebook
