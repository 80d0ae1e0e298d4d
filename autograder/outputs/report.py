"""The class report: who needs attention, how the class did, and what to teach again."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from autograder.course import Course
from autograder.course.roster import Student
from autograder.grading.copying import Alike
from autograder.grading.marks import Outcome
from autograder.grading.results import Assessment, Attention, ClassResults, Result, Status
from autograder.outputs.rendering import render_page
from autograder.outputs.saving import save_output

BANDS = ["0–19%", "20–39%", "40–59%", "60–79%", "80–99%", "100%"]
MISTAKES_SHOWN = 5


class Overview:
    """How the class did in one assessment. Pending totals are in no mean and no band."""

    def __init__(self, assessment: Assessment, column: list[tuple[Student, list[Result]]]) -> None:
        self.assessment = assessment
        self.missing = [student for student, work in column if assessment.is_set and not work]
        work = [result for _, counting in column for result in counting]
        self.pending = sum(result.status is Status.PENDING for result in work)

        points = [result.points for result in work if result.points is not None]
        self.marked, self.mean = len(points), sum(points) / len(points) if points else None
        bands = Counter(min(5, int(5 * each / (assessment.out_of or 1) + 1e-9)) for each in points)
        self.bands = [(band, bands[number]) for number, band in enumerate(BANDS)][::-1]

        tasks = [t for r in work if r.marking for t in r.marking.tasks if t.points is not None]
        tried = Counter(task.title for task in tasks)
        right = Counter(task.title for task in tasks if task.outcome is Outcome.RIGHT)
        self.pass_rates = [(title, right[title] / count) for title, count in tried.items()]
        mistakes = Counter((t.title, t.message) for t in tasks if t.outcome is Outcome.MISTAKE)
        self.mistakes = mistakes.most_common(MISTAKES_SHOWN)


def write_report(course: Course, results: ClassResults, alike: Sequence[Alike] = ()) -> Path:
    """Write report.html, and return its path. `alike` goes to the section on similar work."""
    ids, work = defaultdict(list), defaultdict(list)
    for student in results.students.values():
        ids[student.person or student.id].append(student)
    for result in results.results.values():
        work[result.student.person or result.student.id].append(result)
    everything = list(results.results.values())
    shown = [a for a in results.assessments.values() if a.is_set or a.counting(everything)]
    rows = [(ids[person], [each.counting(work[person]) for each in shown]) for person in ids]
    # Students who are listed for the same reason share an entry.
    attention: dict[tuple[object, ...], list[Attention]] = defaultdict(list)
    for row in sorted(results.attention, key=lambda row: not row.pending):
        attention[row.pending, row.what, row.remedy].append(row)
    with_work = [result for result in everything if result.attempt or result.parts]
    page = render_page(
        "report.html",
        course=course.root.name,
        results=results,
        attention=list(attention.values()),
        overviews=[
            Overview(each, [(students[0], cells[n]) for students, cells in rows])
            for n, each in enumerate(shown)
        ],
        rows=rows,
        with_work=with_work,
        panels={(each.student.id, each.activity): n for n, each in enumerate(with_work)},
        alike=alike,
    )
    return save_output(course.report, page)
