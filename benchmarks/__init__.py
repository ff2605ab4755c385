"""Every published figure, measured. Run `python -m benchmarks [name ...]` from the repository's root."""
