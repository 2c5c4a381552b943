"""Commands that reproduce every figure in docs/."""
