"""A folder or a zip as one kind of tree, without its litter. Nothing is ever unpacked to disk."""

import io
import os
import re
import stat
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from autograder.errors import CourseError
from autograder.intake.records import Unreadable

MB = 2**20
MAX_ENTRIES = 200_000  # In the whole download.
MAX_FOLDER_DEPTH = 32
MAX_NAME = 512
MAX_FILE_BYTES = 100 * MB
MAX_HAND_IN_BYTES = 500 * MB  # One upload or one student's folder, with its zips unpacked.
MAX_HAND_IN_FILES = 2_000
MAX_ZIP_DEPTH = 3  # Zips within zips, below the download itself.

LITTER = re.compile(
    r"\.[_~].*|~\$.*|.*Zone\.Identifier|Icon\r|Thumbs\.db|desktop\.ini"
    r"|\.(?!.*(ipynb$|_assignsubmission_)).*"  # In Moodle, "." stands in for a missing first name.
    r"|_*ipynb_checkpoints|__MACOSX|__pycache__|site-packages|node_modules",
    re.I | re.S,
)
LINK = "It is a link or a special file, and those are never followed."
TOO_DEEP = f"It lies more than {MAX_FOLDER_DEPTH} folders deep, or its name is far too long."


@dataclass(slots=True)
class Item:
    """A file, or a folder if it has a list of children."""

    path: str
    children: list[Item] | None = None
    size: int = 0
    modified: float = 0
    open: Callable[[], IO[Any]] | None = None
    on_disk: Path | None = None
    refusal: str = ""  # Why it is never opened.

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_container(self) -> bool:
        """Whether it is a folder or a zip that may be opened."""
        return not self.refusal and (self.children is not None or self.name[-4:].lower() == ".zip")

    def read(self) -> bytes:
        """A file's content. Raises `Unreadable` if it is refused, too large or damaged."""
        if self.open is None:
            raise Unreadable(self.refusal)
        if self.size > MAX_FILE_BYTES:
            raise Unreadable(f"It is larger than the limit of {MAX_FILE_BYTES // MB} MB a file.")
        try:
            with self.open() as file:
                return file.read(self.size + 1)  # A zip may lie about a size.
        except Exception as error:  # A damaged zip raises many kinds, and none may stop the batch.
            raise Unreadable(f"It is damaged or cannot be opened ({error}).") from error

    def inside(self) -> list[Item]:
        """The children of a folder or a zip."""
        if self.children is not None:
            return self.children
        return _list_zip(self.on_disk or io.BytesIO(self.read()), f"{self.path}/")


def open_tree(path: Path) -> list[Item]:
    """What lies at the top of a folder or a zip."""
    try:
        if path.is_dir():
            return _list_folder(path, "", iter(range(MAX_ENTRIES)))
        if path.is_file():
            return _list_zip(path, "")
    except (OSError, Unreadable) as error:
        raise CourseError(
            f"Cannot read {path}. {error} Give the platform's zip, or a folder that holds one "
            "folder for each student."
        ) from error
    raise CourseError(f"There is no zip or folder at {path}.")


def read_all(top: Item) -> Iterator[tuple[Item, bytes | Unreadable]]:
    """Each file of one hand-in, those in its zips too, with its content or why it has none."""
    files = size = 0
    waiting = [(top, 0)]
    while waiting:
        item, depth = waiting.pop()
        if item.children is not None:
            waiting += [(child, depth) for child in reversed(item.children)]
            continue
        files += 1
        size += item.size if item.size <= MAX_FILE_BYTES else 0
        if files > MAX_HAND_IN_FILES or size > MAX_HAND_IN_BYTES:
            limit = f"{MAX_HAND_IN_FILES:,} files or {MAX_HAND_IN_BYTES // MB} MB"
            yield top, Unreadable(f"It holds more than the limit of {limit}. The rest is unread.")
            return
        try:
            data = item.read()
            is_zip = data.startswith(b"PK\3\4") and not re.search(r"\.(...x|od.)$", item.name)
            if not is_zip:
                yield item, data
            elif depth == MAX_ZIP_DEPTH:
                raise Unreadable(f"It is a zip nested deeper than the limit of {MAX_ZIP_DEPTH}.")
            else:
                children = _list_zip(io.BytesIO(data), f"{item.path}/")
                waiting.append((Item(item.path, children), depth + 1))
        except Unreadable as error:
            yield item, error


