"""Every attempt and problem so far, and which of a student's attempts counts."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from autograder.course.files import digest
from autograder.course.roster import Student
from autograder.course.store import Store
from autograder.intake.records import Attempt, Intake, Problem
from autograder.platforms.moodle import is_moodles

Clock = Callable[[datetime], datetime]  # gives a time its zone
UNKNOWN = "?"  # in `Attempt.replaced`, if the record of what it replaced was lost


class Objection(StrEnum):
    """Why an attempt does not take the place of one that was taken in before it."""

    OLDER = "it was handed in earlier"
    LESSER = "it holds few answers or none"
    REPEATED = "the same work was graded before and then replaced"
    BESIDE = "it was put beside the notebook that had been graded"


@dataclass(frozen=True)
class History:
    """One student's attempts at one activity."""

    attempts: Sequence[Attempt]
    counted: Attempt
    objections: dict[int, Objection]  # by attempt number
    is_chosen: bool  # in settings.toml

    @property
    def others(self) -> list[Attempt]:
        """The first attempt with each piece of work that does not count."""
        first = {each.work: each for each in reversed(self.attempts)}
        return [a for a in self.attempts if first[a.work] is a and a.work != self.counted.work]

    @property
    def unrepeated(self) -> list[Attempt]:
        """The attempts, without those that only bring back work which was replaced."""
        return [a for a in self.attempts if self.objections.get(a.number) != Objection.REPEATED]

    @property
    def gone_back_to(self) -> Attempt | None:
        """The last upload, if it repeats replaced work. Its download may just be an old one."""
        own = [a for a in self.attempts if not (a.set_aside or a.is_mended or a.is_stray)]
        uploads = [a for a in own if a.prefix]
        latest = [a.work for a in self.unrepeated if a in uploads][-1:]
        return uploads[-1] if uploads and uploads[-1].work not in latest else None

    @property
    def moodle_uploads(self) -> list[Attempt]:
        """The uploads that a worksheet's time is held against. It may be the last one's."""
        back = self.gone_back_to
        if back and back.work == self.counted.work:  # as chosen
            return [back]
        own = (each for each in self.unrepeated if each.prefix == self.counted.prefix)
        uploads = [each for each in own if is_moodles(each.file) and not each.set_aside]
        if back is None:
            return uploads
        # A new file name, or a time after the last upload's, shows that it is no old download.
        is_last_dated = any(each.time for each in uploads if each.work == uploads[-1].work)
        has_new_name = all(each.file != back.file for each in uploads if each.work == back.work)
        return [*uploads, back] if is_last_dated or has_new_name else uploads

    @property
    def undone(self) -> list[Attempt]:
        """The hand-ins that came after the work that counts, if a mend has put that work back."""
        if not self.counted.is_mended:
            return []
        first = next(a.number for a in self.attempts if a.work == self.counted.work)
        since = [a for a in self.others if first < a.number < self.counted.number]
        handed_in = [a for a in since if not (a.is_mended or a.set_aside)]
        return [a for a in handed_in if a.number not in self.objections]

    @property
    def same_hand_in(self) -> set[str]:
        """The work that counts and, if the instructor mended it, each form that it had before."""
        works = {self.counted.work}
        earlier = [a for a in self.attempts if a.number < self.counted.number]
        accepted = [a for a in earlier if not a.set_aside and a.number not in self.objections]
        attempt, earlier = self.counted, accepted or earlier
        while attempt.is_mended and earlier:
            attempt = earlier.pop()
            works.add(attempt.work)
        return works


def stored_students(store: Store) -> list[Student]:
    """Everyone under whose id work has come, before any merging."""
    return [
        Student(id, name, platform, key, number, tuple(former))
        for id, (name, platform, key, number, *former) in store.all("student").items()
    ]


def stored_attempts(store: Store) -> list[Attempt]:
    """Every attempt, in the order in which they were taken in."""
    attempts = []
    for row in store.all("attempt").values():
        time = row["time"] and datetime.fromisoformat(row["time"])
        attempts.append(Attempt(**row | {"time": time, "replaced": tuple(row["replaced"])}))
    return sorted(attempts, key=lambda attempt: attempt.number)


def stored_problems(store: Store) -> dict[str, Problem]:
    """Every file that could not be used, settled or not, by its name in the store."""
    rows = store.all("problem").items()
    return {name: Problem(**row | {"batch": tuple(row["batch"])}) for name, row in rows}


def keep_students(store: Store, students: Iterable[Student]) -> None:
    """Add these students to the store, or give them their new names."""
    rows = {s.id: [s.name, s.platform, s.key, s.number, *s.former_names] for s in students}
    store.put_all("student", rows)


def keep(store: Store, intake: Intake) -> list[Attempt]:
    """Add what is new in a download, all of it or none, and return the new attempts."""
    attempts = stored_attempts(store)
    latest = {_origin(attempt): attempt for attempt in attempts}
    new: list[Attempt] = []
    for attempt in intake.attempts:
        known = latest.get(_origin(attempt))
        is_promoted = known and known.set_aside and not attempt.set_aside and not _is_dated(known)
        if not known or known.work != attempt.work or is_promoted or attempt.is_mended:
            new.append(replace(attempt, number=len(attempts) + len(new) + 1))
    with store.transaction():
        keep_students(store, intake.students.values())
        store.add_notebooks(intake.notebooks)
        store.put_all("attempt", {str(attempt.number): vars(attempt) for attempt in new})
        _keep_problems(store, intake, len(attempts) + len(new))
    return new


