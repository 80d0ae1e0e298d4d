"""The self-check on Colab's versions, beside the grader on this environment's."""

import subprocess

import pytest
from nbformat import v4

from autograder.grading.marking import mark
from depdata.checks.notebook import RIGHT
from depdata.wheel import write_wheel
from tests.marking.test_honest_styles import check_style
from tests.support.hosted import hosted_python
from tests.support.live_kernel import live_kernel
from tests.support.rubrics import task
from tests.support.styles import STYLES

ANSWER = """def mean_cluster_size(d):
    n = pd.Series({{'all': len(d)}})
    {}
    return size / d.clinic_id.nunique()"""
SMOKERS = "d.smoker.replace({'Yes': 1, 'No': 1})"
# A line that works on pandas 2, and what the self-check must say if the grader will not run it.
LINES = {
    "size = n[0]": "Write instead: size = n.iloc[0]",
    "size = n[-1] + n.shape[0] - 1": "`.iloc`",
    "size = smf.ols('SBP ~ 1', d)": "names a column",
    "size = float(n)": "Write instead: size = float(n.item())",
    "size = float(n.values)": "newer NumPy",
    "import warnings; warnings.simplefilter('ignore'); size = n[0]": "n.iloc[0]",
    "size = len(d.applymap(str))": "Write `.map`",
    "size = len(d.fillna(method='ffill'))": "`.ffill()`",
    "size = pd.value_counts(d.smoker).sum()": "value_counts",
    "d['k'] = 0; d['k'][:] = 1; size = d.k.sum()": "Assign in one step",
    "d['k'] = np.nan; d['k'].fillna(1, inplace=True); size = d.k.sum()": "Assign in one step",
    "d['k'] = 0; d.loc[:, 'k'] = 0.5; size = 2 * d.k.sum()": "type first",
    "d.age.values[:] = 1; size = d.age.sum()": "d.age.values[:] = 1",
    f"size = np.exp(np.log({SMOKERS})).sum()": "`.astype(int)`",
    "size = d.groupby('female').apply(lambda g: g.female.size).sum()": "no longer has the column",
    "size = len(d) * (d.groupby('female').age.agg(np.var) / d.groupby('female').age.var())[0]": (
        '`.agg("var")`'
    ),
    "pd.set_option('mode.use_inf_as_na', False); size = len(d)": "use_inf_as_na",
    "size = len(d.age.ravel())": "to_numpy",
    "size = len(d) + 0 * len(d.groupby(['female']).get_group(1))": "length-1 tuple",
    "size = np.reshape(d.age.to_numpy(), newshape=-1).size": "newer NumPy",
    "size = np.percentile([len(d)], 50, interpolation='lower')": "`method=`",
    "size = np.sum(1 for _ in d.age)": "newer NumPy",
    "d['k'] = pd.Categorical([1] * len(d), [1, 2]); size = 2 * d.groupby('k').size().mean()": (
        "`observed=False`"
    ),
    "size = len(np.row_stack(d.age.tolist()))": "`np.vstack`",
    "size = np.bincount(d.female * 1.0).sum()": "whole numbers",
    "size = len(d) + 0 * np.cross([1, 2], [3, 4])": "newer NumPy",
    "size = len(d[['age']].assign(k=np.nan).stack())": "`.dropna()`",
    "size = len(d[['age']].assign(k=np.nan).stack().dropna())": None,
    "size = pd.crosstab(d.female, d.smoker, margins=True).iloc[-1, -1]": None,
    "size = len(np.fix(d.sbp))": None,
    "size = np.linalg.eigvals([[len(d)]])[0]": None,
    "d.loc[d.smoker != '', 'smoker'] = 1; size = d.smoker.sum()": None,
    "size = len(d) * (d.dtypes == object).any()": None,
    "size = len(d) * any(np.issubdtype(each, np.number) for each in d.dtypes)": None,
    "import seaborn; seaborn.boxplot(d, x='smoker', palette='Set2')\n    size = len(d)": None,
    "size = len(d) if d.smoker.dtype == 'object' else 0": None,
    "size = d.groupby('female').apply(lambda g: g.age.size).sum()": None,
    f"size = {SMOKERS}.astype(int).sum()": None,
    "size = d.groupby(d.smoker.astype('category')).size().sum()": None,
    "part = d[d.age > 0]; part['k'] = 1; size = part.k.sum()": None,
}


@pytest.fixture(scope="module")
def colab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("colab")
    python = hosted_python("colab", folder / "environment")
    subprocess.run([python, "-m", "pip", "install", "--quiet", write_wheel(folder)], check=True)
    with live_kernel(folder, python) as kernel:
        yield kernel


@pytest.fixture
def kernel(colab, tmp_path):
    colab.start_afresh(tmp_path)
    return colab


@pytest.mark.parametrize("line", LINES)
def test_the_self_check_passes_exactly_what_the_grader_does(kernel, host, rubric, line):
    sources = [rubric.setup, ANSWER.format(line), "self_check('mean_cluster_size')"]
    cells = [v4.new_code_cell(source) for source in sources]
    kernel.run_cells(cells)
    said = " ".join(cells[-1].outputs[0].text.split())
    assert (LINES[line] or RIGHT) in said
    assert (RIGHT in said) == bool(task(mark(cells, rubric, host), "mean_cluster_size").points)


@pytest.mark.parametrize("name", STYLES)
def test_style(kernel, host, rubrics, name):
    passed, printed = check_style(kernel, host, rubrics, name, turn=7)
    if name == "shell_output_unused":  # IPython 7 on Python 3.13 cannot read `lines = !command`
        assert "has a syntax error" in printed
    else:
        assert passed, printed
