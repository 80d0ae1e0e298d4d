import re
from pathlib import Path

import depdata

PAGE = (Path(__file__).resolve().parents[2] / "docs/depdata.md").read_text("utf-8")


def test_the_page_lists_every_public_name():
    names = [*depdata.__all__, *depdata.explorers.__all__]
    assert [name for name in names if not re.search(rf"[`.]{name}[`(.]", PAGE)] == []


def test_the_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], {})
    assert "odds_ratio" in capsys.readouterr().out
