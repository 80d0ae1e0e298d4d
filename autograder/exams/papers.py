"""Writing an exam paper's solution file and data, from the blueprint."""

import hashlib
import math
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from autograder.authoring.running import Runner
from autograder.authoring.solution import parse_solution
from autograder.course.files import write_whole
from autograder.exams.study_data import simulate_survey, simulate_trial
from autograder.exams.variants import Variant

_BLUEPRINT = Path(__file__).with_name("blueprint.md.jinja")


def write_paper(path: Path, exam: str, variant: Variant, seed: str) -> None:
    """Write the solution file `path`, and its two tables in the folder data/ beside it."""
    random = np.random.default_rng(list(hashlib.sha256(seed.encode()).digest()))
    tables = {"survey": simulate_survey(variant, random), "trial": simulate_trial(variant, random)}
    words = _words(variant, **tables) | {"exam": exam, "name": path.stem}
    words["letter"] = path.stem.removeprefix(f"{exam}_").upper()
    for kind, table in tables.items():
        words[f"{kind}_file"] = file = f"data/{path.stem}_{kind}.csv"
        write_whole(path.parent / file, table.to_csv(index=False, lineterminator="\n"))

    # The model answer quotes the odds ratio, which only a draft's own solution can compute.
    blueprint = jinja2.Template(_BLUEPRINT.read_text("utf-8"), undefined=jinja2.StrictUndefined)
    draft = parse_solution(blueprint.render(words | _quoted(odds_ratio=1, se=1)), path)
    [task] = [task for task in draft.tasks if task.name == "exposure_odds_ratio"]
    [seen] = Runner(draft).run(task, task.reference, [task.example])
    write_whole(path, blueprint.render(words | _quoted(**seen["value"])) + "\n")


def _quoted(odds_ratio: float, se: float) -> dict[str, str]:
    return {
        "odds_ratio": f"{odds_ratio:.2f}",
        "low": f"{odds_ratio * math.exp(-1.96 * se):.2f}",
        "high": f"{odds_ratio * math.exp(1.96 * se):.2f}",
        "odds_tolerance": f"{0.0015 * odds_ratio:.4f}",
    }


def _words(variant: Variant, survey: pd.DataFrame, trial: pd.DataFrame) -> dict[str, Any]:
    """What the blueprint's blanks are filled with."""
    scenario, measure, event = variant.scenario, variant.measure, variant.event
    (person, people), (cluster, clusters) = scenario["person"], scenario["cluster"]
    exposure = scenario["exposure"]
    unexposed, exposed = sorted(exposure["levels"])
    meanings = {
        variant.cluster_id: f"the {cluster}",
        exposure["column"]: f"{exposure['name']}: `{unexposed}` or `{exposed}`",
        event.column: f"{event.name}: `{variant.yes}` for yes, `{variant.no}` for no",
        measure.column: f"{measure.name} ({measure.unit})",
        **{n.column: f"{n.name} ({n.unit})" for n in variant.numbers},
        **{f.column: f"{f.name}: `{f.low_risk}` or `{f.high_risk}`" for f in variant.flags},
    }
    numbers = sorted(survey.select_dtypes("number"))
    labels = [variant.cluster_id, *sorted(set(survey) - {variant.cluster_id, *numbers})]
    (number, spare_number), (flag, spare_flag) = variant.numbers, variant.flags
    return {
        **scenario,
        **vars(variant),
        "person": person,
        "people": people,
        "cluster": cluster,
        "clusters": clusters,
        "exposed_level": exposed,
        "exposed": exposure["levels"][exposed],
        "unexposed": exposure["levels"][unexposed],
        "number": number,
        "flag": flag,
        "adjusted_for": f"{number.column} + {flag.column}",
        "spare": [spare_number.column, spare_flag.column],
        "survey_labels": labels,
        "survey_numbers": numbers,
        "codebook": [(column, meanings[column]) for column in labels + numbers],
        "cluster_count": survey[variant.cluster_id].nunique(),
        "row_count": len(survey),
        "person_count": trial[variant.person_id].nunique(),
    }
