"""Makes `nbgrader export` write the same file as `autograder grade`."""

from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from autograder import api
from autograder.errors import CourseError
from autograder.outputs.grades_csv import write_grades
from autograder.preprocessor import Logged, Mark
from autograder.sandbox import hosts


class SafeExport(ExportPlugin):
    """Grades what is out of date first. A mark that is still not known is left blank."""

    def export(self, gradebook: Gradebook) -> None:
        to = Path(self.to or "grades.csv").resolve()
        try:
            with api.opened(self.parent.coursedir.root, Logged(self.log)) as term:
                try:
                    confined = not Mark(config=self.config).unconfined
                    with hosts.open_host([term.course.root], confined) as host:
                        term.mark(host)
                except CourseError as error:
                    self.log.warning("%s", error)
                results = term.results()
        except CourseError as error:
            self.parent.fail("%s", error)
        for row in results.attention:
            if row.pending:
                self.log.warning("Left blank: %s, %s. %s", row.student, row.activity, row.what)
        students, activities = ({*map(str, names)} for names in (self.student, self.assignment))
        written = write_grades(term.course, results, to, students, activities)
        self.log.info("Exported grades to %s", written)
