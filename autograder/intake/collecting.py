"""From a download to its attempts, and the problems that need attention. Nothing is kept yet."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from autograder.course.roster import Register, Student
from autograder.errors import CourseError
from autograder.intake.layout import HandIn, Layout
from autograder.intake.ranking import ranked
from autograder.intake.reading import Reading
from autograder.intake.recognise import Recogniser
from autograder.intake.records import Completeness, Intake, Problem
from autograder.intake.tree import Item, open_tree


def collect(
    download: Path,
    releases: Mapping[str, Any],
    known: Iterable[Student],
    collected: list[Item] | None = None,
) -> Intake:
    """Read a zip or a folder or, if `collected` is given, those parts of nbgrader's submitted/.

    `releases` holds each activity's notebook as learners get it.
    """
    intake = Intake(str(download.resolve()).encode(errors="replace").decode())
    register = Register(known)
    layout = Layout(list(releases), register)
    hand_ins: dict[str, list[HandIn]] = defaultdict(list)
    for found in layout.collected(collected) if collected else layout.hand_ins(open_tree(download)):
        if isinstance(found, Problem):
            intake.problems.append(found)
        else:
            upload = found.upload
            student = register.enrol(upload.name, upload.platform, upload.key, upload.number)
            intake.students[student.id] = student
            hand_ins[student.id].append(found)
    if not hand_ins and not intake.problems:
        raise CourseError(f"There is nothing to grade in {download}.")

    recogniser = Recogniser(releases)
    readings = [Reading(id, hand_ins[id], recogniser, intake) for id in sorted(hand_ins)]
    begun = [_begun(reading) for reading in readings]
    common = commonly_begun(Counter(name for names in begun for name in names), len(readings))
    # An exam counts as a whole, since few students may sit any one of its papers.
    exam_of = {name: releases[name]["metadata"]["depdata"]["exam"] for name in recogniser.papers}
    sat = Counter(each for names in begun for each in {exam_of.get(name, name) for name in names})
    assigned = commonly_begun(sat, len(readings))
    expected = {name for name in releases if exam_of.get(name, name) in assigned}
    for reading, own in zip(readings, begun, strict=True):
        # Some hand in their whole folder. Activities that the class has not begun earn no zeros.
        kept = set() if collected else (common | own) & reading.candidates.keys()
        taken = {}
        for activity in sorted(kept or reading.candidates):
            for each in ranked(reading.candidates[activity]):
                is_stray = bool(each.attempt.prefix and common) and activity not in expected
                intake.attempts.append(replace(each.attempt, is_stray=is_stray))
                taken[activity] = each.order
        intake.problems += reading.problems(taken)
    return intake


def commonly_begun(counts: Mapping[str, int], class_size: int) -> set[str]:
    """The activities that a class seems to have been set, by how many students have begun each.

    They are the most begun, and any other that a fifth of the class, and at least two, have begun.
    """
    enough = min(max(counts.values(), default=0), max(2, class_size / 5))
    return {activity for activity, count in counts.items() if count and count >= enough}


def _begun(reading: Reading) -> set[str]:
    attempts = (each.attempt for some in reading.candidates.values() for each in some)
    return {each.activity for each in attempts if each.completeness >= Completeness.FRAGMENT}
