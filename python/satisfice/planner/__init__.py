"""What is learned from past cases: the `learned` decision-maker, and plans."""

from satisfice.planner.exports.plan_file import load_plan
from satisfice.planner.fits import Fits, Fitted, fit_for_run
from satisfice.planner.policy import Plan

__all__ = ["Fits", "Fitted", "Plan", "fit_for_run", "load_plan"]
