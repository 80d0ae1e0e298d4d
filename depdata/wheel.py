"""The learner's wheel, which holds `depdata` and the data alone, and the code that installs it."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from depdata import __version__
from depdata.paths import DATA

WHEEL = f"depdata-{__version__}-py3-none-any.whl"
# Low enough for Colab or a university's hub, where installing then replaces nothing.
OLDEST_PYTHON = (3, 11)
REQUIREMENTS = [
    "beautifulsoup4>=4.12",
    "ipywidgets>=7.7",
    "lazy-loader>=0.4",
    "matplotlib>=3.8",
    "numpy>=1.26",
    "openpyxl>=3.1",
    "pandas>=2.2",
    "patsy>=0.5.6",
    "pillow>=10",
    "scipy>=1.13",
    "statsmodels>=0.14.2",
]
# The kernel that every notebook of the course asks for.
KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
_PACKAGE = Path(__file__).parent
_FOR_THE_WHOLE_COURSE = {"command.py", "lab_connection.py", "site.py", "start.py", "wheel.py"}

_INSTALL = """\
# Just run this cell. It first installs depdata, the course's package, if your Python lacks it.
try:
    import depdata.checks
except ModuleNotFoundError:
    import glob, importlib, site, subprocess, sys
    nearby = glob.glob("depdata-*-any.whl") or glob.glob("../depdata-*-any.whl")
    wheel = max(nearby, default={address})
    pip = [sys.executable, "-m", "pip", "install", "--retries=1", wheel]
    if subprocess.run(pip, capture_output=True).returncode:
        stop = ImportError(
            f"depdata did not install. To see why, run: %pip install {{wheel}}" if nearby else
            "Get {name} from your instructor or the book's first page, "
            "put it beside this notebook, and run this cell again.")
        stop._render_traceback_ = lambda: [stop.msg]  # one line, with no traceback
        raise stop from None
    sys.modules.pop("depdata", None)  # it may have been a mere folder of that name
    site.addsitedir(site.getusersitepackages())
    importlib.invalidate_caches()
    print("depdata is installed.")"""


def install_code(book: str) -> str:
    """The lines that open a notebook: they install the wheel from beside it, or from `book`."""
    return _INSTALL.format(address=json.dumps(f"{book.rstrip('/')}/{WHEEL}"), name=WHEEL)


def write_wheel(folder: Path) -> Path:
    """Build the learner's wheel in `folder`, in place of any earlier one, and return its path."""
    from hatchling.builders.wheel import WheelBuilder

    project = {
        "name": "depdata",
        "version": __version__,
        "description": "The learner's package of the Dependent Data course",
        "license": {"text": "MIT. The real data sets keep their own licences: see their README."},
        "requires-python": ">={}.{}".format(*OLDEST_PYTHON),
        "dependencies": REQUIREMENTS,
    }
    target = {"bypass-selection": True, "force-include": contents()}
    config = {"project": project, "tool": {"hatch": {"build": {"targets": {"wheel": target}}}}}
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="depdata-") as scratch:
        [built] = WheelBuilder(scratch, config=config).build(versions=["standard"])
        (folder / WHEEL).write_bytes(Path(built).read_bytes())
    for earlier in set(folder.glob("depdata-*-any.whl")) - {folder / WHEEL}:
        earlier.unlink()
    return folder / WHEEL


def contents() -> dict[str, str]:
    """The path here of each file in the wheel, and its path there."""
    files = {str(DATA): "depdata/_course/data"}
    for path in [*_PACKAGE.rglob("*.py"), *_PACKAGE.rglob("*.pyi")]:
        inside = path.relative_to(_PACKAGE)
        if inside.parts[0] not in {"_course", *_FOR_THE_WHOLE_COURSE}:
            files[str(path)] = f"depdata/{inside.as_posix()}"
    return files
