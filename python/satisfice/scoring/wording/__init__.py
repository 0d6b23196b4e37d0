"""Puts what scoring found into words, tables and charts."""
