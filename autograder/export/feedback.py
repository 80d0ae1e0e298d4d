"""A zip of feedback pages, under names that the platform takes back."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

from autograder.course import Course
from autograder.roster import Student

HOW_TO_RETURN = {
    "Canvas": "Return feedback with Re-Upload Submissions, on the assignment's page.",
    "Moodle": "Return feedback with the assignment's Upload multiple feedback files in a zip.",
    "Brightspace": "Return feedback with Add Feedback Files, on the assignment's submissions page.",
    "Blackboard": "Blackboard takes no zip of feedback: attach each page to the attempt it names.",
}


def write_zip(course: Course, work: Iterable[tuple[Student, str]], to: Path) -> int:
    """Returns the number of pages. They are streamed, as thousands would not suit write_whole."""
    to.parent.mkdir(parents=True, exist_ok=True)
    draft = to.with_name(f".{to.name}.draft")
    with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for student, activity in work:
            if (page := course.feedback(student.id, activity)).is_file():
                archive.write(page, _name(student, activity))
        count = len(archive.filelist)
    draft.replace(to)
    return count


def _name(student: Student, activity: str) -> str:
    hand_in = student.hand_in(activity)
    prefix = hand_in.prefix if hand_in and hand_in.prefix else f"{student.id}/"
    return f"{prefix}{activity}_feedback.html"
