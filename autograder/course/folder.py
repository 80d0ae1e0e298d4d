"""Where things are in a course folder: nbgrader's standard layout, and our few additions."""

import re
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import CourseError


@dataclass(frozen=True)
class Course:
    """A course's folder, and the paths in it."""

    root: Path

    def check_path(self) -> None:
        """nbgrader puts the path in glob patterns and a database URL, without escaping it."""
        if found := re.search(r"\[.*\]|[*?]|%[0-9A-Fa-f]{2}", str(self.root)):
            raise CourseError(
                f"nbgrader cannot work in {self.root}, because of the {found[0]} in that path. "
                "Rename the folder, or keep the course somewhere else."
            )

    @property
    def gradebook(self) -> Path:
        return self.root / "gradebook.db"

    @property
    def db_url(self) -> str:
        return f"sqlite:///{self.gradebook}"

    @property
    def solutions(self) -> Path:
        """The text that the instructor edits. Outside source/, which nbgrader would release."""
        return self.root / "solutions"

    @property
    def secret(self) -> Path:
        return self.root / "secret.txt"

    @property
    def config(self) -> Path:
        return self.root / "nbgrader_config.py"

    @property
    def settings(self) -> Path:
        return self.root / "settings.toml"

    @property
    def store(self) -> Path:
        return self.root / "course.db"

    @property
    def backups(self) -> Path:
        return self.root / "backups"

    @property
    def collected(self) -> Path:
        """Where `nbgrader collect` puts work, and where we file what came another way."""
        return self.root / "submitted"

    @property
    def replaced(self) -> Path:
        """Whatever a rebuild or a later attempt would otherwise have destroyed."""
        return self.root / "replaced"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def workbook(self) -> Path:
        return self.root / "written.xlsx"

    @property
    def exams(self) -> Path:
        """For the instructor alone: each exam's worked solutions, and who sits which paper."""
        return self.root / "exams"

    def activities(self) -> list[str]:
        folders = (self.root / "source").glob("*")
        return sorted(folder.name for folder in folders if self.source(folder.name).is_file())

    def source(self, activity: str) -> Path:
        return self.root / "source" / activity / f"{activity}.ipynb"

    def release(self, activity: str) -> Path:
        return self.root / "release" / activity / f"{activity}.ipynb"

    def submitted(self, student: str, activity: str) -> Path:
        return self.collected / student / activity / f"{activity}.ipynb"

    def autograded(self, student: str, activity: str) -> Path:
        return self.root / "autograded" / student / activity / f"{activity}.ipynb"

    def feedback(self, student: str, activity: str) -> Path:
        return self.root / "feedback" / student / activity / f"{activity}.html"
