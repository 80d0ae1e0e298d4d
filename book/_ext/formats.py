"""How the book writes a number."""

import re
from numbers import Integral, Real


def p_value(p: float) -> str:
    """Two decimals, but three where the third could matter."""
    if p < 0.001:
        return "< 0.001"
    return f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_equals(p: float) -> str:
    """A p-value as a sentence has it, such as `p = 0.34` or `p < 0.001`."""
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"


def format_value(value: object, spec: str = "") -> str:
    """Beside Python's own formats, `p` is a p-value and `s` is any value as text."""
    if isinstance(value, str) and spec in ("", "s", "p") or spec == "s":
        return str(value)
    if isinstance(value, Real) and spec == "p":
        return p_value(float(value))
    if isinstance(value, Real) and not isinstance(value, Integral) and not spec:
        raise ValueError(f"{value} needs a format, such as :.2f")
    text = format(value, spec)
    return re.sub(r"^-(?=[0.]+%?$)", "", text)  # what rounds to zero has no sign


def with_minus_signs(text: str) -> str:
    """The text with a true minus sign for each hyphen that starts a number."""
    return re.sub(r"(?<![\w.)])-(?=\.?\d)", "\N{MINUS SIGN}", text)
