"""Who was measured when."""

import re

import numpy as np
import pandas as pd

MOST_ROWS_A_VISIT = 32  # of one person: a row for each tooth
LIKE_PERSON = (
    r"(?i)(record|study|subj(ect)?|pat(ient)?|pt?|participant|person|pupil|student|child)?[ _]?"
    r"(id|no|nr|num(ber)?|code)?\.?"
)


class Schedule:
    """The visits of some units, which are people or clusters. `name` is their column's.

    `is_person` says which they are. If it is None, their name and their rows decide.

    units, visits: each row's unit and visit, numbered from 0.
    times: the time of each visit. Those with names come best attended first.
    attendance, attended: how many units came to each visit, and the total of those numbers.
    occasions: each row's visit by its unit, numbered from 0 in order of unit and then of time.
    is_last: whether each occasion is its unit's last.
    is_called_person: what `is_person` said, or else whether the name is one such as `patient`.
    is_repeated: whether any unit came more than once.
    has_few_rows: whether no unit has more rows at a visit than one person could.
    follows_people: whether the units are people, who were measured again.
    weigh_alike: whether a unit should count once, however many rows it has at a visit.
    """

    def __init__(
        self,
        units: np.ndarray,
        name: str,
        times: pd.Series,
        has_trials: bool,
        is_person: bool | None = None,
    ) -> None:
        self.name, self.units, self.unit_count = name, units, units.max() + 1
        by_name = bool(re.fullmatch(LIKE_PERSON, name))
        self.is_called_person = by_name if is_person is None else is_person
        self.visits, self.times = pd.factorize(times, sort=True)
        if times.dtype.kind not in "iufmM":  # text need not sort in order of time
            order = np.argsort(-np.bincount(self.visits), kind="stable")
            self.visits, self.times = np.argsort(order)[self.visits], self.times[order]
        self.is_numeric = times.dtype.kind in "iuf"
        count = len(self.times)
        pairs, self.occasions, rows_at_each = np.unique(
            units * count + self.visits, return_inverse=True, return_counts=True
        )
        self._who, self._when = np.divmod(pairs, count)
        self.is_last = np.diff(self._who, append=-1) != 0
        self.attendance = np.bincount(self._when)
        self.attended = self.attendance.sum()
        self.is_complete = self.attended == self.unit_count * count
        self.is_repeated = self.attended > self.unit_count
        fullest = pd.Series(rows_at_each).groupby(self._who).transform("max")
        self.has_few_rows = int(rows_at_each.max()) <= MOST_ROWS_A_VISIT
        if is_person is None:
            is_person = not has_trials and self._are_people(rows_at_each, fullest)
        self.follows_people = self.is_repeated and is_person
        are_equal = fullest.value_counts(normalize=True).max() >= 0.9
        self.weigh_alike = self.follows_people and (self.is_called_person or are_equal)

    def decides_attendance_of(self, smaller: "Schedule") -> bool:
        """Whether the smaller units come and go with these, as eyes do with a person.

        A tooth may be lost now and then. But one who leaves a household alone is a person.
        """
        parents = self.units[np.unique(smaller.units, return_index=True)[1]]
        could_attend = np.bincount(parents)[self._who].sum()
        absent_alone = could_attend - smaller.attended
        absent_together = smaller.unit_count * len(self.times) - could_attend
        are_parts = self.is_called_person and not smaller.is_called_person
        most_alone = min(0.25 * absent_together, 0.1 * could_attend) if are_parts else 0
        return bool(self.weigh_alike and absent_together > 0 and absent_alone <= most_alone)

    def spread(self, sizes: np.ndarray) -> float:
        """The coefficient of variation of the units' total sizes, beyond what their stays explain.

        Each is compared with the average unit from its first visit to its last, so drop-out alone
        gives 0.
        """
        first, last = self._when[np.roll(self.is_last, 1)], self._when[self.is_last]
        count = len(self.times) + 1
        staying = np.cumsum(np.bincount(first, None, count) - np.bincount(last + 1, None, count))
        so_far = np.r_[0, np.cumsum(np.bincount(self.visits, sizes) / staying[:-1])]
        usual = so_far[last + 1] - so_far[first]
        return float(np.linalg.norm(np.bincount(self.units, sizes) - usual) / np.linalg.norm(usual))

    def missed_next(self) -> tuple[np.ndarray, np.ndarray]:
        """For each occasion, whether another visit was due, and whether the unit missed it."""
        if self.has_common_times:
            return self._when < len(self.times) - 1, ~self._came_next
        return self.times[self._when] < self.last_visit_opens, self.is_last

    @property
    def _came_next(self) -> np.ndarray:
        return ~self.is_last & (np.diff(self._when, append=0) == 1)

    @property
    def has_common_times(self) -> bool:
        """False if each visit goes by the day on which it fell: nobody then comes the next day."""
        if not self.is_numeric:
            return True
        gaps_bridged = len(np.unique(self._when[self._came_next]))
        is_well_attended = self.attended > 0.2 * self.unit_count * len(self.times)
        return is_well_attended and gaps_bridged >= 0.9 * (len(self.times) - 1)

    @property
    def is_staggered(self) -> bool:
        """Whether the units set out at different times, as children do at different ages."""
        firsts = self._when[np.diff(self._who, prepend=-1) > 0]
        return self.is_numeric and np.bincount(firsts).max() < 0.5 * self.unit_count

    def stayed(self, time: float) -> int:
        """How many units came after this time, or as often as most of those who did."""
        came_after = np.bincount(self._who, self.times.to_numpy(float)[self._when] > time) > 0
        counts = np.bincount(self._who)
        return int(np.sum(came_after | (counts >= np.median(counts[came_after]))))

    @property
    def last_visit_opens(self) -> float:
        """Without common times: halfway between the last two visits of those who stayed longest."""
        times = self.times.to_numpy(float)[self._when]
        ends = np.flatnonzero(self.is_last)
        ends = ends[self._who[ends - 1] == self._who[ends]]  # of those who came more than once
        latest = ends[times[ends] >= np.quantile(times[ends], 0.9)]
        return float(np.median(times[latest] + times[latest - 1]) / 2)

    def _are_people(self, rows_at_each: np.ndarray, fullest: pd.Series) -> bool:
        """One or two rows at a time, as of two eyes, are one person's. More are a cluster's.

        But teeth, or repeated readings, give the same few rows at each visit until a person leaves.
        """
        if rows_at_each.mean() < 3:
            return True
        same_rows = self.has_few_rows and rows_at_each.sum() >= 0.9 * fullest.sum()
        first, last = self.attendance[[0, -1]]
        some_leave = first >= 0.9 * self.unit_count and last < first
        # Taking clusters for people changes little if their sizes are alike.
        is_safe = self.is_called_person or fullest.max() <= 2 * fullest.quantile(0.1)
        return same_rows and some_leave and is_safe
