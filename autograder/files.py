"""Writing a file so that a kill at any moment leaves the old one or the new one, whole."""

from pathlib import Path


def write_whole(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
    draft.replace(path)
