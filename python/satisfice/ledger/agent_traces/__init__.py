"""OpenTelemetry traces of an agent, read as decisions."""