def _origin(attempt: Attempt) -> tuple[object, ...]:
    """Equal for one upload in any download that holds it, and for a file saved over itself."""
    dated = (str(attempt.time), attempt.upload, attempt.file.rpartition("/")[2])
    where = dated if _is_dated(attempt) else attempt.source
    return attempt.student, attempt.activity, attempt.is_mended, where


def _is_dated(attempt: Attempt) -> bool:
    return bool(attempt.time or attempt.upload)


def _keep_problems(store: Store, intake: Intake, last_attempt: int) -> None:
    """A problem that was seen before keeps its age, so one that was settled stays settled."""
    known = stored_problems(store)
    batch = tuple(sorted({attempt.activity for attempt in intake.attempts}))
    found = {}
    for problem in intake.problems:
        problem = replace(problem, source=problem.source or intake.source)
        problem = replace(problem, batch=problem.batch or batch, after=last_attempt)
        name = digest(problem.student, problem.file, problem.file_digest, problem.activities)
        found[name] = known.get(name, problem)
    mended = [
        name
        for name, old in known.items()
        if name not in found
        and Path(old.source).is_relative_to(intake.source)
        and _was_read_again(old, intake, batch)
    ]
    store.delete("problem", *mended)
    store.put_all("problem", {name: vars(problem) for name, problem in found.items()})


def _was_read_again(problem: Problem, intake: Intake, batch: tuple[str, ...]) -> bool:
    if intake.folders:
        return "/".join(problem.file.split("/")[:2]) in intake.folders
    if problem.student and problem.student not in intake.students:
        return False
    # Each week's download may be saved under the same name.
    return bool(set(problem.activities) & set(batch)) or not (problem.activities or problem.student)


def history_of(attempts: Sequence[Attempt], clock: Clock, chosen: Attempt | None = None) -> History:
    """The last attempt that was taken in counts, unless something speaks against it."""
    accepted: list[Attempt] = []
    objections = {}
    for attempt in attempts:
        if attempt.set_aside == Objection.BESIDE:
            objections[attempt.number] = Objection.BESIDE
        if attempt.set_aside:
            continue
        if objection := _objection(attempt, accepted, clock):
            objections[attempt.number] = objection
        else:
            accepted.append(attempt)
    counted = chosen or (accepted or attempts)[-1]
    return History(attempts, first_sent(counted, attempts, clock), objections, chosen is not None)


def first_sent(attempt: Attempt, attempts: Sequence[Attempt], clock: Clock) -> Attempt:
    """The same work sent again is no later than the first time, and keeps the platform's name."""
    if len(attempts) == 1:
        return attempt
    same = [each for each in attempts if each.work == attempt.work]
    # Another assignment's download says nothing of whether this activity was late.
    same = [each for each in same if not each.is_stray] or same
    named = sorted([attempt, *reversed(attempts)], key=lambda each: each.is_stray)
    return replace(
        attempt,
        time=min((each.time for each in same if each.time), key=clock, default=None),
        late=any(each.late for each in same) and all(each.late for each in same if each.upload),
        prefix=next((each.prefix for each in named if each.prefix), ""),
        is_stray=same[0].is_stray,
    )


def _objection(new: Attempt, accepted: list[Attempt], clock: Clock) -> Objection | None:
    if not accepted or new.is_mended:
        return None
    for old in accepted:
        # Times are compared with times and Canvas's ids with ids, never one with the other.
        by_time = new.time and old.time and clock(new.time) < clock(old.time)
        by_id = new.upload and old.upload and new.upload < old.upload
        if (by_time or by_id) and new.completeness <= old.completeness:
            return Objection.OLDER
    if new.work == accepted[-1].work:
        return None
    if any(old.replaced and _was_replaced_by(new, old) for old in accepted):
        return Objection.REPEATED
    is_same_file = new.source == accepted[-1].source and not is_moodles(new.file)
    if (not new.prefix or is_same_file) and _origin(new) == _origin(accepted[-1]):
        return None  # It was saved over itself. Moodle gives every download the same name.
    if new.completeness < accepted[-1].completeness:
        return Objection.LESSER
    # A dated upload comes again under another file name once its student is renamed.
    dates = {(old.time, old.upload) for old in accepted if old.work == new.work}
    if dates and (not _is_dated(new) or (new.time, new.upload) in dates):
        return Objection.REPEATED
    return None


def _was_replaced_by(attempt: Attempt, migrated: Attempt) -> bool:
    """How release 847787b remembered an attempt, so that its old downloads undo no late work."""
    if UNKNOWN in migrated.replaced:
        return bool(attempt.prefix) and not _is_dated(migrated)
    epoch = datetime(1970, 1, 1)
    seconds = attempt.time and (attempt.time.replace(tzinfo=None) - epoch).total_seconds()
    text = f"{attempt.work}.ipynb {attempt.upload or seconds or attempt.source}"
    return hashlib.sha256(text.encode()).hexdigest()[:12] in migrated.replaced
