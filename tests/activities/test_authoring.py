"""A solution file of an instructor's own, on a table of their own."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.regression.mixed_linear_model import MixedLM

from autograder.authoring.building import build_source
from autograder.authoring.marking_guides import written_questions
from autograder.authoring.release import learner_notebook
from autograder.authoring.solution import parse_solution
from autograder.authoring.tasks import MAX_DRAWS
from autograder.course.rubric import hidden_key
from autograder.errors import CourseError
from depdata import load_ohio
from depdata.checks import inputs
from depdata.checks.keys import unpack
from tests.support.own_activity import SCHOOLS, TABLE, WITHOUT_MISTAKES
from tests.support.small_class import SUMS


@pytest.fixture
def build(tmp_path):
    school = np.repeat(np.arange(8), np.arange(8) * 3 + 4)
    score = np.random.default_rng(0).normal(school**2, 10)
    pd.DataFrame({"school": school, "score": score}).to_csv(tmp_path / "pupils.csv", index=False)

    def build(text=SCHOOLS, secret="a secret", encoding="utf-8"):
        (tmp_path / "schools.md").write_bytes(text.encode(encoding))
        return build_source(tmp_path / "schools.md", secret)

    return build


def test_the_notebook_carries_its_table_and_marks_by_itself(build, capsys):
    source = build()
    assert source.metadata.depdata == {"title": "Pupils in schools", "section": "Schools"}
    intro, setup, sampling, answer, test = source.cells
    assert "80% of the values of `school`" in sampling.source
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


@pytest.mark.parametrize(("limits", "no_effect"), [("-9, high: 2", 0), ("0.9, high: 1.5", 1)])
def test_cases_fall_on_both_sides_of_no_effect_and_a_stored_draw_still_holds(limits, no_effect):
    text = SUMS.read_text("utf-8").replace("10, high: 90", limits)
    task = parse_solution(text, SUMS).tasks[0]
    for secret in (None, *"abcdefgh"):
        draws = list(task.draws(secret))
        assert min(draws[0]) < [no_effect] < max(draws[0])
        assert len(draws) == MAX_DRAWS


def test_the_written_answer_can_carry_points(build):
    written = SCHOOLS + '\n+++ {"tags": ["written"], "points": 3}\n\nA model answer.\n'
    cell = learner_notebook(build(written)).cells[-1]
    assert (cell.id, cell.metadata.nbgrader.points) == ("written", 3)
    assert "model answer" not in cell.source
    with pytest.raises(CourseError, match="written answer, `points`"):
        build(written.replace(": 3}", ': "three"}'))


def test_a_file_saved_on_windows_gives_the_same_notebook(build):
    assert build(f"\n{SCHOOLS}".replace("\n", "\r\n"), encoding="utf-8-sig") == build()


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
        ("points: 2", "points: two", "task mean_score: in the marking, `points` must be a number"),
        ("points: 2", "points: -1", "task mean_score: in the marking, `points` must be a number"),
        ("points: 2", "pionts: 2", "task mean_score: the marking has `pionts`"),
        ("points: 2", "points: [2", "task mean_score: its marking is not YAML"),
        ("decimals: 1", "decimals: 1.5", "task mean_score: in the marking, `decimals` must be"),
        ("decimals: 1", "tolerance: {a: 1}", "task mean_score: `tolerance` must have the same"),
        ("pupils.csv", "other.csv", "task mean_score: there is no file other.csv"),
        ("file: pupils.csv", "flie: x", "task mean_score: `inputs` must say what `pupils` is"),
        ("  pupils: {", "  puplis: {", "`inputs` has `puplis`, which the function does not take"),
        ("[score]}", "[score], cluster: class}", "no column 'class'"),
        ("[score]}", "[score], clusters: school}", "has `clusters`, which is not one of"),
        (TABLE, "{data: ohio}", "the input `pupils` needs `cluster`"),
        (TABLE, "{data: iowa, cluster: child}", "`iowa`, which is not one of: cgd, clinics"),
        (TABLE, "{data: ohio, cluster: kid}", "`kid`, is not one of its columns: child"),
        (TABLE, "{data: ohio, cluster: smoke}", "has only 2 values"),
        (TABLE, "{example: 1, low: 3, high: 2}", "needs a `low` that is below its `high`"),
        ("points: 2", "points: yes", "`points` must be a number"),
        ("points: 2", "points: .inf", "`points` must be a number"),
        ("section: Schools", "self-check: form", "has `self-check`, which is not one of"),
        ("section: Schools", "self_check: no", "`self_check` must be `answer` or `form`"),
        ("mean().median()}", "2}", "in entry 2 of `mistakes`, `swap` must be pairs"),
        ("decimals: 1", "facts: [mean_score(pupils) < 0]", "`mean_score(pupils) < 0` is not true"),
        ("decimals: 1", "facts: [nothing]", "the fact `nothing` fails with NameError"),
        ("{mean().mean():", "{sum():", "swaps `sum()`, which is not in the solution"),
        ("mean().median()}", "mean().median(}", 'school.") has a syntax error'),
        ("mean().median()}", "mean().mean()}", "gives the right answer, so it is no mistake"),
        ("mean().median()}", "mean().middle()}", '("That is the median school.") fails with'),
        ("- hint: You", "- hunt: You", "task mean_score: entry 1 of `mistakes` has `hunt`"),
        ('("school")', '("class")', "task mean_score: the solution fails with KeyError"),
        ("return pupils.group", "pupils.group", "task mean_score: the solution must return"),
        ("return pupils.group", "return pupils.sample(50).group", "different result each time"),
        ("score(pupils):", "score(pupils)", "has a syntax error"),
        ("score(pupils):", "score(pupils: Table):", "task mean_score: its cell fails"),
        ("import pandas as pd", "lazy import pandas as pd", "would fail on a learner's older"),
        ("as pd", 'as pd\nf"{pd.options["a"]}"', "An f-string with its own quotation marks"),
        ("as pd", "as pd\nf\"{'\\n'.join('ab')}\"", "would fail on a learner's older Python"),
        ("def mean_score(", "def mean_score[T](", "would fail on a learner's older Python"),
        ("    ### END SOLUTION\n", "", "must end with one block"),
        ("def mean_score", "def setup", "a task cannot be named setup"),
        ("import pandas as pd", "import no_such_package", "the setup cell fails"),
        ("```{code-cell}\nimport pandas as pd\n```", "", "must be the setup cell"),
        ("```{raw-cell}", "```", "needs its marking"),
        ("```{code-cell}\ndef", "```python\ndef", "holds a solution or a test"),
        ("section: Schools", "section: [", "its front matter, or a line that starts with +++"),
        ("section: Schools\nbook: https://example.org/course", "words", "its front matter, or"),
        ("Read [", '+++ {"tags": ["Writen"]}\n\nRead [', "learners would see it"),
        ("Read [", '+++ {"tags": ["essay"], "points": 2}\n\nRead [', "learners would see it"),
        ("---\nsection", "# A title\n---\nself_check: form\nsection", "holds front matter"),
        ("course\n---", "course\nself_check: form", "holds front matter"),
        ('["score"].mean().mean()', '["age"].mean().mean()', "`pupils` has: school, score."),
        ('body: return pupils["', 'body: pupils["', "returns nothing"),
        ("You averaged over", "Careful: over", "in quotation marks"),
        ("Read [", "## Marking guide\n\nRead [", "learners would see it"),
    ],
)
def test_a_faulty_file_is_named_with_the_cause(build, old, new, says):
    assert old in SCHOOLS
    with pytest.raises(CourseError, match=f"(?m)^schools.md: .*{re.escape(says)}"):
        build(SCHOOLS.replace(old, new))


def test_a_table_that_cannot_be_read_is_named(build, tmp_path):
    (tmp_path / "pupils.csv").write_text("")
    with pytest.raises(CourseError, match="pupils.csv"):
        build()


def test_a_tolerance_may_be_written_with_an_exponent(build):
    source = build(SCHOOLS.replace("decimals: 1", "tolerance: 1e-3"))
    assert hidden_key(source.cells[-1]).tolerance == 0.001


def test_files_saved_another_way_give_the_same_key(build, tmp_path):
    clean, table = hidden_key(build().cells[-1]), tmp_path / "pupils.csv"
    saved = table.read_text().replace(",", ";").replace(".", ",").replace("school", "School")
    table.write_text(f"Pupils, 2026\n\n{saved}", encoding="utf-16")
    assert hidden_key(build(SCHOOLS.replace("\n", " \r\n")).cells[-1]) == clean


def test_a_row_of_totals_is_not_taken_for_a_pupil(build, tmp_path):
    table = tmp_path / "pupils.csv"
    table.write_text(table.read_text() + "Total,9000\n")
    with pytest.raises(CourseError, match="row of totals"):
        build()


def hidden_table(source):
    [[argument]] = hidden_key(source.cells[-1], source.cells[1].source).arguments
    return inputs.build(argument)


def test_a_data_set_is_sampled_by_whole_clusters_and_the_learner_is_told(build):
    text = WITHOUT_MISTAKES.replace(TABLE, "{data: ohio, cluster: child}")
    text = text.replace('("school")', '("age")').replace('"score"', '"wheeze"')
    source = build(text)
    sample, whole = hidden_table(source), load_ohio()
    assert sample["child"].nunique() == round(0.8 * whole["child"].nunique())
    kept = whole[whole["child"].isin(sample["child"])].reset_index(drop=True)
    pd.testing.assert_frame_equal(sample, kept)
    assert "80% of the values of `child`, with all their rows" in source.cells[2].source


def sampled(size):
    return TABLE.replace("}", f", cluster: school, sample: {size}}}")


def test_one_task_can_take_a_smaller_sample_and_the_learner_is_told_which(build):
    start = WITHOUT_MISTAKES.index("```{code-cell}\ndef ")
    second = WITHOUT_MISTAKES[start:].replace("mean_score", "quick").replace(TABLE, sampled(3))
    source = build(f"{WITHOUT_MISTAKES}\n{second}")
    assert hidden_table(source)["school"].nunique() == 3
    usual, exception = source.cells[2].source.split("For `quick`, ")
    assert "80% of the values of `school`" in usual
    assert exception.startswith("`pupils` is cut down to a random 3 of the values of `school`")


@pytest.mark.parametrize(("data", "cluster"), [("visits", "id"), ("clinics", "clinic_id")])
def test_a_sample_of_simulated_data_has_whole_clusters(data, cluster):
    whole, part, more = (
        inputs.build({"data": data, "seed": 1} | sample)
        for sample in ({}, {"sample": 10}, {"sample": 500})
    )
    kept = whole[whole[cluster].isin(part[cluster])].reset_index(drop=True)
    assert part[cluster].nunique() == 10 and part.equals(kept) and more.equals(whole)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (sampled(8), "has 8 values, so `sample` must be fewer"),
        (sampled(0), "`sample` must be a whole number of clusters, 2 or more"),
        (sampled(0.5), "`sample` must be a whole number of clusters"),
        (sampled("50%"), "`sample` must be a whole number of clusters"),
        (TABLE.replace("}", ", sample: 3}"), "has a `sample`, so it needs `cluster`"),
    ],
)
def test_a_sample_that_cannot_be_drawn_is_refused(build, given, message):
    with pytest.raises(CourseError, match=message):
        build(WITHOUT_MISTAKES.replace(TABLE, given))


@pytest.mark.parametrize("name", ["pupils.csv", "pupils.CSV", "pupils.tsv", "data/pupils.xlsx"])
def test_an_own_table_keeps_its_types_and_its_clusters(build, tmp_path, name):
    schools = np.repeat(["1.1", "1.10", "1.2", "2", "None", "x"], np.arange(6) + 2)
    table = pd.DataFrame({"school": schools, "period": np.arange(27) % 3, "age": np.arange(27)})
    table["score"] = [np.nan, *np.random.default_rng(0).normal(50, 9, 26).round(1)]
    (tmp_path / "data").mkdir()
    if name.endswith("xlsx"):
        table.to_excel(tmp_path / name, index=False)
    else:
        table.to_csv(tmp_path / name, index=False, sep="\t" if name.endswith("tsv") else ",")
    columns = "labels: [school, period], numbers: [age, score], cluster: school"
    sample = hidden_table(build(SCHOOLS.replace(TABLE, f"{{file: {name}, {columns}}}")))
    assert sample["school"].nunique() == 5
    kept = table[table["school"].isin(sample["school"])].astype({"period": str, "age": "int64"})
    pd.testing.assert_frame_equal(sample, kept.reset_index(drop=True))


def test_an_own_table_is_in_the_notebook_once_and_the_setup_cell_can_use_it(build):
    setup = "import pandas as pd\nraw = pd.read_csv('pupils.csv')\nassert len(raw) == len(pupils)"
    source = build(SCHOOLS.replace("import pandas as pd", setup))
    [packed] = re.findall(r'unpack_table\("(.+)"\)', source.cells[1].source)
    assert len(unpack(packed)["score"]) == 116
    keys = re.findall(r'globals\(\), "(.+)"', source.cells[1].source + source.cells[-1].source)
    assert [len(str(unpack(key))) < len(packed) for key in keys] == [True, True]


def test_a_table_stored_by_the_first_release_gives_the_same_rows():
    csv = "id,y\n" + "".join(f"{n // 2},{n}\n" for n in range(10))
    assert inputs.build({"csv": csv, "seed": 7})["y"].tolist() == [0, 1, 2, 3, 5, 7, 8, 9]


def test_every_route_that_has_lost_its_meaning_is_listed_at_once(build):
    more = """\
  - {hint: Stale., swap: {absent: present}}
  - {hint: Broken., body: return pupils.absent}
  - {hint: No mistake., swap: {"return ": "return 0 + "}}
  - {hint: Too near., swap: {"return ": "return 1e-7 + "}}
  - {hint: A twin., body: return pupils.score.mean()}
