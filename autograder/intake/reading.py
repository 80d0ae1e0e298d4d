"""Reading all that one student handed in: notebooks by activity, and files that are no use."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from autograder.course.labels import named_in
from autograder.intake import cells
from autograder.intake.layout import HandIn
from autograder.intake.ranking import Candidate
from autograder.intake.recognise import Recogniser
from autograder.intake.records import Attempt, Intake, Problem, Unreadable
from autograder.intake.tree import Item, read_all
from depdata.spreadsheets import decode

MAY_BE_WORK = re.compile(r"\.(ipynb|zip)\W*$", re.I)
# JSON, or a script that has a function, in any of the encodings that decode() knows.
MAY_BE_TEXT = re.compile(rb"\A[\s\0\xef\xbb\xbf\xfe\xff]*\{|d\0?e\0?f\0? ")


class Reject(NamedTuple):
    """A file that is no work. It is reported only if it may have cost marks."""

    problem: Problem
    order: float  # As in `Upload.order`.
    is_serious: bool  # False for what is only out of place, such as a PDF beside the notebook.


class Reading:
    """One student's part of a download. Clean copies of their notebooks go into `intake`."""

    def __init__(
        self, student: str, hand_ins: list[HandIn], recogniser: Recogniser, intake: Intake
    ) -> None:
        self._student, self._hand_ins = student, hand_ins
        self._recogniser, self._intake = recogniser, intake
        self.candidates: dict[str, list[Candidate]] = defaultdict(list)
        self._rejects: list[Reject] = []
        for hand_in in hand_ins:
            for item, content in read_all(hand_in.item) if hand_in.upload.is_work else ():
                self._read(hand_in, item, content)

    def problems(self, taken: dict[str, float]) -> Iterator[Problem]:
        """What may have cost marks. `taken` has the order of the upload taken for each activity."""
        lost = [
            problem
            for problem, order, is_serious in self._rejects
            if order >= taken.get(problem.activity or "", order)
            and (is_serious or problem.activity and problem.activity not in taken)
        ]
        yield from lost
        if not taken and not lost:
            files = ", ".join(each.problem.file.rpartition("/")[2] for each in self._rejects[:5])
            cause = f"No notebook of this course was handed in{f', only {files}' if files else ''}."
            yield Problem(self._student, None, self._hand_ins[-1].item.path, cause)
        for item, upload in self._hand_ins:
            if taken and not lost and not upload.is_work and upload.order > max(taken.values()):
                yield Problem(self._student, None, item.path, "The latest attempt has no notebook.")
            if upload.doubt and any(each.upload.prefix != upload.prefix for each in self._hand_ins):
                yield Problem(self._student, None, item.path, upload.doubt)

    def _read(self, hand_in: HandIn, item: Item, content: bytes | Unreadable) -> None:
        upload, recogniser = hand_in.upload, self._recogniser
        own_name = upload.file + item.path.removeprefix(hand_in.item.path)
        name = own_name if upload.platform else item.path
        text, file_digest, is_serious = "", "", True
        try:
            if isinstance(content, Unreadable):
                raise content
            file_digest = hashlib.sha256(content).hexdigest()
            text = decode(content) if MAY_BE_TEXT.search(content, endpos=2**20) else ""
            is_script = not cells.looks_like_notebook(text)
            if is_script and not (recogniser.mentioned(text) and cells.looks_like_script(text)):
                is_serious = bool(MAY_BE_WORK.search(item.name))
                raise Unreadable("It is not a notebook." if content.strip() else "It is empty.")
            found = cells.read_script(text) if is_script else cells.read_cells(text)
            if not (matches := recogniser.activities(found, name)):
                is_serious = any(cell.source.strip() for cell in found)
                raise Unreadable("It is a notebook, but it holds none of this course's tasks.")
        except Unreadable as error:
            guesses = [family[0] for family in recogniser.mentioned(text) if not family[1:]]
            guess = next(iter(guesses or named_in(name, recogniser.names)), None)
            problem = Problem(self._student, guess, item.path, str(error), file_digest)
            self._rejects.append(Reject(problem, upload.order, is_serious))
            return
        work, copy = cells.add_copy(self._intake.notebooks, found)
        for activity, (completeness, answers) in matches.items():
            attempt = Attempt(
                0,
                self._student,
                activity,
                work,
                item.path,
                file_digest=file_digest,
                copy=copy,
                source=str(Path(self._intake.source) / item.path),
                prefix=upload.prefix,
                time=upload.timestamp,
                upload=upload.file_id,
                late=upload.late,
                completeness=completeness,
            )
            candidate = Candidate(
                attempt, own_name, upload.order, is_script, answers, item.modified
            )
            self.candidates[activity].append(candidate)
