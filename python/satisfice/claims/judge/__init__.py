"""An entailment model that reads what the rules leave silent."""
