"""Reading and writing the course's own files."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from autograder.errors import CourseError


class NotebookNode(dict[str, Any]):
    """A notebook or a part of one, read by attribute. nbformat's own takes a second to import."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def write_whole(path: Path, content: str | bytes) -> None:
    """A kill at any moment leaves the old file or the new one, never half of either."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
    if path.exists() and not os.access(path, os.W_OK):
        path.chmod(0o600)  # nbgrader leaves its files read-only, and Windows will not replace one
    draft.replace(path)


def write_json(path: Path, data: object) -> None:
    """Write indented JSON, whole or not at all."""
    write_whole(path, json.dumps(data, indent=1) + "\n")


def read_json(path: Path) -> Any:
    """Read JSON, with its objects as NotebookNodes. Raises CourseError if it is damaged."""
    try:
        return json.loads(path.read_bytes(), object_hook=NotebookNode)
    except ValueError as error:
        raise CourseError(f"{path} is damaged: it is not valid JSON ({error}).") from error


def code_digest(*folders: Path) -> str:
    """Changes when an upgrade changes the code or templates in these folders."""
    files = (path for folder in folders for path in sorted(folder.rglob("*.*")))
    return digest([path.read_text("utf-8") for path in files if path.suffix in (".py", ".html")])


def digest(*parts: object) -> str:
    """A short hash of any values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]
