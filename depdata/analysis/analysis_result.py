"""What `analyse` returns."""

import html
import textwrap
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from depdata.analysis import wording
from depdata.analysis.choosing import Choice
from depdata.analysis.methods import methods_paragraph, table_title
from depdata.analysis.script import reproducing_code
from depdata.analysis.study import Study
from depdata.analysis.study_checks import run_checks
from depdata.spellings import as_typed
from depdata.stats.glmm_result import Summary
from depdata.stats.marginal_model import MarginalFit
from depdata.stats.robust import hotelling_test, intervals

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Paragraph(str):
    """Text that a notebook shows as a paragraph."""

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self)}</p>"


class Analysis:
    """A finished analysis. A notebook shows all of it, and so does `print`.

    Attributes:
        table: `estimate`, `low`, `high` and `p` by term, on the reported scale. With no
            predictors, its one row is the mean, prevalence or rate.
        coefficients: The table of `robust`, on the model's own scale.
        title: The outcome, the event and the scale, in a line.
        checks: Each check's `verdict`, "OK" or "LOOK", and its `finding`.
        methods: A paragraph for a report.
        data: The table that was analysed, as it was given.
        code: Lines that reproduce `table` from a DataFrame called `data`.
    """

    def __init__(self, study: Study, choice: Choice, ordinary: MarginalFit) -> None:
        self._study, self._choice, self._ordinary = study, choice, ordinary
        self.data = study.data
        self.coefficients = choice.tests
        self._require_replication()
        self.table = intervals(self.coefficients, ratios=study.estimand.is_ratio)
        if study.estimand.family == "binomial" and not study.terms:
            self.table.iloc[:, :3] = 1 - 1 / (1 + self.table.iloc[:, :3])  # from odds to risk
        self.title = table_title(study)

    @cached_property
    def checks(self) -> pd.DataFrame:
        return run_checks(self._study, self._choice, self._ordinary)

    @cached_property
    def methods(self) -> Paragraph:
        return Paragraph(methods_paragraph(self._study, self._choice))

    @cached_property
    def code(self) -> Summary:
        return Summary(reproducing_code(self._study, self._choice))

    def report(self) -> pd.DataFrame:
        """The table in words and rounded numbers, with a joint test for each set of categories.

        Returns:
            A DataFrame of text. The intercept is left out, unless it is all that there is.
        """
        study, sandwich, rows = self._study, self._choice.sandwich, {}
        ratio = study.estimand.is_ratio
        if not study.terms:
            overall = wording.with_interval(self.table.iloc[0, :3], ratio)
            return pd.DataFrame([overall], ["Overall"], [study.estimand.average_name, "95% CI"])
        names = wording.coefficient_labels(study)
        for term in study.terms:
            for k in term.coefficients:
                *limits, p = self.table.iloc[k]
                rows[names[k]] = [*wording.with_interval(limits, ratio), wording.p_text(p)]
            if len(term.coefficients) > 1 and not wording.partners(study, term):
                try:
                    p = wording.p_text(hotelling_test(sandwich, term.coefficients)["p"])
                except ValueError:
                    p = "too few clusters"
                rows[wording.joint_test_label(study, term)] = ["", "", p]
        columns = [study.estimand.measure_name, "95% CI", "p"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns)

    def describe_data(self) -> pd.DataFrame:
        """Summarise each column that the analysis used, before any row was left out.

        Returns:
            A DataFrame by column, with the numbers `present` and `missing`, and its `values`.
        """
        rows = {
            name: [column.count(), column.isna().sum(), _values(column, name in self._study.groups)]
            for name, column in self._study.all_rows.items()
        }
        return pd.DataFrame.from_dict(rows, "index", columns=["present", "missing", "values"])

    def forest_plot(self) -> "Figure":
        """Draw each estimate with its 95% interval.

        Returns:
            A matplotlib Figure. `.savefig("forest.png", dpi=300)` saves it.
        """
        from depdata.analysis import plots  # matplotlib is slow to import

        return plots.draw_forest(self._study, self.table, self.title)

    def cluster_plots(self) -> "Figure":
        """Draw each cluster's outcome against its size, and residuals against fitted values.

        Returns:
            A matplotlib Figure.
        """
        from depdata.analysis import plots

        return plots.draw_clusters(self._study, self._ordinary.fittedvalues.to_numpy())

    def __repr__(self) -> str:
        checks = [
            textwrap.fill(f"{verdict:5} {name}. {finding}", 88, subsequent_indent=" " * 6)
            for name, verdict, finding in self.checks.itertuples()
        ]
        parts = [self.title, self.report().to_string(), "\n".join(checks)]
        return "\n\n".join([*parts, textwrap.fill(self.methods, 88), self.code])

    def _repr_html_(self) -> str:
        return (
            f"{self.checks_html()}{self.report_html()}{self.methods._repr_html_()}"
            f"<pre>{html.escape(self.code)}</pre>"
        )

    def report_html(self) -> str:
        """The report under its title, as HTML that pastes into a word processor."""
        table = self.report().rename_axis("Term").reset_index()
        return f"<p><b>{html.escape(self.title)}</b></p>{_html_table(table)}"

    def checks_html(self) -> str:
        """The checks as HTML, with those that need a look first."""
        checks = self.checks.sort_values("verdict", kind="stable").reset_index()
        table = _html_table(checks[["verdict", "check", "finding"]].rename(columns=str.capitalize))
        return table.replace(">LOOK<", "><b>LOOK</b><")

    def _require_replication(self) -> None:
        errors = self.coefficients["se"].to_numpy()
        alone = np.flatnonzero(np.isnan(errors))
        if len(alone):
            raise ValueError(
                f"The estimate for {wording.coefficient_labels(self._study)[alone[-1]]} rests on "
                f"a single {self._study.groups[0]}, so nothing shows how much it could vary by "
                "chance. Correct any typing error, merge that category with another, or leave "
                "the predictor out."
            )


def _values(column: pd.Series, is_cluster: bool) -> str:
    counts = column.value_counts()
    with suppress(TypeError):  # numbers beside text have no order
        counts = counts.sort_index()
    if is_cluster or (len(counts) > 5 and column.dtype.kind not in "iuf"):
        return f"{len(counts):,} labels"
    if len(counts) > 5:
        return f"{column.min():g} to {column.max():g}, mean {column.mean():.4g}"
    return ", ".join(f"{as_typed(value)} ({n:,})" for value, n in counts.items())


def _html_table(table: pd.DataFrame) -> str:
    left = 'style="text-align: left"'
    made = table.to_html(index=False, border=0)
    return made.replace("<td>", f"<td {left}>").replace("<th>", f"<th {left}>")
