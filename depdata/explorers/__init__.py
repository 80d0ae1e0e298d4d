"""The course's explorers. Call one with no arguments, as the last line of a notebook cell."""

from typing import Any

import lazy_loader

# The names are listed in __init__.pyi, and each loads on first use.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Notebooks that learners have saved call three explorers by these names.
_EARLIER_NAMES = {
    "icc": "clinic_spread",
    "design_effect": "effective_patients",
    "odds_ratios": "two_odds_ratios",
}


def __getattr__(name: str) -> Any:
    return _load(_EARLIER_NAMES.get(name, name))
