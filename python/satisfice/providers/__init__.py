"""Model clients, their prices, and redaction of keys."""
