"""Domains made from a table of past decisions and a short YAML file."""

from __future__ import annotations

from pathlib import Path

from satisfice.domains.domain import Domain
from satisfice.domains.tables.domain import TableDomain
from satisfice.domains.tables.spec import read_spec
from satisfice.inputs.errors import InputError


def load_table_domain(path: Path) -> Domain:
    """The domain that a YAML file describes. Its tables are not opened until cases are wanted."""
    domain = TableDomain(*read_spec(path))
    try:
        return domain.validate()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
