"""Compares a claim with what a page says. `search.find` is the way in."""
