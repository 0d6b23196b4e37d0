"""The decision-makers, which give the label: rules, a learned model, or a language model."""
