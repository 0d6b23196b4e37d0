"""Scoring a batch, and the one renderer that every command's report goes through."""
