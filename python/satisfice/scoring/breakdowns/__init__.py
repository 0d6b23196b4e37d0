"""A batch's costs, split by group and by penalty. They are worked out only to be shown."""
