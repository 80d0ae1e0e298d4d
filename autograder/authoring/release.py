"""From a source notebook to release/ and the gradebook, by nbgrader's generate_assignment."""

import copy
import shutil
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatch
from typing import Any

from nbgrader import api, utils
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import SaveCells

from autograder.authoring.solution import read_solution
from autograder.authoring.stored_keys import bare_code
from autograder.course import Course
from autograder.course.files import NotebookNode, write_whole
from autograder.course.rubric import grade_id, hidden_key, read_notebook, role
from autograder.course.through_nbgrader import load_config, nbgrader_gradebook, quiet_log
from autograder.errors import CourseError

_ROLES = ["grade", "locked", "solution", "task"]
_KINDS = [
    ("grade_cells", api.GradeCell, utils.is_grade),
    ("solution_cells", api.SolutionCell, utils.is_solution),
    ("task_cells", api.TaskCell, utils.is_task),
    ("source_cells", api.SourceCell, lambda cell: any(map(role(cell).get, _ROLES))),
]


def publish(course: Course, activity: str, files: Iterable[str]) -> None:
    """Release the activity with these files from beside it, and make the gradebook match it."""
    source, folder = course.source(activity), course.release(activity).parent
    with nbgrader_gradebook(course) as book:
        ours = api.Notebook.assignment.has(name=activity)
        for notebook in book.db.query(api.Notebook).filter(ours).all():
            if notebook.name == activity:
                _match_cells(book, notebook, read_notebook(source))
            elif not notebook.submissions:  # a copy, which would double the maximum
                book.remove_notebook(notebook.name, activity)
    config = load_config(course)
    folders = CourseDirectory(config=config, assignment_id=activity, notebook_id=activity)
    ignored, folders.ignore = folders.ignore, ["*"]  # or nbgrader would release every file
    if folder.exists():
        utils.rmtree(str(folder))
    for name in files:
        if not any(fnmatch(part, pattern) for part in name.split("/") for pattern in ignored):
            write_whole(folder / name, (source.parent / name).read_bytes())
    try:
        GenerateAssignment(folders, config=config, force=True, log=quiet_log()).start()
    except NbGraderException as error:
        raise CourseError(f"nbgrader could not release {activity}: {error}") from error


def learner_notebook(source: Any) -> Any:
    """The notebook that `publish` would release, made with no course and no gradebook."""
    notebook = copy.deepcopy(source)
    for step in GenerateAssignment.preprocessors.default():
        if step is not SaveCells:
            notebook, _ = step().preprocess(notebook, {})
    return notebook


def check_references(course: Course, activity: str) -> None:
    """Refuse a solution edited in source/, which would be marked by the old one's values."""
    path = course.solutions / f"{activity}.md"
    cells = {grade_id(cell): cell for cell in read_notebook(course.source(activity)).cells}
    for task in read_solution(path).tasks if path.exists() else []:
        answer, test = cells.get(task.name), cells.get(f"test_{task.name}")
        is_ours = answer and test and hidden_key(test)
        if is_ours and bare_code(cells[task.name].source) != bare_code(task.reference.source):
            raise CourseError(
                f"The solution of {task.name} was changed in {course.source(activity)}, but its "
                f"expected values come from solutions/{activity}.md. Make the change there."
            )


def withdraw(course: Course, activity: str) -> None:
    """Take the activity out of release/ and the gradebook."""
    with nbgrader_gradebook(course) as book, suppress(api.MissingEntry):
        book.remove_assignment(activity)
    shutil.rmtree(course.release(activity).parent, ignore_errors=True)


def _match_cells(book: api.Gradebook, notebook: api.Notebook, source: NotebookNode) -> None:
    """Add and remove cells' rows, which nbgrader refuses to do once there are submissions."""
    for relation, model, belongs in _KINDS:
        wanted = {grade_id(cell): cell for cell in source.cells if belongs(cell)}
        for row in list(getattr(notebook, relation)):
            if wanted.pop(row.name, None) is None:
                for entries in (api.Grade, api.Comment):
                    book.db.query(entries).filter_by(cell_id=row.id).delete()
                book.db.delete(row)
        for name, cell in wanted.items():
            values = {"cell_type": cell.cell_type, "max_score": role(cell).get("points", 0)}
            columns = {key: value for key, value in values.items() if key in model.__table__.c}
            book.db.add(model(name=name, notebook=notebook, **columns))
    book.db.commit()
