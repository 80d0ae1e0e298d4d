"""Learners' notebooks, answered with the right routes and known mistakes of the solution files."""

import json
import random
from collections.abc import Mapping
from typing import Any

from autograder.authoring.rebuild import SOLUTIONS
from autograder.authoring.solution import read_solution
from autograder.course import Course
from depdata.paths import ACTIVITIES

Notebook = dict[str, Any]


class Classroom:
    """For the activities of a course or, with no course, for those that come with the package."""

    def __init__(self, course: Course | None = None) -> None:
        solutions = sorted((course.solutions if course else SOLUTIONS).glob("*.md"))
        self.tasks = {path.stem: read_solution(path).tasks for path in solutions}
        self._releases = {
            name: (course.release(name) if course else ACTIVITIES / f"{name}.ipynb")
            for name in self.tasks
        }

    def notebook(self, activity: str, answers: Mapping[str, str]) -> Notebook:
        """The learner's notebook with these answer cells, by function, and the rest untouched."""
        notebook = json.loads(self._releases[activity].read_bytes())
        for cell in notebook["cells"]:
            task = cell["metadata"].get("nbgrader", {}).get("grade_id")
            lines = "".join(answers.get(task, cell["source"])).splitlines(keepends=True)
            cell["source"] = "".join(line for line in lines if " SOLUTION" not in line)
        return notebook

    def right_answers(self, activity: str) -> dict[str, str]:
        """The reference solutions, by function."""
        return {task.name: task.reference.source for task in self.tasks[activity]}

    def drawn_answers(self, activity: str, seed: object, skill: float = 0.8) -> dict[str, str]:
        """Each is right, by any route, with probability `skill`; else a known mistake or blank."""
        chance = random.Random(f"{activity} {seed}")
        answers = {}
        for task in self.tasks[activity]:
            if chance.random() < skill:
                answers[task.name] = chance.choice([task.reference, *task.right]).source
            elif task.mistakes and chance.random() < 0.8:
                # As in a real class, a few mistakes are much commoner than the rest.
                weights = [1 / rank**2 for rank in range(1, len(task.mistakes) + 1)]
                answers[task.name] = chance.choices(task.mistakes, weights)[0].source
        return answers


def saved(notebook: Notebook, encoding: str = "utf-8") -> bytes:
    """The notebook as a file."""
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode(encoding)
