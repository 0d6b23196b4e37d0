"""Batches that are looked at again and again: runs that stop once settled, and live decisions."""
