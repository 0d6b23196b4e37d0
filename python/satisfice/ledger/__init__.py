"""Outcomes, the prices that score them, and the store that keeps them."""
