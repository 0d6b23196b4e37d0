"""The built-in domains, the register of users' own, and every way to name one."""

from __future__ import annotations

import os
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from satisfice.domains.domain import Domain
from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.inputs.loading import load_object

DEFAULT_DOMAIN = "returns"

BUILT_IN = {
    "returns": "returns:ReturnsDomain",
    "chargebacks": "chargebacks:ChargebacksDomain",
    "access_requests": "access_requests:AccessRequestsDomain",
    "claims": "claims:ClaimsDomain",
}

DomainLike = str | os.PathLike[str] | Domain | type[Domain]
Given = TypeVar("Given", Domain, type[Domain])

_registered: dict[str, Domain] = {}


def register_domain(domain: Given) -> Given:
    """Makes a domain available by its name, in this process. It also works as a class decorator.

    Args:
        domain: A `Domain`, or a subclass of it. It is checked, and returned as it was given.

    Example:
        >>> @register_domain
        ... class Lending(Domain):
        ...     name = "lending"
        ...     sources = (Source("credit_file", cost=2.0),)
        ...     actions = {"lend": "They will repay.", "refuse": "They will not."}
        ...     loss = {"lend": 500, "refuse": 60}
        >>> get_domain("lending").source_ids
        ('credit_file',)
    """
    checked = _instance(domain, "register_domain")
    _registered[checked.name] = checked
    return domain


def get_domain(ref: DomainLike) -> Domain:
    """Finds a domain, checks it and returns it.

    Args:
        ref: A built-in or registered name, a table's YAML file, `module:NAME`, `file.py:NAME`, a
            subclass of `Domain` or an instance. Built in are `returns`, `chargebacks`,
            `access_requests` and `claims`.

    Example:
        >>> list(get_domain("returns").actions)
        ['approve', 'reject', 'escalate']
    """
    if not isinstance(ref, str | os.PathLike):
        return _instance(ref, "domain")
    text = os.fspath(ref)
    if text in _registered:
        return _registered[text]
    if text in BUILT_IN:
        module, _, name = BUILT_IN[text].partition(":")
        return _instance(getattr(import_module(f"{__package__}.{module}"), name), text)
    if is_yaml(text):
        from satisfice.domains.tables import load_table_domain

        return load_table_domain(Path(text))
    if text.endswith(".py"):
        raise InputError(f"{text}: say which domain in it, like {text}:MyDomain.")
    if text.lower().endswith((".csv", ".tsv", ".xlsx", ".jsonl")):
        raise InputError(
            f"{text} is a table. `satisfice init {text} --label COLUMN` writes its domain file."
        )
    if ":" in text:
        return _instance(load_object(text), text)
    raise InputError(
        f"{not_one_of('domain', text, domain_names())} Give your own as FILE.yaml or file.py:NAME."
    )


def domain_names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *_registered]))


def is_yaml(text: str) -> bool:
    return text.lower().endswith((".yaml", ".yml"))


def _instance(found: Any, place: str) -> Domain:
    if isinstance(found, type) and issubclass(found, Domain):
        try:
            found = found()
        except Exception as error:
            raise InputError(
                f"{place}: {found.__name__}() failed ({type(error).__name__}: {error})."
            ) from error
    if not isinstance(found, Domain):
        raise InputError(f"{place}: {quote(found)} is not a Domain. Subclass satisfice.Domain.")
    return found.validate()
