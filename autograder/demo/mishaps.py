"""What happens to notebooks on their way in. Each mishap gives the files that get uploaded."""

import copy
import io
import zipfile
from collections.abc import Callable

from autograder.demo.classroom import Notebook, saved

Files = dict[str, bytes]
Mishap = Callable[[str, Notebook], Files]


def tidy(name: str, notebook: Notebook) -> Files:
    return {f"{name}.ipynb": saved(notebook)}


def renamed(name: str, notebook: Notebook) -> Files:
    return {"my homework (1).ipynb.json": saved(notebook)}


def byte_order_mark(name: str, notebook: Notebook) -> Files:
    return {f"{name}.ipynb": saved(notebook, "utf-8-sig")}


def cut_off(name: str, notebook: Notebook) -> Files:
    whole = saved(notebook)
    return {f"{name}.ipynb": whole[: len(whole) // 2]}


def printed_as_pdf(name: str, notebook: Notebook) -> Files:
    return {f"{name}.pdf": b"%PDF-1.4\n%%EOF\n"}


def not_handed_in(name: str, notebook: Notebook) -> Files:
    return {}


def zipped_with_litter(name: str, notebook: Notebook) -> Files:
    files = {
        f"work/{name}.ipynb": saved(notebook),
        f"work/.ipynb_checkpoints/{name}-checkpoint.ipynb": saved(_earlier(notebook)),
        f"__MACOSX/work/._{name}.ipynb": b"\0\5\26\7",
    }
    return {"work.zip": zipped(files)}


def corrected(name: str, notebook: Notebook) -> Files:
    return {f"{name}.ipynb": saved(_earlier(notebook)), f"{name}-1.ipynb": saved(notebook)}


def metadata_lost(name: str, notebook: Notebook) -> Files:
    cells = [cell | {"metadata": {}, "id": f"c{n}"} for n, cell in enumerate(notebook["cells"])]
    return tidy(name, notebook | {"cells": cells, "metadata": {}})


def cells_duplicated(name: str, notebook: Notebook) -> Files:
    cells = [twin for cell in notebook["cells"] for twin in [cell] * (1 + _is_marked(cell))]
    return tidy(name, notebook | {"cells": cells})


def tests_deleted(name: str, notebook: Notebook) -> Files:
    cells = [cell for cell in notebook["cells"] if not cell["id"].startswith("test_")]
    return tidy(name, notebook | {"cells": cells})


def stray_cell(source: str, kind: str = "code") -> Mishap:
    def mishap(name: str, notebook: Notebook) -> Files:
        cell = {"cell_type": kind, "id": "stray", "metadata": {}, "source": source}
        extras: Notebook = {"outputs": [], "execution_count": None} if kind == "code" else {}
        cells = [*notebook["cells"][:3], cell | extras, *notebook["cells"][3:]]
        return tidy(name, notebook | {"cells": cells})

    return mishap


MISHAPS: list[Mishap] = [
    renamed,
    byte_order_mark,
    cut_off,
    printed_as_pdf,
    not_handed_in,
    zipped_with_litter,
    corrected,
    metadata_lost,
    cells_duplicated,
    tests_deleted,
    stray_cell("exit()"),
    stray_cell('name = input("Your name: ")'),
    stray_cell('clinics = pd.read_csv("C:/Users/me/Desktop/clinics.csv")'),
    stray_cell("import os\nos._exit(1)"),
    stray_cell('<script>alert("This stays text.")</script>', "markdown"),
]


def zipped(files: Files) -> bytes:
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
