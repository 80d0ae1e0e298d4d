"""The course's explorers. Call one with no arguments, as the last line of a notebook cell."""

import lazy_loader

# The names are listed in __init__.pyi, and each loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
