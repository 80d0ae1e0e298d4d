"""`python -m autograder.authoring [NAME ...]` writes activities/ from the solution files."""

import argparse
import sys

import nbformat

from autograder.authoring.building import build_source
from autograder.authoring.rebuild import SOLUTIONS
from autograder.authoring.release import learner_notebook
from autograder.errors import CourseError
from depdata.paths import ACTIVITIES

if __name__ == "__main__":
    names = sorted(path.stem for path in SOLUTIONS.glob("*.md"))
    parser = argparse.ArgumentParser(prog="python -m autograder.authoring", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(names)}")
    parser.add_argument("--recompute", action="store_true", help="unchanged tasks' keys too")
    options = parser.parse_args()
    for name in options.names or names:
        if name not in names:
            parser.error(f"there is no solution file {name}.md")
        try:
            source = build_source(SOLUTIONS / f"{name}.md", "", options.recompute)
        except CourseError as error:
            sys.exit(str(error))
        nbformat.write(learner_notebook(source), ACTIVITIES / f"{name}.ipynb")
        print(f"Wrote {ACTIVITIES.name}/{name}.ipynb")
