"""Conformal regions. This package sees residuals and scales, and no estimator."""
