"""Sets up, runs and resumes experiments, and decides live requests."""
