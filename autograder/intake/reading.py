"""Reading all that one student handed in: attempts by activity, and files that are no use."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from autograder.intake import notebooks
from autograder.intake.attempts import Attempt, own_name
from autograder.intake.platforms import Upload
from autograder.intake.recognise import Recogniser
from autograder.intake.records import Unreadable
from autograder.intake.text import decode, named_in
from autograder.intake.tree import Item, read_all

MAY_BE_WORK = re.compile(r"\.(ipynb|zip)\W*$", re.I)
# JSON, or a script that has a function, in any of the encodings that decode() knows.
MAY_BE_TEXT = re.compile(rb"\A[\s\0\xef\xbb\xbf\xfe\xff]*\{|d\0?e\0?f\0? ")


class Reject(NamedTuple):
    upload: Upload
    file: str
    activity: str | None
    cause: str
    serious: bool  # False for what is only out of place, such as a PDF beside the notebook.


@dataclass
class Reading:
    attempts: dict[str, list[Attempt]] = field(default_factory=lambda: defaultdict(list))
    rejects: list[Reject] = field(default_factory=list)


@dataclass(frozen=True)
class Reader:
    activities: Collection[str]
    recogniser: Recogniser
    scratch: Path

    def read(self, uploads: list[Upload]) -> Reading:
        reading = Reading()
        for upload in uploads:
            if not upload.receipt:
                for item, content in read_all(upload.item):
                    self._read_file(reading, upload, item, content)
        return reading

    def _read_file(
        self, reading: Reading, upload: Upload, item: Item, content: bytes | Unreadable
    ) -> None:
        text, serious = "", True
        try:
            if isinstance(content, Unreadable):
                raise content
            text = decode(content) if MAY_BE_TEXT.search(content, endpos=2**20) else ""
            is_script = not notebooks.looks_like_notebook(text)
            if not is_script:
                cells = notebooks.read_notebook(text)
            elif self.recogniser.mentioned(text) and notebooks.looks_like_script(text):
                cells = notebooks.read_script(text)
            else:
                serious = bool(MAY_BE_WORK.search(item.name))
                raise Unreadable("It is not a notebook." if content.strip() else "It is empty.")
            if not (matches := self.recogniser.activities(cells)):
                serious = any(cell.source.strip() for cell in cells)
                raise Unreadable("It is a notebook, but it holds none of this course's tasks.")
        except Unreadable as error:
            own = item.path if not upload.platform else own_name(upload, item.path)
            guesses = self.recogniser.mentioned(text) or named_in(own, self.activities)
            activity = guesses[0] if guesses else None
            reading.rejects.append(Reject(upload, item.path, activity, str(error), serious))
            return
        clean = notebooks.clean_copy(cells)
        path = self.scratch / f"{hashlib.sha256(clean).hexdigest()[:32]}.ipynb"
        path.write_bytes(clean)
        for activity, match in matches.items():
            attempt = Attempt(upload, item.path, item.modified, match, is_script, path)
            reading.attempts[activity].append(attempt)
