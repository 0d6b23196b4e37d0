"""What is set up in this folder: the domain, its settings, its data and the saved results."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from satisfice.domains.registry import DomainLike
    from satisfice.inputs.config import ConfigLike

__all__ = ["overview", "to_text"]


def overview(
    cfg: ConfigLike = None, domain: DomainLike | None = None, *, problems: int = 5
) -> dict[str, Any]:
    """A plain dict, with the latest `problems` from the log of failures. Nothing is written."""
    from satisfice.experiments.status import gather

    return gather(cfg, domain, problems)


def to_text(summary: dict[str, Any]) -> str:
    """What `overview` gives, for a terminal."""
    from satisfice.experiments.status import as_document
    from satisfice.render.terminal import to_text as render

    return render(as_document(summary))


# In the package this function hides its module, so it carries the module's names.
vars(overview).update(overview=overview, to_text=to_text)
