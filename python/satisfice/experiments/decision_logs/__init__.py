"""Imports logs and traces as batches, and exports batches as logs."""
