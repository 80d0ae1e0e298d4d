"""Work that is alike: identical files, and nearly the same written answers or extra cells.

Answers to one question share phrases by nature. So two texts count as alike only if they are
nearly the same and also share many phrases that are found in no other work and not in the course.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import chain, groupby
from operator import itemgetter

from rapidfuzz.distance import LCSseq

from autograder.course import Course
from autograder.course.files import read_json
from autograder.grading.marks import Outcome
from autograder.grading.results import Attention, Cause, ClassResults, Result
from depdata.paths import ROOT

PHRASE_WORDS = 4
MOST_WORDS = 2000  # of one text, from its start
NEARLY_THE_SAME = 0.75  # the proportion of the shorter text's words that the other has too
LARGEST_GROUP = 25  # what more students than this wrote is a stock phrase
SHOWN = 6  # of one group's texts, side by side
WORD = re.compile(r"\w+")

Phrase = tuple[str, ...]


class Likeness(StrEnum):
    """The way in which some work is alike, as the report words it."""

    FILE = "The files are identical"
    WRITTEN = "The written answers are nearly the same"
    EXTRA_CELLS = "The cells that they added are nearly the same"


# Code repeats itself more than prose does.
FEWEST_OWN_PHRASES = {Likeness.WRITTEN: 14, Likeness.EXTRA_CELLS: 30}


@dataclass(frozen=True)
class Alike:
    """Two or more students' work on one activity or exam, each with the text that is alike."""

    likeness: Likeness
    work: list[tuple[Result, str]]

    @property
    def attention(self) -> Attention:
        """Its row in the report, under the first of the students. It holds no mark back."""
        first, *others = results = [result for result, _ in self.work]
        names = ", ".join(result.student.label for result in others)
        return Attention(
            Cause.ALIKE,
            first.student.id,
            first.activity,
            what=f"{self.likeness} for {first.student.label} and {names}.",
            remedy="Compare them under Work that is alike. It may have an innocent cause.",
            about=" ".join(result.attempt.work for result in results if result.attempt),
        )

    def side_by_side(self) -> list[tuple[Result, list[tuple[str, bool]]]]:
        """The first few texts in pieces, each piece with whether another text has it too."""
        return [(result, self._pieces(at)) for at, (result, _) in enumerate(self.work[:SHOWN])]

    def _pieces(self, position: int) -> list[tuple[str, bool]]:
        text = self.work[position][1]
        others = [other for at, (_, other) in enumerate(self.work[:SHOWN]) if at != position]
        theirs = set().union(*(phrases_of(words_of(other)) for other in others))
        words = list(WORD.finditer(text))[:MOST_WORDS]
        is_shared = [False] * len(text)
        for run in zip(*(words[start:] for start in range(PHRASE_WORDS)), strict=False):
            if tuple(word[0].casefold() for word in run) in theirs:
                start, end = run[0].start(), run[-1].end()
                is_shared[start:end] = [True] * (end - start)
        pieces = groupby(zip(text, is_shared, strict=True), key=itemgetter(1))
        return [("".join(letter for letter, _ in piece), shared) for shared, piece in pieces]


def find_alike(course: Course, results: ClassResults) -> list[Alike]:
    """Compare the counted work within each activity, and across the versions of each exam."""
    classes = defaultdict(list)
    for (_, activity), result in sorted(results.results.items()):
        if result.marking:
            classes[results.activities[activity].exam or activity].append(result)
    return [alike for work in classes.values() for alike in _compare(course, work)]


def words_of(text: str) -> list[str]:
    """The words that are compared, without case or punctuation."""
    return WORD.findall(text.casefold())[:MOST_WORDS]


def phrases_of(words: list[str]) -> set[Phrase]:
    """Every run of a few words."""
    return set(zip(*(words[start:] for start in range(PHRASE_WORDS)), strict=False))


def alike_groups(
    texts: list[str], fewest: int, provided: Callable[[], set[Phrase]]
) -> Iterator[list[int]]:
    """The positions of texts that are nearly the same, and share `fewest` phrases of their own."""
    words = [words_of(text) for text in texts]
    phrases = [phrases_of(each) for each in words]
    holders = defaultdict(list)
    for position, own in enumerate(phrases):
        for phrase in own:
            holders[phrase].append(position)
    largest = min(LARGEST_GROUP, max(10, len(texts) // 10))
    grouped: set[int] = set()
    for position, own in enumerate(phrases):
        rare = [phrase for phrase in own if 1 < len(holders[phrase]) <= largest]
        if position in grouped or len(rare) < fewest:
            continue
        shared = Counter(chain.from_iterable(holders[phrase] for phrase in rare))
        near = {
            other
            for other, count in shared.items()
            if count >= fewest and _overlap(words[position], words[other]) >= NEARLY_THE_SAME
        }
        if len(near) < 2:
            continue
        theirs = [p for p in rare if len(set(holders[p]) - near) <= 1 and p not in provided()]
        shared = Counter(chain.from_iterable(holders[phrase] for phrase in theirs))
        group = sorted(other for other in near if shared[other] >= fewest)
        if len(group) > 1:
            grouped.update(group)
            yield group


def _overlap(first: list[str], second: list[str]) -> float:
    """Sorted, so that moving sentences about changes nothing."""
    return LCSseq.similarity(sorted(first), sorted(second)) / min(len(first), len(second))


def _compare(course: Course, work: list[Result]) -> Iterator[Alike]:
    @cache
    def provided() -> set[Phrase]:
        notebooks = (read_json(course.release(name)) for name in {each.activity for each in work})
        text = " ".join("".join(cell["source"]) for book in notebooks for cell in book["cells"])
        return phrases_of(WORD.findall(text.casefold())) | _phrases_of_the_book()

    files = defaultdict(list)
    for result in work:
        assert result.attempt and result.marking
        # Untouched notebooks are identical, and are listed as unanswered.
        if any(task.outcome is not Outcome.UNANSWERED for task in result.marking.tasks):
            files[result.attempt.file_digest or result.student.id].append(result)
    listed = [{each.student.id for each in same} for same in files.values()]
    for same in files.values():
        if len(same) > 1:
            yield Alike(Likeness.FILE, [(each, _text(each, Likeness.WRITTEN)) for each in same])
    for likeness, fewest in FEWEST_OWN_PHRASES.items():
        texts = [_text(result, likeness) for result in work]
        for group in alike_groups(texts, fewest, provided):
            students = {work[position].student.id for position in group}
            if len(students) > 1 and not any(students <= earlier for earlier in listed):
                listed.append(students)
                yield Alike(likeness, [(work[position], texts[position]) for position in group])


def _text(result: Result, likeness: Likeness) -> str:
    assert result.marking
    if likeness is Likeness.WRITTEN:
        return "\n\n".join(result.marking.written.values())
    return "\n\n".join(cell.source for cell in result.marking.other_cells)


@cache
def _phrases_of_the_book() -> set[Phrase]:
    text = " ".join(page.read_text("utf-8") for page in (ROOT / "book").rglob("*.md"))
    return phrases_of(WORD.findall(re.sub(r"\{term\}", "", text).casefold()))
