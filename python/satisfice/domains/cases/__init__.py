"""Past cases: their shape, their files, and what is checked of them before a run."""
