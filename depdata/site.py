"""Build the book into a folder."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from depdata.paths import ACTIVITIES, BOOK_URL, DATA, ROOT

# What the site was built from, and which files of its folder are ours to replace.
RECORD = ".depdata-book.json"
JUPYTER_BOOK = "from jupyter_book.cli.main import main; main()"


class CommandError(Exception):
    """Something that the user can put right. Its message is all that they need to see."""


def is_current(folder: Path) -> bool:
    """Whether the folder holds the book as its sources now stand."""
    record = _record(folder)
    unchanged = record.get("sources") == _fingerprint()
    return unchanged and all((folder / name).is_file() for name in record["files"])


def build_book(
    folder: Path, url: str | None = None, strict: bool = True, repository: str | None = None
) -> None:
    """Write the site into `folder`. If `strict`, a warning stops it and leaves the folder alone.

    `url` is where the site will be published: the notebooks that it offers then link there.
    `repository` is the OWNER/NAME on GitHub from which Colab opens them.
    """
    url = url and web_address(url)
    repository = repository or pages_repository(url or "")
    if repository and not (url and re.fullmatch(r"[\w.-]+/[\w.-]+", repository)):
        raise CommandError("Give the repository as OWNER/NAME, and the book's address with --url.")
    folder.mkdir(parents=True, exist_ok=True)
    built_before = (folder / RECORD).exists() or (folder / ".buildinfo").exists()
    if not built_before and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise CommandError(f"{folder} already holds other files. Name a new or empty folder.")
    print("Building the book. This takes a minute or two.", flush=True)
    sources = _fingerprint()
    with TemporaryDirectory(prefix="depdata-") as scratch:
        site = _run_jupyter_book(Path(scratch), strict, repository)
        if url:
            for notebook in site.rglob("*.ipynb"):
                notebook.write_bytes(linked_to(url, notebook.read_bytes()))
        earlier = {folder / name for name in _record(folder).get("files", [])}
        for path in earlier.intersection(folder.rglob("*")):
            path.unlink()
        # Claim the folder first, so that a copy that is interrupted can be made again.
        files = [path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file()]
        (folder / RECORD).write_text(json.dumps({"files": files}))
        shutil.copytree(site, folder, dirs_exist_ok=True)
        (folder / RECORD).write_text(json.dumps({"sources": sources, "files": files}))


def linked_to(url: str, notebook: bytes) -> bytes:
    """The notebook, with its links leading to the book at `url`."""
    return notebook.replace(BOOK_URL.encode(), web_address(url).encode())


def web_address(url: str) -> str:
    """The book's address with one closing slash, safe inside JSON, Python and Markdown."""
    if not re.fullmatch(r"https?://[^/?#\s]+[^?#]*", url.strip(), re.IGNORECASE):
        raise CommandError(
            f"{url} is not a site's address. Give one like https://example.org/book/"
        )
    return quote(url.strip().removesuffix("index.html").rstrip("/"), safe=":/%@~+") + "/"


def pages_repository(url: str) -> str | None:
    """The OWNER/NAME of the repository behind an address on github.io."""
    pages = re.match(r"https?://(([\w-]+)\.github\.io)/([\w.-]*)", url, re.IGNORECASE)
    return f"{pages[2]}/{pages[3] or pages[1]}" if pages else None


def _run_jupyter_book(scratch: Path, strict: bool, repository: str | None) -> Path:
    # The build reads pages on every core, so more threads would only get in each other's way.
    threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    run = subprocess.run(
        [sys.executable, "-c", JUPYTER_BOOK, "build", ROOT, "--quiet", "--path-output", scratch],
        cwd=scratch,
        env=os.environ | threads | {"PYTHONUTF8": "1", "DEPDATA_REPOSITORY": repository or ""},
        capture_output=True,
        encoding="utf-8",
    )
    site = scratch / "_build" / "html"
    if run.returncode:
        # Jupyter Book ends with a traceback of its own that only says to look above.
        warnings, _, _ = run.stderr.rpartition("Traceback (most recent call last):")
        print(warnings.strip() or run.stderr, file=sys.stderr)
        if strict or not (site / "index.html").exists():
            raise CommandError("The book was not built, for the reasons above.")
        print("The book was built with the warnings above.", file=sys.stderr)
    return site


def _record(folder: Path) -> dict:
    try:
        return json.loads((folder / RECORD).read_text())
    except (FileNotFoundError, ValueError):
        return {}


def _fingerprint() -> str:
    paths = {ROOT / "_config.yml", ROOT / "_toc.yml", *Path(__file__).parent.rglob("*.py")}
    for folder in (ROOT / "book", ACTIVITIES, DATA):
        paths.update(path for path in folder.rglob("*.*") if path.suffix != ".pyc")
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, paths)):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()
