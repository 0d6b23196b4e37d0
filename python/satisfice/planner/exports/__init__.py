"""A plan as a file, and as a flowchart."""
