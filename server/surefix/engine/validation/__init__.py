"""Cross-validation: held-out scans, replayed through the fix pipeline in each scenario."""
