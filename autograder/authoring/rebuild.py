"""Making a course, and keeping it in step: solutions/ gives source/, which gives release/.

The store remembers, of each activity, what its source notebook was "built" from and what was
"released", and of each "exam" its versions. The steps import what they need only when they have
work, since every command starts with an update.
"""

import secrets
import shutil
from collections import defaultdict
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import depdata
from autograder.authoring.instructors_files import files_beside, files_in, solution_files
from autograder.course import Course
from autograder.course.files import NotebookNode, code_digest, digest, write_json, write_whole
from autograder.course.gradebook import points_on_offer
from autograder.course.progress import Progress
from autograder.course.rubric import cells_digest, grade_id, has_points, read_notebook, role
from autograder.course.store import Store
from autograder.errors import CourseError
from depdata.paths import ACTIVITIES
from depdata.wheel import WHEEL, write_wheel
lazy from autograder.authoring.building import build_sources
lazy from autograder.authoring.release import check_references, publish, withdraw
lazy from autograder.authoring.stored_keys import read_keys

SOLUTIONS = Path(__file__).resolve().parents[1] / "solutions"
_CONFIG = Path(__file__).parents[1] / "course" / "nbgrader_config.py.txt"


def new_course(course: Course) -> None:
    """Make the course's folder, with the solution files and a new secret."""
    course.check_path()
    if course.secret.exists():
        raise CourseError(f"{course.root} is already a course. `autograder update` rebuilds it.")
    if course.root.exists() and (course.root.is_file() or any(course.root.iterdir())):
        raise CourseError(f"{course.root} is not empty. Give a new folder for the course.")
    course.solutions.mkdir(parents=True)
    course.root.chmod(0o700)
    for solution in SOLUTIONS.glob("*.md"):
        shutil.copyfile(solution, course.solutions / solution.name)
    write_whole(course.secret, secrets.token_hex(32) + "\n")
    course.secret.chmod(0o600)


