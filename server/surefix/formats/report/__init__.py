"""The evaluation report as HTML and as text."""
