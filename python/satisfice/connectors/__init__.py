"""Ready-made connectors: functions from a decision's subject to what one source holds on it."""

from satisfice.connectors._http import http
from satisfice.connectors._sql import sql

__all__ = ["http", "sql"]
