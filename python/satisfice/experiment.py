"""The names that programs import from here. They are defined in `experiments`."""

from satisfice.experiments.experiment import Experiment as Experiment
from satisfice.experiments.experiment import run_case as run_case
from satisfice.experiments.result import ExperimentResult as ExperimentResult
