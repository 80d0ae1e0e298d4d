"""Ways in which honest learners write a right answer. Each fits any task that takes an argument.

In a style's text, $name is the task's function, $params its parameters, $arg the first of them,
and $example a call's arguments. `SLOW` stands for code that runs for minutes.
"""

import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from string import Template

from nbformat import from_dict, v4

from autograder.course.rubric import grade_id

# The learner's own kernel, which alone has fancyplot, has already sat through it.
SLOW = "__import__('time').sleep(0 if 'ipykernel' in __import__('sys').modules else 600)"
BOOTSTRAP = f"draws = []\nfor _ in range(2):\n    {SLOW}\n    draws.append(1)"
PLT = "import matplotlib.pyplot as plt"
NEEDS_K = "assert K == 1"
NEEDS_MATH = "assert math.floor(1.5) == 1"
CENTRED = "def centred(x): return x - x.mean()"
TABLE = "pd.DataFrame({'x': [1, 2, 3], 'y': [1, 3, 2]})"
OLD = "def $name($params):\n    return 0.123"


@dataclass(frozen=True)
class Style:
    top: tuple = ()  # cells above the setup cell
    above: tuple = ()  # cells above the answer
    inside: str = ""  # the function's first lines
    cell: str = "$answer"  # the answer's cell; also $indented, $body and $renamed (to `attempt`)
    below: tuple = ()  # cells between the answer and its self-check
    later: tuple = ()  # cells after the self-check
    change: Callable | None = None  # of the list of cells, once the learner's kernel has run them
    python: tuple = (3, 11)  # the oldest that the learner can have


def styled(style, cells, task):
    """The released cells with one task answered in this style."""
    head, _, body = re.sub(r" *### \w+ SOLUTION\n?", "", task.reference.source).partition(":\n")
    parameters = list(task.inputs)
    words = {
        "name": task.name,
        "params": ", ".join(parameters),
        "arg": parameters[0],
        "example": f"*[depdata.checks.inputs.build(each) for each in {task.example!r}]",
    }
    lines = textwrap.indent(Template(style.inside).substitute(words), "    ")
    answer = "\n".join(filter(None, [f"{head}:", lines, body.rstrip()]))
    words |= {
        "answer": answer,
        "indented": textwrap.indent(answer, "    "),
        "body": body,
        "renamed": answer.replace(task.name, "attempt", 1),
    }

    def made(texts):
        makers = {"raw:": v4.new_raw_cell, "md:": v4.new_markdown_cell, "": v4.new_code_cell}
        for text in [texts] if isinstance(texts, str) else texts:
            prefix = next(prefix for prefix in makers if text.startswith(prefix))
            cell = makers[prefix](Template(text.removeprefix(prefix)).substitute(words))
            if prefix:  # a copy of the answer's cell keeps its metadata
                cell.metadata = {"nbgrader": {"grade_id": task.name}}
            yield cell

    result = list(made(style.top))
    for cell in from_dict(cells):
        if grade_id(cell) == task.name:
            cell.source = Template(style.cell).substitute(words)
            result += [*made(style.above), cell, *made(style.below)]
        else:
            result += [cell, *made(style.later if grade_id(cell) == f"test_{task.name}" else ())]
    return result


def _without_metadata(cells):
    return [type(cell)({**cell, "metadata": {}, "id": f"c{at}"}) for at, cell in enumerate(cells)]


def _one_cell(cells):
    return [v4.new_code_cell("\n".join(c.source for c in cells if c.cell_type == "code"))]


def _without(unwanted):
    return lambda cells: [cell for cell in cells if not unwanted(cell)]


