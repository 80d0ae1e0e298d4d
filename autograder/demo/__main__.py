"""`python -m autograder.demo FOLDER`: a new course and a generated class, graded and exported."""

import argparse
import shutil
import sys
from pathlib import Path

from autograder import cli
from autograder.course import Course
from autograder.demo import Classroom
from autograder.demo.download import write_download, write_grade_file

MARKER = ".made-by-demo"


def main(arguments: list[str] | None = None) -> None:
    """Run the demo. Any options after the folder go to `grade`."""
    parser = argparse.ArgumentParser(prog="python -m autograder.demo", description=__doc__)
    parser.add_argument("folder", type=Path, help="an empty folder, or that of an earlier demo")
    options, for_grade = parser.parse_known_args(arguments)
    folder: Path = options.folder
    if (folder / MARKER).exists():
        shutil.rmtree(folder / "course", ignore_errors=True)
    elif folder.exists() and (folder.is_file() or any(folder.iterdir())):
        parser.error(f"{folder} is not empty. Give a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).touch()

    course = Course(folder / "course")
    download, grade_file = folder / "submissions.zip", folder / "gradebook.csv"
    _run("new", course.root)
    classroom = Classroom(course)
    write_download(classroom, download)
    write_grade_file(classroom, grade_file)
    _run("grade", course.root, download, *for_grade)
    _run("export", course.root, grade_file)
    print(f"\nOpen the class report: {course.report.resolve().as_uri()}")


def _run(*words: object) -> None:
    print("\n$ autograder", *words, flush=True)
    if status := cli.main([str(word) for word in words]):
        sys.exit(status)


if __name__ == "__main__":
    main()
