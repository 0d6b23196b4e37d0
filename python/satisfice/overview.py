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
    """What is set up in this folder: the domain, settings, data and saved results, as a dict.

    Nothing is written. `satisfice.overview.to_text` lays the dict out.

    Args:
        cfg: A configuration, or its file; by default `config/default.yaml`, if there is one.
        domain: Anything that `get_domain` takes; by default the configuration's.
        problems: How many of the latest failed decisions to list.

    Example:
        >>> summary = overview(domain="returns")
        >>> summary["domain"]["fallback"], summary["results"]["saved_experiments"]
        ('escalate', 0)
    """
    from satisfice.experiments.status import gather

    return gather(cfg, domain, problems)


def to_text(summary: dict[str, Any]) -> str:
    """The overview as plain text, for a terminal.

    Args:
        summary: What `overview` returned.

    Example:
        >>> print(to_text(overview()))
        Satisfice ... Domain: returns. ...
    """
    from satisfice.experiments.status import as_document
    from satisfice.render.terminal import to_text as render

    return render(as_document(summary))


# In the package this function hides its module, so it carries the module's names.
vars(overview).update(overview=overview, to_text=to_text)
