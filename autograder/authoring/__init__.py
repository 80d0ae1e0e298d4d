"""From an activity's solution file to its nbgrader source notebook and the learner's notebook."""

import lazy_loader

# Each name in __init__.pyi loads on first use, so reading a key back imports no statistics.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
