# ruff: noqa: F401  (each page of the book starts with these names)
import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

import depdata

clinics = depdata.load_clinics()
visits = depdata.load_visits()