right:
  - {note: Not right., body: return pupils.score.max()}
```"""
    with pytest.raises(CourseError) as error:
        build(SCHOOLS.rstrip().removesuffix("```") + more)
    _, *faults = str(error.value).splitlines()
    named = [re.search(r'\("(.+?)\."\)', line)[1] for line in faults]
    assert sorted(named) == ["A twin", "Broken", "No mistake", "Not right", "Stale", "Too near"]


@pytest.mark.parametrize("front_matter", ["self_check: form", "exam: resit"])
def test_a_form_only_notebook_holds_no_key(build, front_matter):
    source = build(SCHOOLS.replace("section: Schools", front_matter))
    text = "\n".join(cell.source for cell in learner_notebook(source).cells)
    [[entry]] = map(unpack, re.findall(r'globals\(\), "(.+)"', text))
    assert set(entry) == {"points", "parameters", "version", "drawn_from", "form"}
    assert (entry["form"]["expected"], entry["form"]["mistakes"]) == ([[0.0, 0.0]], [])
    assert hidden_key(source.cells[-1]).arguments[0] not in entry["form"]["arguments"]
    assert len(hidden_key(source.cells[-1]).mistakes) == 3


def test_a_form_only_check_warns_of_an_answer_that_ignores_its_argument(build, capsys):
    namespace = {}
    exec(build(SCHOOLS.replace("section: Schools", "self_check: form")).cells[1].source, namespace)
    for parameter, is_warned in ("pupils", False), ("unused", True):
        exec(f"def mean_score({parameter}): return pupils.score.mean()", namespace)
        namespace["self_check"]("mean_score")
        assert ("same result for other inputs" in capsys.readouterr().out) == is_warned


