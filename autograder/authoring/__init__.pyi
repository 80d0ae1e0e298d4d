from .notebooks import build_source as build_source
from .notebooks import learner_notebook as learner_notebook
from .solution import SOLUTIONS as SOLUTIONS
from .solution import read_solution as read_solution
from .testcells import hidden_key as hidden_key
