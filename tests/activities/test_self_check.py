import re

import nbformat
import pytest

from depdata.checks import Key
from depdata.checks.practice import PublicTask, public_tasks
from depdata.paths import ACTIVITIES


@pytest.fixture
def run(capsys):
    """Runs code after the setup cell of the learner's Activity 5.1, and returns what it prints."""
    notebook = nbformat.read(ACTIVITIES / "activity_5_1.ipynb", 4)
    namespace = {}
    exec(next(cell.source for cell in notebook.cells if cell.id == "setup"), namespace)

    def run(code):
        exec(code, namespace)
        output = capsys.readouterr()
        assert output.err == ""
        return " ".join(output.out.split())

    return run


POISSON_GLMM = """
def wheeze_risk_ratio(ohio):
    fit = depdata.glmm("wheeze ~ age + smoke", ohio, "child", "poisson")
    return depdata.intervals(depdata.robust(fit), ratios=True).loc["smoke"]
self_check("wheeze_risk_ratio")
"""
BY_DEVIANCE = """
def interferon_effect(cgd):
    model = smf.glm("infections ~ treated", cgd, family=sm.families.Poisson(), exposure=cgd.years)
    fit = model.fit(scale="dev")
    return np.exp([fit.params["treated"], *fit.conf_int().loc["treated"]])
self_check("interferon_effect")
"""


@pytest.mark.parametrize(
    ("activity", "code", "says"),
    [("5_6", POISSON_GLMM, "a Poisson GLMM's result"), ("5_7", BY_DEVIANCE, "from the deviance")],
    ids=["5.6", "5.7"],
)
def test_a_method_that_lands_close_is_told_why_it_is_refused(capsys, activity, code, says):
    notebook = nbformat.read(ACTIVITIES / f"activity_{activity}.ipynb", 4)
    exec(next(cell.source for cell in notebook.cells if cell.id == "setup") + code, {})
    assert says in " ".join(capsys.readouterr().out.split())


def check_size(run, body):
    return run(f"def mean_cluster_size(data): {body}\nself_check('mean_cluster_size')")


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("return len(data) / data.clinic_id.nunique()", "✓ Right: Mean cluster size"),
        ("return len(data) / data.clinic_id.nunique()", "mean_cluster_size(clinics) gives 32.2."),
        ("raise NotImplementedError()", "· Not answered yet"),
        ("return 32.2", "same result whatever it is given"),
        ("return 99", "same result whatever it is given"),
        ("return len(clinics) / clinics.clinic_id.nunique()", "same result whatever it is given"),
        ("return 32.2 + len(data) - 966", "not for other inputs"),
        ("return len(data) / 30", "gives 32.2. That is right, but"),
        ("return data.clinic_size.mean()", "a large clinic counts many times"),
        ("return len(data)", "gives 966. It should give 32.2."),
        ("return len(data) / data.clinic_id.nunique() + (len(data) == 966)", "should give 32.2"),
        ("return data['size']", "Python says: KeyError: 'size'"),
        ("return len(data) / data.clinic_id.nunique", "needs round brackets"),
        ("return data.groupby('clinic_id').size().mean", "has its round brackets"),
        ("return data[clinic_id].nunique()", "needs quotation marks"),
        ("raise len(data) / 30", "Give your result with `return`"),
        ("return mean_cluster_size(data)", "calls itself"),
        ("raise NotImplementedError(); return 1", "still reaches the line"),
        ("return smf.ols('SBP ~ 1', data)", "The columns of `clinics` are: clinic_id, age,"),
        ("return smf.mixedlm('sbp ~ 1', data, groups='clinic')", "columns of `clinics` are"),
        ("return data.clinic.nunique()", "The columns are: clinic_id, age,"),
        ("return data[['age']].groupby('age').clinic", "The columns are: age."),
        ("return data[['age']].groupby('age')['clinic']", "The columns are: age."),
        ("print(32.2)", "printing a result does not return it"),
    ],
)
def test_the_self_check_says_what_happened(run, body, says):
    assert says in check_size(run, body)


@pytest.mark.parametrize(
    ("decimals", "says"), [(3, "✓ Right"), (2, "rounded too far"), (1, "rounded too far")]
)
def test_rounding_that_would_fail_in_marking_fails_the_self_check(run, decimals, says):
    fit = "smf.mixedlm('sbp ~ 1', data, groups='clinic_id').fit()"
    run(f"def sbp_icc(data): return round(depdata.icc({fit}), {decimals})")
    assert says in run("self_check('sbp_icc')")


def test_a_function_that_needs_a_table_changed_in_another_cell_is_told_so(run):
    run("clinics['sbp'] -= 1000")
    said = check_size(run, "return len(data[data.sbp < 0]) / data.clinic_id.nunique()")
    assert "a change that another cell made to `clinics`" in said
    for body in ("return len(data) / 30", "return len(data)", "return len(data) / 30 + 1e-3"):
        assert "a change" not in check_size(run, body)


def check_limits(on_example, on_practice):
    """The message for a function that gives these limits, where 1 and 2 are right, then 3 and 4."""
    example, practice = (
        Key("task", "A task", [[low]], [[{"low": low, "high": low + 1}]], 0.01, 6, [])
        for low in (1.0, 3.0)
    )
    task = PublicTask(1, ["x"], "", "", example, practice)
    return task.check(lambda x: on_example if x == 1 else on_practice)[0].message


