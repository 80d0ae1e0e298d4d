"""The jobs that need nbgrader's own code. It is slow to import, so import this lazily."""

import logging
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from nbgrader import api, dbutil
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import create_engine
from sqlalchemy.exc import DatabaseError
from traitlets.config import Config, PyFileConfigLoader

from autograder.course import Course
from autograder.course.files import write_whole
from autograder.course.store import GRADEBOOK_IF_DAMAGED, explained
from autograder.errors import CourseError


def load_config(course: Course) -> Config:
    """The course's nbgrader_config.py, checked. Raises CourseError if it has a fault."""
    try:
        config = PyFileConfigLoader(str(course.config)).load_config()
        for reader in (CourseDirectory, LateSubmissionPlugin):
            reader(config=config)  # each checks its own settings
        return config
    except Exception as error:  # it is the instructor's own Python
        cause = "".join(traceback.format_exception_only(error)).strip()
        raise CourseError(
            f"{course.config} has an error:\n{cause}\nMend it, or delete it to get a fresh one."
        ) from error


def quiet_log() -> logging.Logger:
    """A log for nbgrader's steps that shows only errors."""
    log = logging.getLogger("autograder.nbgrader")
    log.setLevel(logging.ERROR)
    return log


def late_plugin(course: Course) -> Callable[[str, float, float], float | None]:
    """The penalty that nbgrader_config.py gives for a student, a score and the seconds late."""
    step = AssignLatePenalties(config=load_config(course), log=quiet_log())
    return step.plugin_class(parent=step, log=quiet_log()).late_submission_penalty


def create_gradebook(course: Course) -> None:
    """Make it whole or not at all. nbgrader would need `alembic` on the PATH for this."""
    engine = create_engine("sqlite://")
    with engine.begin() as connection:
        api.Base.metadata.create_all(connection)
        MigrationContext.configure(connection).stamp(ScriptDirectory(dbutil.ALEMBIC_DIR), "head")
    with engine.connect() as connection:
        write_whole(course.gradebook, connection.connection.serialize())
    engine.dispose()


@contextmanager
def nbgrader_gradebook(course: Course) -> Iterator[api.Gradebook]:
    """The gradebook through nbgrader's own models."""
    if not course.gradebook.exists():
        create_gradebook(course)
    with explained(course.gradebook, GRADEBOOK_IF_DAMAGED):
        try:
            with api.Gradebook(course.db_url) as book:
                yield book
        except DatabaseError as error:
            raise error.orig or error from None
