"""Windows Python under Wine, with the course installed in a virtual environment."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.commandline import SCRIPTS
from tests.support.hosted import conda_create

ROOT = Path(__file__).parents[2]
# No Windows build of 3.15 was to be had. Of what it adds, we use lazy imports and UTF-8 mode.
PYTHON = "3.14"
# Under Wine, Python cannot start with a file as its output.
PIPES: dict[str, Any] = {
    "stdin": subprocess.PIPE,
    "stdout": subprocess.PIPE,
    "stderr": subprocess.STDOUT,
}


@dataclass(frozen=True)
class Windows:
    """A folder with Wine's own files, a Python with our libraries, and the course's environment."""

    folder: Path

    @property
    def environment(self) -> dict[str, str]:
        wine = {
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "ucrtbase=n,b",
            "PYTHONUTF8": "1",
        }
        ours = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
        return ours | wine | {"WINEPREFIX": str(self.folder / "prefix"), "LC_ALL": "C.UTF-8"}

    def command(self, program: str, *arguments: object) -> list[str]:
        path = self.folder / "course" / "Scripts" / f"{program}.exe"
        return ["wine", str(path), *map(str, arguments)]

    def run(self, program: str, *arguments: object, cwd: Path, status: int = 0) -> str:
        """What the program prints, redirected as in a batch file."""
        done = subprocess.run(
            self.command(program, *arguments), cwd=cwd, env=self.environment, **PIPES
        )
        printed = done.stdout.decode(errors="replace")
        assert done.returncode == status, printed
        return printed

    def install(self) -> None:
        """Python and the libraries are fetched once for a folder, and the course every time."""
        assert shutil.which("wine"), "This needs Wine: see docs/systems.md."
        if not (self.folder / "course").exists():
            self._install_python()
        build = [sys.executable, "-m", "hatchling", "build", "--target=wheel"]
        subprocess.run([*build, f"--directory={self.folder}"], cwd=ROOT, check=True)
        wheel = max(self.folder.glob("*.whl")).name
        options = "--no-deps", "--no-index", "--force-reinstall", "--ignore-requires-python"
        self.run("python", "-m", "pip", "install", *options, wheel, cwd=self.folder)
        for path in (self.folder / "course/Lib/site-packages/autograder").rglob("*.py"):
            path.write_bytes(re.sub(rb"(?m)^lazy ", b"", path.read_bytes()))

    def _install_python(self) -> None:
        python = self.folder / "python"
        conda_create(python, "--platform=win-64", f"python={PYTHON}")
        uv = [SCRIPTS / "uv", "pip", "install", "--quiet", "--prefix=libraries", "--extra=test"]
        uv += ["--requirements", ROOT / "pyproject.toml", "--constraints", ROOT / "constraints.txt"]
        uv += ["--python-platform=windows", f"--python-version={PYTHON}"]
        subprocess.run(uv, cwd=self.folder, check=True)
        # uv lays packages out for this system, and Jupyter's own files lie beside them.
        libraries = self.folder / "libraries"
        packages = next(libraries.glob("lib/*/site-packages"))
        venv = ["wine", python / "python.exe", "-m", "venv", "course"]
        for command in ["wine", "winecfg", "-v", "win10"], venv:
            subprocess.run(command, cwd=self.folder, env=self.environment, check=True, **PIPES)
        course = self.folder / "course"
        shutil.copytree(packages, course / "Lib" / "site-packages", dirs_exist_ok=True)
        for name in "etc", "share":
            shutil.copytree(libraries / name, course / name)
