"""Who was measured when."""

import numpy as np
import pandas as pd


class Schedule:
    """The visits of the smallest units, which are people or clusters.

    units, visits: each row's unit and visit, numbered from 0.
    times: the time of each visit. Those with names come best attended first.
    attendance, attended: how many units came to each visit, and the total of those numbers.
    follows_people: whether the units are people, who were measured again.
    """

    def __init__(self, units: np.ndarray, times: pd.Series, has_trials: bool) -> None:
        self.units, self.unit_count = units, units.max() + 1
        self.visits, self.times = pd.factorize(times, sort=True)
        if times.dtype.kind not in "iufmM":  # text need not sort in order of time
            order = np.argsort(-np.bincount(self.visits), kind="stable")
            self.visits, self.times = np.argsort(order)[self.visits], self.times[order]
        self.is_numeric = times.dtype.kind in "iuf"
        count = len(self.times)
        self.attendance = np.bincount(pd.unique(units * count + self.visits) % count)
        self.attended = self.attendance.sum()
        self.is_complete = self.attended == self.unit_count * count
        # One or two rows at a time, as of two eyes, are one person's. More are a cluster's.
        few_rows = len(units) < 3 * self.attended and not has_trials
        self.follows_people = few_rows and self.attended > self.unit_count
