"""`false_positive_rates` beside the same 500 trials drawn person by person and tested by SciPy."""

from functools import partial
from timeit import repeat

import numpy as np
from scipy import stats

import depdata

ICC, STUDIES = 0.05, 500


def with_scipy(clusters: int, size: int) -> dict[str, float]:
    rng = np.random.default_rng(0)
    y = rng.normal(0, np.sqrt(1 - ICC), (STUDIES, clusters, size))
    y += rng.normal(0, np.sqrt(ICC), (STUDIES, clusters, 1))
    return {
        name: np.mean(stats.ttest_ind(*np.split(units, 2, axis=1), axis=1).pvalue < 0.05)
        for name, units in [("naive", y.reshape(STUDIES, -1)), ("cluster_aware", y.mean(axis=2))]
    }


def main() -> None:
    sliders = depdata.explorers.false_positives().sliders
    print(f"{'clusters x size':18}{'depdata':>12}{'SciPy':>12}{'ratio':>8}")
    for pick in (min, max):
        clusters, size = pick(sliders["clusters"].values), pick(sliders["size"].values)
        ours, theirs = (
            1000 * min(repeat(partial(function, clusters, size), number=1, repeat=5))
            for function in (partial(depdata.false_positive_rates, icc=ICC), with_scipy)
        )
        print(f"{f'{clusters} x {size}':18}{ours:9.2f} ms{theirs:9.2f} ms{theirs / ours:8.0f}")


if __name__ == "__main__":
    main()
