"""Prices decisions, compares arms, and judges the differences."""
