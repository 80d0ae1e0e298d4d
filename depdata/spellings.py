"""Tell when two labels in a column are one label, typed in two ways."""

import re
import unicodedata

import pandas as pd

SHORT_FOR = {
    **dict.fromkeys(["y", "true", "1"], "yes"),
    **dict.fromkeys(["n", "false", "0"], "no"),
    "m": "male",
    "f": "female",
}
WORD = re.compile(r"(?i)no\.?|\D{3,}")
MIXED_CASE = re.compile("[a-z][A-Z]")
ADDED_BY_SOFTWARE = re.compile(r"^(-?\d+)[.,]00?$| 00:00:00$")


def as_typed(label: object) -> str:
    """A label without spare spaces: also 2 for 2.0, and a date without its midnight."""
    text = " ".join(str(label).split())
    return ADDED_BY_SOFTWARE.sub(r"\1", text) if text.endswith("0") else text


def folded(label: object) -> str:
    """The label as typed, without its letter case or a final full stop."""
    return unicodedata.normalize("NFKC", as_typed(label)).casefold().rstrip(".")


def in_full(label: object) -> str:
    """The folded label, with Y and 1 written as "yes", F as "female", and so on."""
    return SHORT_FOR.get(folded(label), folded(label))


def respellings(labels: pd.Series) -> dict:
    """The spelling to use for each label that is surely another's, as RURAL is Rural's.

    The commonest spelling in full is kept. Codes and genotypes, such as c07 and C07 or AaBb and
    aabb, may really differ, so they are left alone. A blank or a full stop becomes None.
    """
    written = labels.value_counts().index.tolist()
    # Beside a 2 or a B, a 1 or an N is a code and not a short word.
    are_words = all(WORD.fullmatch(word) for word in map(in_full, written) if word)
    if are_words:
        written.sort(key=lambda label: folded(label) in SHORT_FOR)
    case_matters = {folded(label) for label in written if MIXED_CASE.search(str(label))}
    first: dict[str, object] = {}
    changes = {}
    for label in written:
        key = as_typed(label)
        if (are_words or WORD.fullmatch(key)) and folded(key) not in case_matters:
            key = in_full(key)
        kept = None if key in ("", ".") else first.setdefault(key, label)
        if kept != label:
            changes[label] = kept
    return changes
