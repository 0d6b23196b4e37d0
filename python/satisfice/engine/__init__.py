"""The one run loop, with its budget and workers. Each job supplies a `Job`."""