class Rebuilder:
    """Brings a course's source and released notebooks into step with its solution files."""

    def __init__(self, course: Course, store: Store, progress: Progress) -> None:
        self.course, self.store, self.progress = course, store, progress
        self._secret = course.secret.read_text().strip()
        self._files = list(files_in(course.solutions).values())

    def run(self, book: str) -> list[str]:
        """Rebuild and release what has changed, with links to `book`. Returns those activities."""
        if not self.course.config.exists():
            write_whole(self.course.config, _CONFIG.read_bytes())
        code = code_digest(Path(depdata.__file__).parent, Path(__file__).parent)
        statistics = f"{depdata.__version__} {version('statsmodels')}"
        if stale := self._out_of_date({"code": code, "book": book, "statistics": statistics}):
            self._build(stale, book)
        for activity in sorted(self.store.all("built")):
            if not (self.course.solutions / f"{activity}.md").exists():
                self._drop(activity)
        release = self.course.root / "release"
        if self.store.get("wheel", WHEEL) != code or not (release / WHEEL).exists():
            write_wheel(release)
            self.store.put("wheel", WHEEL, code)
        names = self.course.activities()
        sources = {name: read_notebook(self.course.source(name)) for name in names}
        released = self._release(sources)
        self._record_exams(sources, released)
        return released

    def _out_of_date(self, tools: dict[str, str]) -> dict[Path, dict[str, str]]:
        """The solution files to build, each with all that it will then have been built from."""
        stale = {}
        paths = solution_files(
            self.course.solutions, self._files, lambda name: bool(self._built(name)), self.progress
        )
        for path in paths:
            built, now = self._built(path.stem), {"from": self._origin(path), **tools}
            if now.items() <= built.items():
                continue
            if now["from"] == built.get("from") and self._is_edited(path.stem):
                self.progress.say(
                    f"source/{path.stem} holds your own edits, so it was left as it is. The next "
                    f"change to solutions/{path.name} rebuilds it, with this grader and these "
                    "settings."
                )
                self.store.put("built", path.stem, built | now)
            else:
                stale[path] = now
        return stale

    def _build(self, stale: dict[Path, dict[str, str]], book: str) -> None:
        course, earlier = self.course, {}
        for path, now in stale.items():
            if course.source(path.stem).exists():
                recompute = self._built(path.stem).get("statistics") != now["statistics"]
                earlier[path] = read_keys(course.source(path.stem), recompute)
            else:  # practice keys do not depend on the secret, so a published notebook has them
                earlier[path] = read_keys(ACTIVITIES / f"{path.stem}.ipynb")
        for solution, source in build_sources(earlier, self._secret, book, self.progress):
            activity = solution.path.stem
            self._clear_source(activity)
            for name in solution.files:
                content = (course.solutions / name).read_bytes()
                write_whole(course.source(activity).parent / name, content)
                self.progress.say(
                    f"A code cell of {activity} names {name}, so learners get it whole."
                )
            write_json(course.source(activity), source)
            made = {"cells": cells_digest(source), "files": solution.files}
            self.store.put("built", activity, stale[solution.path] | made)

    def _drop(self, activity: str) -> None:
        """An activity goes when its solution file does, unless work has been handed in for it."""
        gone, path = f"solutions/{activity}.md is gone", self.course.source(activity)
        if any(self.course.collected.glob(f"*/{activity}")):
            self.progress.say(f"{gone}. Work was handed in for it, so its marks stay.")
            return

        withdraw(self.course, activity)
        self._clear_source(activity)
        path.unlink(missing_ok=True)
        with suppress(OSError):  # the instructor's other files stay
            path.parent.rmdir()
        self.store.delete("built", activity)
        self.progress.say(f"{gone}, so that activity has left the course.")

    def _release(self, sources: dict[str, NotebookNode]) -> list[str]:
        course, store = self.course, self.store
        recorded, released = points_on_offer(course), []
        for activity, source in sources.items():
            files, withheld = files_beside(course.source(activity), self.progress)
            now = digest(cells_digest(source), source.metadata.get("depdata"), files, *withheld)
            is_same = store.get("released", activity) == now and course.release(activity).exists()
            if is_same and recorded.get(activity) == _points(source):
                continue

            if self._built(activity) and self._is_edited(activity):
                check_references(course, activity)
            store.delete("released", activity)
            publish(course, activity, files)
            store.put("released", activity, now)
            released.append(activity)
        return released

    def _record_exams(self, sources: dict[str, NotebookNode], released: list[str]) -> None:
        """Note each exam's papers, and say if a change has left some students worse off."""
        exams: dict[str, dict[str, float]] = defaultdict(dict)
        for paper, source in sources.items():
            if exam := source.metadata.get("depdata", {}).get("exam"):
                exams[exam][paper] = sum(_points(source).values())
        before = self.store.all("exam")
        self.store.delete("exam", *before.keys() - exams.keys())
        for exam, totals in exams.items():
            record = before.get(exam, {})
            self.store.put("exam", exam, record | {"versions": list(totals)})
            if len(set(totals.values())) > 1 and totals.keys() & released:
                worth = ", ".join(f"{paper} {total:g}" for paper, total in totals.items())
                self.progress.say(f"The papers of {exam} differ in their points: {worth}.")
            gone = set(record.get("versions", [])) - totals.keys()
            if count := sum(paper in gone for *_, paper in record.get("seats", [])):
                self.progress.say(
                    f"Students whose paper has left {exam}: {count}. To give them another, run "
                    f"`autograder exam COURSE {exam} --versions {len(totals)}`."
                )

    def _origin(self, solution: Path) -> str:
        """A digest of the secret, the solution file, and each other file that it names."""
        text = solution.read_bytes()
        others = [path for path in self._files if path.suffix != ".md"]
        named = [path for path in others if path.name.encode().lower() in text.lower()]
        return digest(self._secret, text.hex(), [path.read_bytes().hex() for path in named])

    def _built(self, activity: str) -> dict[str, Any]:
        """What was true of a source notebook when it was last built from its solution file."""
        exists = self.course.source(activity).exists()
        return self.store.get("built", activity, {}) if exists else {}

    def _is_edited(self, activity: str) -> bool:
        cells = cells_digest(read_notebook(self.course.source(activity)))
        return cells != self._built(activity).get("cells")

    def _clear_source(self, activity: str) -> None:
        """Keep a copy of any edits by hand to the notebook, and remove the data that we copied."""
        path = self.course.source(activity)
        if path.exists() and self._is_edited(activity):
            kept = self.course.replaced / f"{activity}-{cells_digest(read_notebook(path))}.ipynb"
            write_whole(kept, path.read_bytes())
            self.progress.say(
                f"Your edits to {path.name} gave way to its solution file. They are in {kept}."
            )
        for name in self._built(activity).get("files", []):
            (path.parent / name).unlink(missing_ok=True)


def _points(source: NotebookNode) -> dict[str, float]:
    return {grade_id(cell): role(cell)["points"] for cell in source.cells if has_points(cell)}
