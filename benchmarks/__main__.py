"""`make bench` runs every benchmark, each in a process of its own; `ONLY=grading` picks some."""

import subprocess
import sys
from pathlib import Path

modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
names = sys.argv[1:] or [path.stem for path in modules if "def main(" in path.read_text("utf-8")]
failed = []
for name in names:
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
