# Dollars per million tokens, for the stand-in's two models.
models:
  large: {input_per_mtok: 15, output_per_mtok: 75}
  small: {input_per_mtok: 0.25, output_per_mtok: 2}
