"""Routing results as documents."""
