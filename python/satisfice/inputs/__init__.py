"""Readers of what users give us: config, tables, JSON Lines and `file.py:NAME`."""
