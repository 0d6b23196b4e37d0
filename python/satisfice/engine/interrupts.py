"""The ways in which the run loop ends a decision from inside the user's code."""


class Unwind(BaseException):
    """Ends a decision from inside the user's code, past any `except Exception` there."""


class Paused(Unwind):
    """The run is stopping. The decision leaves no outcome, and a resume picks it up."""


class Abandoned(Unwind):
    """The decision's time ran out and its outcome is already recorded."""
