"""Running a solution file's code, as a learner's answers would be run."""

import ast
import inspect
import pickle
from contextlib import chdir
from copy import deepcopy
from types import SimpleNamespace
from typing import Any, ClassVar

import statsmodels.formula.api as smf
from statsmodels.regression.mixed_linear_model import MixedLM

from autograder.authoring.solution import Solution, without_magics
from autograder.authoring.tasks import Cases, Route, Task
from autograder.errors import CourseError
from depdata.checks.observing import observe, silence

_FITS_KEPT = 200


class Runner:
    """Holds what the setup cell and the reference solutions define, and runs routes beside it."""

    def __init__(self, solution: Solution) -> None:
        self._folder = solution.path.parent.resolve()
        self._namespace: dict[str, Any] = {}
        self._define(without_magics(solution.setup_with_tables), "the setup cell")
        for task in solution.tasks:  # one solution may call another
            self._define(task.reference.source, f"task {task.name}: its cell")
        # Only this namespace sees the subclass: statsmodels itself is left as it is.
        shared = SimpleNamespace(**vars(smf) | {"mixedlm": _FittedOnce.from_formula})
        self._namespace |= {name: shared for name, value in self._namespace.items() if value is smf}

    def run(self, task: Task, route: Route, cases: Cases) -> list[dict[str, Any]]:
        """What `observe` reports of the route, for each case."""
        namespace = dict(self._namespace)
        with chdir(self._folder):
            exec(route.source, namespace)
            return [observe(namespace[task.name], case) for case in cases]

    def why_untrue(self, fact: str) -> str:
        """Nothing if the fact's last line is true."""
        namespace = dict(self._namespace)
        try:
            *steps, last = ast.parse(fact).body
            with chdir(self._folder), silence():
                exec(compile(ast.Module(steps, []), "a fact", "exec"), namespace)
                return "" if eval(ast.unparse(last), namespace) else "is not true"
        except Exception as error:
            return f"fails with {error!r}"

    def _define(self, code: str, where: str) -> None:
        try:
            with chdir(self._folder), silence():
                exec(code, self._namespace)
                # Before 3.14, as on Colab, Python reads a function's annotations at once.
                for value in filter(inspect.isfunction, self._namespace.values()):
                    if value.__globals__ is self._namespace:
                        inspect.get_annotations(value)
        except (Exception, SystemExit) as error:
            raise CourseError(f"{where} fails with {type(error).__name__}: {error}") from error


class _FittedOnce(MixedLM):
    """Most routes differ only in what they read from the same fit, so each fit is made once."""

    fits: ClassVar[dict[bytes, Any]] = {}
    _latest: tuple[bytes, Any] = b"", None

    def get_fe_params(self, *arguments: Any, **options: Any) -> Any:
        """The likelihood and its gradient ask for the same ones, at each step of the search."""
        if (point := pickle.dumps((arguments, options))) != self._latest[0]:
            self._latest = point, super().get_fe_params(*arguments, **options)
        return deepcopy(self._latest[1])

    def fit(self, *arguments: Any, **options: Any) -> Any:
        if self.k_vc:
            return super().fit(*arguments, **options)
        arrays = (self.endog, self.exog, self.exog_re, self.groups, self.data.row_labels)
        content = [None if array is None else array.tolist() for array in arrays]
        problem = pickle.dumps((content, self.exog_names, self.use_sqrt, arguments, options))
        if problem not in self.fits:
            if len(self.fits) == _FITS_KEPT:
                del self.fits[next(iter(self.fits))]
            self.fits[problem] = super().fit(*arguments, **options)
        return self.fits[problem]
