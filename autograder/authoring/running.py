"""Running a solution file's routes, as a learner's answers would be run."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from statsmodels.regression.mixed_linear_model import MixedLM

from autograder.authoring.solution import Solution
from autograder.authoring.tasks import Route, Task
from autograder.errors import CourseError
from depdata.checks import observe


class Runner:
    def __init__(self, solution: Solution) -> None:
        self._namespace: dict[str, Any] = {}
        try:
            exec(solution.setup.source, self._namespace)
        except Exception as error:
            raise CourseError(f"the setup cell fails with {error!r}.") from error
        for task in solution.tasks:  # one solution may call another
            try:
                exec(task.reference.source, self._namespace)
            except Exception as error:
                raise CourseError(f"task {task.name}: its cell fails with {error!r}.") from error

    def run(self, task: Task, route: Route, cases: list[list[Any]]) -> list[dict[str, Any]]:
        namespace = dict(self._namespace)
        exec(route.source, namespace)
        return [observe(namespace[task.name], case) for case in cases]


@contextmanager
def shared_fits() -> Iterator[None]:
    """Fit each mixed model once. Most routes differ only in what they read from the same fit."""
    fit, results = MixedLM.fit, {}

    def fit_once(model: MixedLM, *args: Any, **options: Any) -> Any:
        if model.k_vc:
            return fit(model, *args, **options)
        arrays = (model.endog, model.exog, model.exog_re, model.groups, model.data.row_labels)
        content = [None if array is None else array.tolist() for array in arrays]
        problem = pickle.dumps((content, model.exog_names, model.use_sqrt, args, options))
        if problem not in results:
            results[problem] = fit(model, *args, **options)
        return results[problem]

    with patch.object(MixedLM, "fit", fit_once):
        yield
