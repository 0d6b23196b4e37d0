"""Takes a pipeline over a golden set."""
