"""What the items of a routing run show."""