def test_sharing_fits_between_routes_leaves_statsmodels_as_it_was(build):
    before = MixedLM.fit, smf.mixedlm
    fitted = 'smf.mixedlm("score ~ 1", pupils, groups="school").fit().params["Intercept"]'
    text = WITHOUT_MISTAKES.replace('pupils.groupby("school")["score"].mean().mean()', fitted)
    text = text.replace("import pandas as pd", "import statsmodels.formula.api as smf")
    source = build(text)
    assert (MixedLM.fit, smf.mixedlm) == before
    plain = eval(fitted, {"smf": smf, "pupils": hidden_table(source)})
    assert hidden_key(source.cells[-1]).expected == [[pytest.approx(plain, abs=1e-8)]]


def test_a_marker_gets_the_question_the_model_answer_and_the_guide(build):
    written = '\nWhy?\n\n+++ {"tags": ["written"], "points": 3}\n\nBecause.\n\n'
    written += "### Marking guide\n\n- All."
    source = build(SCHOOLS + written)
    [asked] = written_questions(source)
    assert (asked.question, asked.model_answer, asked.guide) == ("Why?", "Because.", "- All.")
    assert (asked.cell, asked.points) == ("written", 3)
    assert learner_notebook(source).cells[-1].source == "YOUR ANSWER HERE"


@pytest.mark.parametrize(
    ("line", "is_released"),
    [
        ("raw = pd.read_csv('pupils.csv')", True),
        ('%cat "./pupils.csv"', True),
        ("# raw = pd.read_csv('pupils.csv')", False),
        ('rows = 116  # of "pupils.csv"', False),
        ('"""Taken from \'pupils.csv\'."""', False),
    ],
)
def test_only_code_that_names_a_file_releases_it(tmp_path, line, is_released):
    (tmp_path / "pupils.csv").write_text("school,score\n")
    text = SUMS.read_text("utf-8") + f"\n```{{code-cell}}\n{line}\n```\n"
    assert parse_solution(text, tmp_path / "sums.md").files == ["pupils.csv"] * is_released


@pytest.mark.parametrize("line", [r'''f"{'a'!r:>{2}}\n" "b"''', '''f"""{f"{'a'}"\n}"""'''])
def test_an_f_string_that_python_3_11_reads_is_allowed(tmp_path, line):
    text = SUMS.read_text("utf-8").replace("{code-cell}\n", f"{{code-cell}}\n{line}\n", 1)
    assert line in parse_solution(text, tmp_path / "sums.md").setup
