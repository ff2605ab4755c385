"""How good a model is: its stored report, the full evaluation, and the check before activation."""
