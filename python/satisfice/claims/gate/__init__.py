"""Documents in, clean sources out: markup, credentials, instructions, origins and dates."""
