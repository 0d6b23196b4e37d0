"""Cost accounting, the paired bootstrap and the penalty sweep, on plain arrays."""

from satisfice.stats._bootstrap import BootstrapResult, paired_bootstrap
from satisfice.stats._costs import check_costs, penalties, total_costs
from satisfice.stats._sweep import BreakEven, SweepResult, penalty_sweep

__all__ = [
    "BootstrapResult",
    "BreakEven",
    "SweepResult",
    "check_costs",
    "paired_bootstrap",
    "penalties",
    "penalty_sweep",
    "total_costs",
]
