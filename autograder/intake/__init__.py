"""The way in: from a download or a folder to one clean notebook a student and activity.

tree lists the files, layout and platforms say whose they are, notebooks reads them, recognise
says which activity each answers, attempts picks one of several, history weighs it against
earlier runs, and collecting joins these up.
"""

from autograder.intake.collecting import collect
from autograder.intake.records import Intake, Problem, Submission

__all__ = ["Intake", "Problem", "Submission", "collect"]
