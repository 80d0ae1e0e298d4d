"""The one error that an instructor is meant to read."""


class CourseError(Exception):
    """Something that the instructor can put right. The message says what, and how."""
