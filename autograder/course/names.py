"""Comparing students' names and ids, which platforms, folders and spreadsheets each respell."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache


def name_words(name: str) -> list[str]:
    """The words of a name, without the case, accents and punctuation that file names lose."""
    parts = re.split(r"[\s,._-]", unicodedata.normalize("NFKD", name.casefold()))
    return [word for part in parts if (word := re.sub(r"\W", "", part))]


@lru_cache(maxsize=2**14)
def run_together(name: str) -> str:
    """A name as one word, as Canvas writes it: leeann for "Lee, Ann"."""
    return "".join(name_words(name))


def spellings(name: str) -> set[str]:
    """A name as one word, with each of its parts first in turn: annlee and leeann."""
    words = name_words(name)
    return {"".join(words[n:] + words[:n]) for n in range(len(words))}


def is_full_name(text: str) -> bool:
    """Whether it is written as a name is. j.smith is a login, and jsmith may be another's."""
    return bool(re.search(r"[\s,]", text.strip()))


def plain_name(name: str) -> str:
    """A name's words in alphabetical order, as sites differ on which comes first."""
    return " ".join(sorted(name_words(name)))


def plain_id(id: str) -> str:
    """An id without Brightspace's # and what a spreadsheet does to numbers: 007, 7.0, 1,007."""
    id = unicodedata.normalize("NFKC", id).strip().lstrip("#'").casefold()
    if re.fullmatch(r"(\d+|\d{1,3}([,.\s'’]\d{3})+)([.,]00?)?", id):
        return re.sub(r"[.,]00?$|\D", "", id).lstrip("0") or "0"
    return id


class NameIndex[Who]:
    """People by respelt names. A name may fit a login, but j.smith is not the login jsmith."""

    def __init__(self) -> None:
        self._entries: dict[str, list[tuple[Who, bool]]] = defaultdict(list)

    def add(self, forms: Iterable[str], who: Who, is_name: bool) -> None:
        """File someone under these spellings of their name, or else of their login."""
        for form in filter(None, forms):
            self._entries[form].append((who, is_name))

    def find(self, forms: Iterable[str], is_name: bool) -> list[Who]:
        """Those whom these spellings of a name, or else of a login, fit."""
        fitting = (entry for form in forms for entry in self._entries.get(form, ()))
        return [who for who, was_name in fitting if is_name or was_name]