STYLES = {
    # Imports
    "seaborn_beside_another": Style(above="import seaborn as sns, math", inside=NEEDS_MATH),
    "missing_beside_another": Style(above="import fancyplot, math", inside=NEEDS_MATH),
    "missing_before_semicolon": Style(above="import fancyplot; import math", inside=NEEDS_MATH),
    "missing_in_try": Style(
        above="try:\n    import fancyplot\n    import math\nexcept ImportError:\n    print('no')",
        inside=NEEDS_MATH,
    ),
    "missing_in_with": Style(
        above="import warnings\nwith warnings.catch_warnings():\n    import fancyplot, math",
        inside=NEEDS_MATH,
    ),
    "missing_and_described": Style(
        inside="import traceback\ntry: import absent\nexcept ImportError: traceback.format_exc()"
    ),
    "missing_under_if": Style(
        above="if True:\n    from fancyplot import chart\n    K = 1", inside=NEEDS_K
    ),
    "missing_captured": Style(above="%%capture\nimport fancyplot\nimport math", inside=NEEDS_MATH),
    "missing_timed": Style(above="%%time\nimport fancyplot\nimport math", inside=NEEDS_MATH),
    "missing_star": Style(above="from fancyplot import *", inside="chart($arg).show()"),
    "fallback_for_missing": Style(
        above="try:\n    from nowhere import K\nexcept ImportError:\n    K = 1", inside=NEEDS_K
    ),
    "imports_above_setup": Style(top="import math", inside=NEEDS_MATH),
    "imports_below_answer": Style(inside=NEEDS_MATH, below="import math"),
    "star_import": Style(above="from math import *", inside="assert floor(1.5) == 1"),
    "star_import_of_depdata": Style(above="from depdata import *"),
    "submodule": Style(above="import scipy.stats", inside="assert scipy.stats.norm.cdf(0) == 0.5"),
    "imports_inside": Style(inside="import numpy as np\nimport statsmodels.formula.api as smf"),
    "unused_import_inside": Style(inside="import fancyplot"),
    "unused_from_inside": Style(inside="from fancyplot import chart as c, Chart"),
    "two_imports_inside": Style(inside=f"import fancyplot, math\n{NEEDS_MATH}"),
    "future_import": Style(cell="from __future__ import annotations\n$answer"),
    "shell_install": Style(above="%%capture\n!echo pip install fancyplot\nimport fancyplot"),
    "colab_guard": Style(
        above="try:\n    from google.colab import drive\n    drive.mount('/content/drive')\n"
        "except ImportError:\n    !echo local\nK = 1",
        inside=NEEDS_K,
    ),
    # Output from inside the answer
    "seaborn_plot_inside": Style(above="import seaborn as sns", inside="sns.histplot([1, 2])"),
    "missing_plot_inside": Style(above="import fancyplot as fp", inside="fp.chart($arg).show()"),
    "missing_plot_stored": Style(inside="import fancyplot\nc = fancyplot.chart($arg)\nc.show()"),
    "missing_plot_unpacked": Style(
        inside="import fancyplot\nleft, right = fancyplot.panels()\nprint(f'{left:.1f}')"
    ),
    "missing_plot_and_own_except": Style(
        inside="import fancyplot\ntry:\n    k = {}['k']\nexcept KeyError:\n    k = 1\n"
        "if k != 1: return None"
    ),
    "plot_in_helper": Style(
        above="def look(x):\n    import fancyplot\n    return fancyplot.chart(x)", inside="look(1)"
    ),
    "saves_a_figure": Style(above=PLT, inside="plt.figure().savefig('figures/a.png', dpi=9)"),
    "saves_a_table": Style(inside="pd.Series([1]).to_csv('figures/a.csv')"),
    "writes_a_log": Style(inside="with open('figures/log.txt', 'a') as log:\n    log.write('x')"),
    "opens_a_log": Style(inside="log = open('figures/log.txt', 'a')\nlog.write('x')\nlog.close()"),
    "shows_a_plot": Style(above=f"%matplotlib inline\n{PLT}", inside="plt.figure()\nplt.show()"),
    "displays": Style(inside="display($arg)\nprint($arg)"),
    "displays_markdown": Style(
        above="from IPython.display import Markdown, display", inside="display(Markdown('**a**'))"
    ),
    "progress_bar": Style(above="from tqdm.auto import tqdm", inside="for _ in tqdm([1]): pass"),
    "warns": Style(inside="import warnings\nwarnings.warn('careful')"),
    "logs": Style(above="import logging", inside="logging.getLogger('mine').warning('fitting')"),
    "hides_warnings": Style(above="import warnings", inside="warnings.filterwarnings('ignore')"),
    "catches_its_own_errors": Style(
        cell="$renamed\ndef $name($params):\n    try:\n        import fancyplot\n"
        "        return attempt($params)\n    except Exception as error:\n        print(error)"
    ),
    # Old attempts
    "parked_as_raw": Style(below=f"raw:{OLD}"),
    "parked_as_markdown": Style(later=f"md:{OLD}"),
    "parked_above": Style(above=f"raw:{OLD}"),
    "commented_out": Style(later="# def $name($params):\n#     return 0"),
    "parked_in_a_string": Style(later=f"'''\n{OLD}\n'''"),
    "parked_under_if_false": Style(later=f"if False:\n{textwrap.indent(OLD, '    ')}"),
    "parked_under_a_magic": Style(later=f"%%script false --no-raise-error\n{OLD}"),
    "wrong_attempt_above": Style(above=OLD),
    "broken_attempt_above": Style(above="def $name($params):\n    return (1 +"),
    "broken_attempt_later": Style(later="def $name($params):\n    return (1 +"),
    "stub_left_above": Style(cell="def $name($params):\n    raise NotImplementedError()\n$answer"),
    "stub_line_left_below": Style(cell="$answer\n    raise NotImplementedError()"),
    "answer_in_a_new_cell": Style(
        cell="def $name($params):\n    raise NotImplementedError()", below="$answer"
    ),
    # Trying things out
    "leading_space_call": Style(below=" $name($example)  # should return 32.2"),
    "leading_space_print": Style(below="  print('it should return this')"),
    "call_in_answer_cell": Style(cell="$answer\n\n$name($example)"),
    "failing_call_later": Style(later="$name()"),
    "own_assertion_fails": Style(cell="$answer\nassert $name($example) == 'what I expected'"),
    "result_takes_the_name": Style(later="$name = $name($example)"),
    "help_and_timing": Style(below=("$name?", "%time $name($example)", "%who")),
    "prose_in_a_code_cell": Style(later="This is what I think it's doing"),
    "automagic": Style(above=("pwd", "ls")),
    "extensions": Style(top="%load_ext autoreload\n%config InlineBackend.figure_format = 'svg'"),
    "magic_inside": Style(inside="%matplotlib inline\n!echo fitting"),
    "html_cell": Style(above="%%html\n<b>Mine</b>"),
    "asks_for_input": Style(above="who = input('Name? ')"),
    "four_bootstraps": Style(above=(BOOTSTRAP,) * 4),
    "six_bootstraps_later": Style(later=tuple(f"fit{n} = {SLOW}" for n in range(6))),
    "bootstrap_of_the_answer": Style(cell=f"$answer\n{BOOTSTRAP}"),
    "slow_beside_a_constant": Style(above=f"%%time\nK = 1\nfit = {SLOW}", inside=NEEDS_K),
    "slow_namesake_of_a_local": Style(above=f"model = fit = formula = estimate = se = {SLOW}"),
    # Helpers and variables
    "helper": Style(above="$renamed", cell="def $name($params):\n    return attempt($params)"),
    "helper_below": Style(
        cell="def $name($params):\n    return attempt($params)", below="$renamed"
    ),
    "helper_redefined_later": Style(
        above="$renamed",
        cell="def $name($params):\n    return attempt($params)",
        later=("def attempt(*_):\n    return 0", BOOTSTRAP),
    ),
    "constant_reused_later": Style(above="K = 1", inside=NEEDS_K, later="for K in range(5): pass"),
    "list_built_up": Style(above=("K = []", "K.append(1)"), inside="assert K == [1]"),
    "list_built_in_a_loop": Style(above="K = []\nfor k in [1]: K += [k]", inside="assert K == [1]"),
    "dict_filled_in": Style(above=("K = {}", "K['a'] = 1"), inside="assert K['a'] == 1"),
    "filled_through_an_alias": Style(above="K = []\nsame = K\nsame.append(1)", inside="K[0]"),
    "filled_by_a_function": Style(
        above=("K = []\ndef add(to): to.append(1)", "add(K)"), inside="assert K == [1]"
    ),
    "set_by_global": Style(above="def start():\n    global K\n    K = 1\nstart()", inside=NEEDS_K),
    "set_by_exec": Style(above="exec('K = 1')", inside=NEEDS_K),
    "set_through_globals": Style(above="globals()['K'] = 1", inside=NEEDS_K),
    "set_by_with": Style(above="import io\nwith io.StringIO('1') as K: pass", inside="K.closed"),
    "attribute_on_a_class": Style(above=("class S: pass", "S.k = 1"), inside="assert S.k == 1"),
    "method_added_to_pandas": Style(
        above="pd.Series.one = lambda self: 1", inside="assert pd.Series().one() == 1"
    ),
    "column_added_in_place": Style(
        above=("K = pd.DataFrame({'a': [1]})", "K.rename(columns={'a': 'b'}, inplace=True)"),
        inside="K['b']",
    ),
    "set_by_walrus": Style(above="print(K := 1)", inside=NEEDS_K),
    "set_by_unpacking": Style(above="K, (L, *M) = 1, (2, 3)", inside="assert K + L == M[0]"),
    "set_under_time": Style(above="%time K = 1", inside=NEEDS_K),
    "read_by_eval": Style(above="K = 1", inside="assert eval('K') == 1"),
    "read_by_query": Style(above="K = 1", inside="pd.DataFrame({'a': [1]}).query('a == @K')"),
    "read_by_a_formula": Style(above=CENTRED, inside=f"smf.ols('y ~ centred(x)', {TABLE})"),
    "formula_in_parts": Style(
        above=CENTRED, inside=f"term = 'centred(np.log(x))'\nsmf.ols('y ~ ' + term, {TABLE})"
    ),
    "formula_on_two_lines": Style(
        above=CENTRED, inside=f"smf.ols('''y ~ x\n + centred(x)''', {TABLE})"
    ),
    "variable_as_a_term": Style(
        above="w = [1, 2, 4]", inside=f"term = 'w'\nsmf.ols(f'y ~ {{term}}', {TABLE})"
    ),
    "read_through_globals": Style(above="K = 1", inside="globals()['K']"),
    "read_by_pandas_eval": Style(above="K = 1", inside="pd.eval('K + 1')"),
    "helpers_called_after_bootstraps": Style(
        above=(
            *(BOOTSTRAP,) * 4,
            "L, M = [], {}\ndef start(to):\n    global K\n    K = to['a'] = 1\n    L.append(1)",
            "start(M)",
        ),
        inside="assert K == L[0] == M['a']",
    ),
    "class_filled_by_an_instance": Style(
        above=("class S:\n    seen = []\n    def __init__(self): S.seen.append(1)", "s = S()"),
        inside="S.seen[0]",
    ),
    "registered_by_a_decorator": Style(
        above="import functools\n@functools.singledispatch\ndef f(x): raise TypeError\n"
        "@f.register\ndef _(x: int): pass",
        inside="f(1)",
    ),
    "deleted_later": Style(above="K = 1", inside=NEEDS_K, later="del K"),
    "builtin_shadowed_later": Style(inside="assert sum([1]) == 1", later="sum = 966"),
    "module_shadowed_later": Style(later="smf = sm = np = pd = 'a summary'"),
    "counts_its_calls": Style(above="calls = 0", inside="global calls\ncalls += 1"),
    "set_in_the_setup_cell": Style(top="K = 1", inside=NEEDS_K),
    # What only IPython has
    "environment_variable": Style(above=("%env K=1", "import os"), inside="os.environ['K']"),
    "last_result": Style(above=("0 + 1", "K = _"), inside=NEEDS_K),
    "shell_settings": Style(inside="get_ipython().config.InlineBackend.figure_format = 'svg'"),
    "shell_output_unused": Style(inside="files = !echo a"),
    "display_handle": Style(inside="display('fitting', display_id=True).update('done')"),
    "imported_display_handle": Style(
        above="from IPython.display import display",
        inside="line = display('fitting', display_id='mine')\nline.update('done')",
    ),
    "builtin_freed_by_xdel": Style(above=("sum = 5", "%xdel sum"), inside="sum([1])"),
    "builtin_freed_by_reset": Style(top=("sum = 5", "%reset -f"), inside="sum([1])"),
    "signs_their_name": Style(above="import getpass", inside="print(getpass.getuser())"),
    # Other ways to make a function
    "alias": Style(cell="$renamed\n$name = attempt"),
    "alias_below_the_stub": Style(
        cell="def $name($params):\n    raise NotImplementedError()",
        below="$renamed\n$name = attempt",
    ),
    "library_object_below_the_stub": Style(
        cell="def $name($params):\n    raise NotImplementedError()",
        below=("$renamed", "import functools\n$name = functools.partial(attempt)"),
    ),
    "named_lambda": Style(cell="$renamed\n$name = lambda *given: attempt(*given)"),
    "method": Style(
        cell="$renamed\nclass Study:\n    def go(self, *given): return attempt(*given)\n"
        "$name = Study().go"
    ),
    "decorated": Style(
        above="def timed(f):\n    def inner(*a): return f(*a)\n    return inner",
        cell="@timed\n$answer",
    ),
    "annotated": Style(cell="def $name($params, *, digits: int = 3) -> 'pd.Series':\n$body"),
    "default_from_a_variable": Style(above="K = 1", cell="def $name($params, k=K):\n$body"),
    "under_main_guard": Style(cell="if __name__ == '__main__':\n$indented"),
    "pasted_with_an_indent": Style(cell="$indented"),
    "captured": Style(cell="%%capture\n$answer"),
    "timed": Style(cell="\n%%time\n$answer"),
    "windows_line_ends": Style(cell="# caf\u00e9 \u03c3\u00b2\r\n$answer\r\n"),
    "greek_names": Style(above="\u03c3 = 1; K = \u03c3", inside=NEEDS_K),
    "awaits": Style(above="import asyncio\nK = await asyncio.sleep(0, 1)", inside=NEEDS_K),
    # Files
    "written_helper": Style(
        above=("%%writefile helper.py\nK = 1", "from helper import K"), inside=NEEDS_K
    ),
    "written_helper_inside": Style(
        above="%%writefile tools.py\nK = 1", inside="import tools\nassert tools.K == 1"
    ),
    "written_and_run": Style(above=("%%writefile mine.py\nK = 1", "%run mine.py"), inside=NEEDS_K),
    "written_by_python": Style(
        above=("with open('made.py', 'w') as file: file.write('K = 1')", "from made import K"),
        inside=NEEDS_K,
    ),
    "answer_in_a_written_file": Style(
        cell="%%writefile answers.py\nimport numpy as np, pandas as pd, depdata\n"
        "import statsmodels.api as sm, statsmodels.formula.api as smf\n$answer",
        below="from answers import $name",
    ),
    "reads_the_lessons_file": Style(inside="assert len(pd.read_csv('phaa_clinics.csv')) == 966"),
    "reads_it_above": Style(
        above="K = len(pd.read_csv('./phaa_clinics.csv')) // 966", inside=NEEDS_K
    ),
    "reads_it_by_a_long_path": Style(
        above="K = len(pd.read_csv('figures/../phaa_clinics.csv')) // 966", inside=NEEDS_K
    ),
    "saves_and_reads_back": Style(
        above=("pd.Series([1]).to_csv('k.csv')", "K = len(pd.read_csv('k.csv'))"), inside=NEEDS_K
    ),
    "makes_a_folder_first": Style(
        above="import os\nos.makedirs('out', exist_ok=True)", inside="open('out/a', 'w').close()"
    ),
    # Newer Python
    "same_quotes_in_f_string": Style(
        inside='row = {"se": 1.5}\nassert f"{row["se"]:.2f}{"\\n".join("ab")}" == "1.50a\\nb"',
        python=(3, 12),
    ),
    "f_string_beside_a_magic": Style(
        above='%matplotlib inline\nK = int(f"{ {"a": 1}["a"] }")', inside=NEEDS_K, python=(3, 12)
    ),
    # What becomes of the file
    "metadata_lost": Style(change=_without_metadata),
    "merged_into_one_cell": Style(change=_one_cell),
    "setup_deleted": Style(change=_without(lambda cell: grade_id(cell) == "setup")),
    "checks_deleted": Style(change=_without(lambda cell: grade_id(cell).startswith("test_"))),
    "text_deleted": Style(
        change=_without(lambda cell: cell.cell_type != "code" and not cell.metadata)
    ),
    "run_from_the_bottom": Style(above="K = 1", inside=NEEDS_K, change=lambda cells: cells[::-1]),
    "built_up_from_the_bottom": Style(
        above=("M = 1", "L = [M]", "K = {}", "K['a'] = L"),
        inside="K['a']",
        change=lambda cells: cells[::-1],
    ),
    "colab_form": Style(
        cell="#@title Mine\nK = 1 #@param\n$answer", inside=NEEDS_K, change=_without_metadata
    ),
    "cells_doubled": Style(change=lambda cells: [each for cell in cells for each in (cell, cell)]),
}