def _notebooks_first(item: Item) -> tuple[bool, bool, str]:
    """Read in this order, a heap of other files cannot push the work past a limit."""
    return not item.name.endswith(".ipynb"), item.children is not None, item.path


def _name(raw: bytes) -> str:
    """Names are meant to be code page 437 unless a zip says otherwise, but most are UTF-8."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("cp437")


def _entry_name(entry: zipfile.ZipInfo) -> str:
    """A zip made in another code page may give the name again, in its Unicode Path field."""
    has_that_field = entry.filename != zipfile.ZipInfo(entry.orig_filename).filename
    if has_that_field or entry.flag_bits & 0x800:
        return entry.filename
    return _name(entry.orig_filename.encode("cp437"))


def _list_folder(folder: Path, parent: str, allowance: Iterator[int]) -> list[Item]:
    items = []
    for path in folder.iterdir():
        name = unicodedata.normalize("NFC", _name(os.fsencode(path.name)))
        if LITTER.fullmatch(name):
            continue
        if next(allowance, None) is None:
            raise Unreadable(f"It holds more than the limit of {MAX_ENTRIES:,} files.")
        item = Item(parent + name)
        try:
            status = path.lstat()
            if stat.S_ISREG(status.st_mode):
                item.size, item.modified = status.st_size, status.st_mtime
                item.open, item.on_disk = partial(path.open, "rb"), path
            elif not stat.S_ISDIR(status.st_mode):
                item.refusal = LINK
            elif parent.count("/") >= MAX_FOLDER_DEPTH:
                item.refusal = TOO_DEEP
            else:
                item.children = _list_folder(path, f"{item.path}/", allowance)
        except OSError as error:
            item.refusal = f"It cannot be opened ({error.strerror})."
        items.append(item)
    return sorted(items, key=_notebooks_first)


def _list_zip(file: Path | io.BytesIO, parent: str) -> list[Item]:
    try:
        archive = zipfile.ZipFile(file)  # Closes itself when the last of its items is dropped.
    except Exception as error:
        raise Unreadable(f"It is not a zip, or it is damaged or cut off ({error}).") from error
    if len(archive.filelist) > MAX_ENTRIES:
        raise Unreadable(f"It holds more than the limit of {MAX_ENTRIES:,} files.")
    folders: dict[str, list[Item]] = {parent: []}
    for entry in archive.filelist:
        name = unicodedata.normalize("NFC", _entry_name(entry)).replace("\\", "/")
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if ".." in parts or re.match(r"/.|[A-Za-z]:/", name):
            refusal = "Its path leads outside the zip, so it was not read."
            folders[parent].append(Item(parent + "\\".join(parts), refusal=refusal))
            continue
        above = parent
        for depth, part in enumerate(parts, 1):
            if LITTER.fullmatch(part):
                break
            path = above + part
            if depth > MAX_FOLDER_DEPTH or len(part) > MAX_NAME:
                folders[above].append(Item(above + part[:MAX_NAME], refusal=TOO_DEEP))
                break
            if depth == len(parts) and not name.endswith("/"):
                folders[above].append(_zip_item(archive, entry, path))
            elif f"{path}/" not in folders:
                folders[above].append(Item(path, folders.setdefault(f"{path}/", [])))
            above = f"{path}/"
    for children in folders.values():
        children.sort(key=_notebooks_first)
    return folders[parent]


def _zip_item(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, path: str) -> Item:
    if stat.S_ISLNK(entry.external_attr >> 16):
        return Item(path, refusal=LINK)
    if entry.flag_bits & 1:
        return Item(path, refusal="It is protected by a password.")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile cannot stop the other methods at a limit of size.
        return Item(path, refusal="It is packed by an unusual method. Zip it again as usual.")
    modified = float("".join(f"{part:02}" for part in entry.date_time))
    return Item(path, size=entry.file_size, modified=modified, open=partial(archive.open, entry))
