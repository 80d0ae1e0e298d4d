"""Who was measured when."""

import numpy as np
import pandas as pd

MOST_ROWS_A_VISIT = 32  # of one person: a row for each tooth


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
        attendances, rows_at_each = np.unique(units * count + self.visits, return_counts=True)
        self._who, self._when = np.divmod(attendances, count)
        self.attendance = np.bincount(self._when)
        self.attended = self.attendance.sum()
        self.is_complete = self.attended == self.unit_count * count
        # One or two rows at a time, as of two eyes, are one person's. More are a cluster's, unless
        # units leave, and each has the same rows at every visit, as of teeth or repeated readings.
        fullest = pd.Series(rows_at_each).groupby(self._who).transform("max")
        same_rows = fullest.max() <= MOST_ROWS_A_VISIT and len(units) >= 0.9 * fullest.sum()
        first, last = self.attendance[[0, -1]]
        units_leave = first >= 0.9 * self.unit_count and last < first
        are_people = len(units) < 3 * self.attended or (same_rows and units_leave)
        self.follows_people = are_people and not has_trials and self.attended > self.unit_count

    @property
    def has_common_times(self) -> bool:
        """False if visits go by the day or week on which each fell, so that nobody has them all."""
        return not self.is_numeric or np.bincount(self._who).max() == len(self.times)

    @property
    def usual_gap(self) -> float:
        """The median time from one of a unit's visits to its next."""
        gaps = np.diff(self.times.to_numpy()[self._when])
        return float(np.median(gaps[np.diff(self._who) == 0]))
