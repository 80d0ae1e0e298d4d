"""What an exercise function returns, and how a fair set of its problems is drawn."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from zlib import crc32

import numpy as np
from numpy.random import RandomState

VARIANTS = 30
MAX_DRAWS = 2000


@dataclass(frozen=True)
class NumberProblem:
    """A question with a number for its answer. All text is Markdown, with maths between `$`."""

    question: str
    answer: float
    decimals: int
    slips: dict[str, float]  # what to tell the reader, and the number that the slip leads to
    steps: list[str]
    unit: str = ""
    is_proportion: bool = False  # if so, a percentage is accepted too

    @property
    def tolerance(self) -> float:
        """One in the last decimal place, which allows for rounding on the way."""
        return 10.0**-self.decimals

    def is_fair(self) -> bool:
        """Whether no slip can be mistaken for the answer, or for another slip."""
        pairs = combinations([self.answer, *self.slips.values()], 2)
        return all(abs(one - other) > 3 * self.tolerance for one, other in pairs)


def draw_problems(exercise: Callable[[RandomState], NumberProblem]) -> list[NumberProblem]:
    """Fair problems with different answers, the same in every build."""
    rng = RandomState(crc32(exercise.__name__.encode()))
    problems: dict[float, NumberProblem] = {}
    for _ in range(MAX_DRAWS):
        problem = exercise(rng)
        if problem.is_fair():
            problems.setdefault(round(problem.answer, problem.decimals), problem)
        if len(problems) == VARIANTS:
            return list(problems.values())
    raise ValueError(
        f"{MAX_DRAWS} draws gave only {len(problems)} different answers that lie clear of "
        f"their slips, and {VARIANTS} are needed. Widen the ranges, or ask for more decimals."
    )


def number_between(rng: RandomState, low: float, high: float, decimals: int = 0) -> float:
    """A number as the question prints it, so that the reader starts from the same value."""
    return float(np.round(rng.uniform(low, high), decimals))


def one_of(rng: RandomState, *settings: tuple[str, ...]) -> tuple[str, ...]:
    """One of several settings for the question's story."""
    return settings[rng.randint(len(settings))]


def working(*lines: str) -> str:
    """A displayed calculation, one short line under another so that it fits a phone."""
    latex = r" \\ ".join(f"& {line}" for line in lines).replace("+ -", "- ").replace("& -", "& {-}")
    return f"\n\n$$\\begin{{aligned}}{latex}\\end{{aligned}}$$\n"
