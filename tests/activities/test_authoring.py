"""A solution file of an instructor's own, on a table of their own."""

import re

import numpy as np
import pandas as pd
import pytest

from autograder.authoring import build_source, hidden_key, learner_notebook
from autograder.errors import CourseError

SOLUTION = """\
---
section: Schools
book: https://example.org/course
---

# Pupils in schools

Read [Section 1](book/recognising/index.html).

```{code-cell}
import pandas as pd
```

```{code-cell}
def mean_score(pupils):
    ### BEGIN SOLUTION
    return pupils.groupby("school")["score"].mean().mean()
    ### END SOLUTION
```

```{raw-cell}
title: Mean school score
points: 2
inputs:
  pupils: {file: pupils.csv, labels: [school], numbers: [score]}
decimals: 1
mistakes:
  - hint: You averaged over pupils.
    body: return pupils["score"].mean()
  - hint: That is the median school.
    swap: {mean().mean(): mean().median()}
```
"""


@pytest.fixture
def build(tmp_path):
    school = np.repeat(np.arange(8), np.arange(8) * 3 + 4)
    score = np.random.default_rng(0).normal(school**2, 10)
    pd.DataFrame({"school": school, "score": score}).to_csv(tmp_path / "pupils.csv", index=False)

    def build(text=SOLUTION, secret="a secret", encoding="utf-8"):
        (tmp_path / "schools.md").write_bytes(text.encode(encoding))
        return build_source(tmp_path / "schools.md", secret)

    return build


def test_the_notebook_carries_its_table_and_marks_by_itself(build, capsys):
    source = build()
    assert source.metadata.depdata == {"title": "Pupils in schools", "section": "Schools"}
    intro, setup, answer, test = source.cells
    assert "(https://example.org/course/book/recognising/index.html)" in intro.source
    assert test.metadata.nbgrader.points == 2

    namespace = {}
    exec("\n".join([setup.source, answer.source, test.source]), namespace)
    assert len(namespace["pupils"]) == 116
    assert "Right" in capsys.readouterr().out
    with pytest.raises(AssertionError, match="You averaged over pupils"):
        exec(f"def mean_score(pupils): return pupils.score.mean()\n{test.source}", namespace)


def test_the_secret_decides_the_hidden_key_and_nothing_that_learners_get(build):
    first, again, other = build(), build(), build(secret="another")
    assert first == again
    assert hidden_key(first.cells[-1]).expected != hidden_key(other.cells[-1]).expected
    assert learner_notebook(first) == learner_notebook(other)
    assert not any(map(hidden_key, learner_notebook(first).cells))


def test_the_written_answer_can_carry_points(build):
    written = SOLUTION + '\n+++ {"tags": ["written"], "points": 3}\n\nA model answer.\n'
    cell = learner_notebook(build(written)).cells[-1]
    assert (cell.id, cell.metadata.nbgrader.points) == ("written", 3)
    assert "model answer" not in cell.source
    with pytest.raises(CourseError, match="written answer's `points`"):
        build(written.replace(": 3}", ': "three"}'))


def test_a_file_saved_on_windows_gives_the_same_notebook(build):
    assert build(SOLUTION.replace("\n", "\r\n"), encoding="utf-8-sig") == build()


def test_another_encoding_is_refused(build):
    with pytest.raises(CourseError, match="UTF-8"):
        build(encoding="utf-16")


def test_a_damaged_hidden_test_is_an_error_and_not_a_wrong_mark(build):
    test = build().cells[-1]
    test.source = re.sub(r'"1:.{8}', '"1:', test.source)
    with pytest.raises(CourseError, match="test_mean_score is damaged"):
        hidden_key(test)


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("points: 2", "points: two", "task mean_score: `points` must be a number"),
        ("points: 2", "points: -1", "task mean_score: `points` must be a number"),
        ("points: 2", "pionts: 2", "task mean_score: the marking has `pionts`"),
        ("points: 2", "points: [2", "task mean_score: its marking is not YAML"),
        ("decimals: 1", "decimals: 1.5", "task mean_score: `decimals` must be a whole number"),
        ("decimals: 1", "tolerance: {a: 1}", "task mean_score: `tolerance` must have the same"),
        ("pupils.csv", "other.csv", "task mean_score: there is no file other.csv"),
        ("file: pupils.csv", "low: 1", "task mean_score: `inputs` must say what `pupils` is"),
        ("{mean().mean():", "{sum():", "task mean_score: entry 2 of `mistakes` swaps `sum()`"),
        ("mean().median()}", "mean().median(}", "entry 2 of `mistakes` has a syntax error"),
        ("mean().median()}", "mean().mean()}", "lands too near the right answer"),
        ("mean().median()}", "mean().middle()}", '"That is the median school." fails with'),
        ("- hint: You", "- hunt: You", "task mean_score: entry 1 of `mistakes` has `hunt`"),
        ('("school")', '("class")', "task mean_score: the solution fails with KeyError"),
        ("return pupils.group", "pupils.group", "task mean_score: the solution must return"),
        ("return pupils.group", "return pupils.sample(50).group", "different result each time"),
        ("score(pupils):", "score(pupils)", "has a syntax error"),
        ("score(pupils):", "score(pupils: Table):", "task mean_score: its cell fails"),
        ("    ### END SOLUTION\n", "", "must end with one block"),
        ("def mean_score", "def setup", "a task cannot be named setup"),
        ("import pandas as pd", "import no_such_package", "the setup cell fails"),
        ("```{code-cell}\nimport pandas as pd\n```", "", "must be the setup cell"),
        ("```{raw-cell}", "```", "needs its marking"),
        ("```{code-cell}\ndef", "```python\ndef", "holds a solution or a test"),
        ("section: Schools", "section: [", "its metadata is not YAML"),
    ],
)
def test_a_faulty_file_is_named_with_the_cause(build, old, new, says):
    assert old in SOLUTION
    with pytest.raises(CourseError, match=f"^schools.md: .*{re.escape(says)}"):
        build(SOLUTION.replace(old, new))


def test_a_table_that_cannot_be_read_is_named(build, tmp_path):
    (tmp_path / "pupils.csv").write_text("")
    with pytest.raises(CourseError, match="pupils.csv"):
        build()


def test_a_tolerance_may_be_written_with_an_exponent(build):
    source = build(SOLUTION.replace("decimals: 1", "tolerance: 1e-3"))
    assert hidden_key(source.cells[-1]).tolerance == 0.001


def test_files_saved_another_way_give_the_same_key(build, tmp_path):
    clean, table = hidden_key(build().cells[-1]), tmp_path / "pupils.csv"
    saved = table.read_text().replace(",", ";").replace(".", ",").replace("school", "School")
    table.write_text(f"Pupils, 2026\n\n{saved}", encoding="utf-16")
    assert hidden_key(build(SOLUTION.replace("\n", " \r\n")).cells[-1]) == clean


def test_a_row_of_totals_is_not_taken_for_a_pupil(build, tmp_path):
    table = tmp_path / "pupils.csv"
    table.write_text(table.read_text() + "Total,9000\n")
    with pytest.raises(CourseError, match="row of totals"):
        build()
