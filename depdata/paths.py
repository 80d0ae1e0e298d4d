"""Where the course's files are, in a checkout and in an installed package alike."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_INSTALLED = _PACKAGE / "_course"

ROOT = _INSTALLED if _INSTALLED.is_dir() else _PACKAGE.parent
ACTIVITIES = ROOT / "activities"
DATA = ROOT / "data"

# Where `depdata start` serves the book unless told otherwise, and so where the notebooks link to.
BOOK_PORT = 8750
BOOK_URL = f"http://localhost:{BOOK_PORT}/"
