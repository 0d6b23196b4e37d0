"""What a strategy or an agent can do with a case."""
