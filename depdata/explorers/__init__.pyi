from .clinic_effects import odds_ratios as odds_ratios
from .clinic_effects import shrinkage as shrinkage
from .cluster_trials import false_positives as false_positives
from .cluster_trials import trial_planner as trial_planner
from .clustering import design_effect as design_effect
from .clustering import icc as icc
from .trial import adherence as adherence
from .trial import interaction as interaction