def test_a_part_is_called_right_only_if_it_is_right_for_the_example_too():
    assert "You have `low` right" in check_limits((1, 7), (3, 8))
    assert "You have" not in check_limits((6, 7), (3, 8))
    assert "You have" not in check_limits((1, 7), (6, 8))


def test_a_near_miss_on_the_practice_inputs_may_be_another_method():
    assert "Your method may differ" in check_limits((1, 2), (3.02, 4))
    assert "method" not in check_limits((1, 2), (3.5, 4))


def test_a_model_that_cannot_be_estimated_is_not_blamed_on_rounding(run):
    fit = "smf.mixedlm('sbp ~ clinic_id', data, groups='clinic_id').fit()"
    run(f"def sbp_icc(data): f = {fit}; b = f.cov_re.iloc[0, 0]; return b / (b + f.scale)")
    assert "round" not in run("self_check('sbp_icc')")


def test_a_wrong_name_for_an_argument_is_not_taken_for_an_option(run):
    said = run(
        "def design_effect(icc, size): return 1 + (m - 1) * icc\nself_check('design_effect')"
    )
    assert "name 'm' is not defined" in said and "option's letter" not in said


@pytest.mark.parametrize(
    "pick", ["params['urban']", "conf_int().loc['urban']", "conf_int()['urban']"]
)
def test_a_term_that_the_model_lacks_brings_a_list_of_its_terms(run, pick):
    said = check_size(run, f"return smf.ols('sbp ~ clinic_urban', data).fit().{pick}")
    assert "The model's terms are: Intercept, clinic_urban[T.urban]." in said


def test_the_summary_judges_afresh_after_a_helper_changes(run):
    run("def ratio(a, b): return a / b\ndef effective_sample_size(n, deff): return ratio(n, deff)")
    assert "1 of 6 tasks pass" in run("self_check.summary()")
    assert "0 of 6 tasks pass" in run("def ratio(a, b): return a * b\nself_check.summary()")


def test_the_summary_follows_the_latest_definitions(run):
    assert "0 of 6 tasks pass: 0 of 8 points" in run("self_check.summary()")
    run("def effective_sample_size(n, deff): return n / deff")
    assert "1 of 6 tasks pass: 1 of 8 points" in run("self_check.summary()")
    run("def effective_sample_size(n, deff): return n * deff")
    assert "0 of 6 tasks pass" in run("self_check.summary()")


def test_a_later_cell_gets_a_plain_number_from_any_passing_form(run):
    assert "False" in run("print(self_check.passed('effective_sample_size'))")
    run("def effective_sample_size(n, deff): return pd.DataFrame([[n / deff]])")
    assert run("print(self_check.passed('effective_sample_size'))") == "True"
    assert run("print(self_check.result('effective_sample_size', 10, 4))") == "2.5"


def test_a_later_cell_is_not_disturbed_by_a_function_that_prints_and_changes_its_input(run):
    run("def mean_cluster_size(data): print('noise'); return data.pop('age').size / 30")
    shown = run("print(self_check.result('mean_cluster_size', clinics), 'age' in clinics)")
    assert shown == "32.2 True"


def test_after_a_restart_the_learner_is_told_to_run_the_answers_again(run):
    assert "Run the cell that defines `sbp_icc`" in run("self_check('sbp_icc')")
    assert "Some answer cells have not run" in run("self_check.summary()")


@pytest.mark.parametrize("path", sorted(ACTIVITIES.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_result_of_any_form_gets_a_verdict_in_every_task(path):
    setup = next(cell.source for cell in nbformat.read(path, 4).cells if cell.id == "setup")
    results = [0.123, None, "Z", [], (0.1, 0.2), ["a", "b", "c"], {"se": 0.1}, {1.5}, len, True]
    for name, task in public_tasks(re.search(r'globals\(\), "(.*)"', setup)[1]).items():
        for result in results:
            verdict, _ = task.check(lambda *_, result=result: result)
            assert verdict.message and not verdict.passed, (name, result)


def test_an_unknown_task_is_named_calmly(run):
    assert "sbp_icc" in run("self_check('icc')")


def test_a_failing_self_check_raises_only_for_nbgrader_validate(run, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "validate")
    assert "Right" in check_size(run, "return len(data) / data.clinic_id.nunique()")
    with pytest.raises(AssertionError):
        check_size(run, "return 32.2")


def test_an_accepted_method_passes_on_the_lessons_data_too(capsys):
    notebook = nbformat.read(ACTIVITIES / "activity_5_3.ipynb", 4)
    setup = next(cell.source for cell in notebook.cells if cell.id == "setup")
    fit = "depdata.glmm('referred ~ age + smoker + clinic_urban', data, 'clinic_id', nagq=15)"
    answer = f"def urban_glmm(data): return depdata.odds_ratios({fit}).iloc[2]"
    exec(f"{setup}\n{answer}\nself_check('urban_glmm')", {})
    assert "✓ Right" in capsys.readouterr().out
