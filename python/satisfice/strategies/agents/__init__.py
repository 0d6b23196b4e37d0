"""What a strategy needs to be an agent: metered model calls, and an event loop."""
