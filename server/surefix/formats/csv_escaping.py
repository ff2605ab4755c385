"""Reversible escaping of user text in CSV cells, against formula injection (CWE-1236)."""

import polars as pl


def escape_text(text: pl.Expr) -> pl.Expr:
    """Add apostrophes so that a spreadsheet runs no formula and trimming removes no outer space."""
    return text.str.replace(r"^('*[=+\-@\s])", "'$1").str.replace(r"(\s'*)$", "$1'")


def unescape_text(text: pl.Expr) -> pl.Expr:
    """Invert `escape_text`."""
    return text.str.replace(r"^'('*[=+\-@\s])", "$1").str.replace(r"(\s'*)'$", "$1")
