"""Running and timing the installed commands, as a user's shell would."""

import csv
import os
import subprocess
import sysconfig
import time
from pathlib import Path

SCRIPTS = Path(sysconfig.get_path("scripts"))


def run(program, *arguments, check=True, prefix=(), **options):
    """Run an installed command, without activating its environment."""
    command = [*prefix, SCRIPTS / program, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def timed(program, *arguments, cwd=None) -> float:
    """Wall-clock seconds. The peers need this environment on PATH, as if it were activated."""
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    began = time.perf_counter()
    run(program, *arguments, cwd=cwd, env=environment)
    return time.perf_counter() - began


def scores(grade_file: Path) -> dict[tuple[str, str], float | None]:
    """The totals in nbgrader's grades.csv, by student and activity. None if pending."""
    with grade_file.open(encoding="utf-8-sig", newline="") as table:
        return {
            (row["student_id"], row["assignment"]): float(row["score"]) if row["score"] else None
            for row in csv.DictReader(table)
        }


def grades(course, activity="activity_5_1", file="grades.csv"):
    """One activity's totals, by student."""
    return {id: score for (id, name), score in scores(course / file).items() if name == activity}
