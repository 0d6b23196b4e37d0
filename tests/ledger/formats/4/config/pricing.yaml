version: sample
models:
  house: {input_per_mtok: 10, output_per_mtok: 20}
