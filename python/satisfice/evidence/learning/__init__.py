"""What is learned from past cases: the `learned` decision-maker, and plans."""

from satisfice.evidence.learning.fits import Fits, Fitted, fit_for_run
from satisfice.evidence.learning.plan import Plan
from satisfice.evidence.learning.saving import load_plan

__all__ = ["Fits", "Fitted", "Plan", "fit_for_run", "load_plan"]
