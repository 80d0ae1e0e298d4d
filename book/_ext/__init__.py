"""The book's own Sphinx extension. docs/pages.md shows how to write with it."""

from importlib import import_module
from pkgutil import iter_modules

from sphinx.application import Sphinx


def setup(app: Sphinx) -> dict[str, bool]:
    app.keep_going = True  # report every warning, then fail, as -W --keep-going does
    for found in iter_modules(__path__):
        module = import_module(f"{__name__}.{found.name}")
        if hasattr(module, "setup"):
            module.setup(app)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
