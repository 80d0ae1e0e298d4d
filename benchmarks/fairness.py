"""Marks a bank of right and wrong answers under many course secrets, and counts the errors.

Each secret draws one exam paper, on which the public solutions and two other papers' are tried too.
The activities cost much more to draw, so by default they get fewer secrets. An unlisted wrong
method can land on the right value by chance. The remedy is to list it.
"""

import argparse
import multiprocessing
import os
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.authoring.building import build_source
from autograder.authoring.rebuild import SOLUTIONS
from autograder.exams.papers import write_paper
from autograder.exams.variants import variants
from tests.support.answer_bank import Marked, mark_bank, points_by_pasting

SECRETS, ACTIVITY_SECRETS = 50, 3
_PUBLIC = sorted(SOLUTIONS.glob("*.md"))


def _mark_activity(solution: Path, number: int) -> list[Marked]:
    return mark_bank(solution, build_source(solution, f"secret {number}"))


def _mark_paper(number: int) -> tuple[list[Marked], float, float]:
    """Its marks, the most points that pasted code earns, and the CPU seconds to draw it."""
    secret = f"secret {number}"
    drawn = list(islice(variants(secret), 11))
    with TemporaryDirectory() as folder:
        # The next paper is on another study, and the eleventh is on the same one.
        paper, *others = paths = [Path(folder, f"exam_{letter}.md") for letter in "abk"]
        for path, variant in zip(others, (drawn[1], drawn[10]), strict=True):
            write_paper(path, "exam", variant, f"{secret} {path.stem}")
        began = time.process_time()
        write_paper(paths[0], "exam", drawn[0], secret)
        source = build_source(paper, secret)
        seconds = time.process_time() - began
        pasted = max(points_by_pasting(other, paper, source) for other in [*others, *_PUBLIC])
        return mark_bank(paper, source), pasted, seconds


def _print_table(title: str, results: list[Marked], secrets: int) -> None:
    print(f"\n{title} under {secrets} course secrets")
    print(f"{'Answers':<16}{'Marked':>8}{'Unfair':>8}")
    for group, marked in sorted(Counter(mark.group for mark in results).items()):
        faults = sum(mark.unfair for mark in results if mark.group == group)
        print(f"{group:<16}{marked:>8}{faults:>8}")
    for mark, times in Counter(mark for mark in results if mark.fault).most_common():
        print(f"{mark.fault}, {times} of {secrets}: {mark.task}, {mark.note}")


def main(secrets: int = SECRETS, activity_secrets: int = ACTIVITY_SECRETS) -> None:
    """Print a table for the papers and one for the activities, and fail if anything was unfair."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each new process has a core to itself
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        jobs = [
            pool.submit(_mark_activity, *job) for job in product(_PUBLIC, range(activity_secrets))
        ]
        marks, pasted, seconds = zip(*pool.map(_mark_paper, range(secrets)), strict=True)
        activities = [mark for job in jobs for mark in job.result()]
    papers = [mark for each in marks for mark in each]

    _print_table("Exam papers", papers, secrets)
    print(f"Most points earned by the public solutions or another paper's: {max(pasted):g}")
    median, worst = statistics.median(seconds), max(seconds)
    print(f"CPU seconds to draw a paper: median {median:.1f}, worst {worst:.1f}")
    _print_table("Activities", activities, activity_secrets)
    if max(pasted) or any(mark.unfair for mark in papers + activities):
        sys.exit("Some answers were marked unfairly.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--secrets", type=int, default=SECRETS, help="for exam papers (%(default)s)")
    add(
        "--activity-secrets",
        type=int,
        default=ACTIVITY_SECRETS,
        help="for activities (%(default)s)",
    )
    main(**vars(parser.parse_args()))
