"""`python -m autograder.authoring [NAME ...]` writes activities/ from the solution files."""

import argparse
import sys

import nbformat

from autograder.authoring import SOLUTIONS, build_source, learner_notebook
from autograder.errors import CourseError
from depdata.paths import ACTIVITIES


def main() -> None:
    names = sorted(path.stem for path in SOLUTIONS.glob("*.md"))
    parser = argparse.ArgumentParser(prog="python -m autograder.authoring", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(names)}")
    for name in parser.parse_args().names or names:
        if name not in names:
            parser.error(f"there is no solution file {name}.md")
        try:
            source = build_source(SOLUTIONS / f"{name}.md", secret="none of it is kept")
        except CourseError as error:
            sys.exit(str(error))
        nbformat.write(learner_notebook(source), ACTIVITIES / f"{name}.ipynb")
        print(f"Wrote {ACTIVITIES.name}/{name}.ipynb")


if __name__ == "__main__":
    main()
