"""A batch's costs, split by group, penalty and source. They are worked out when shown."""
