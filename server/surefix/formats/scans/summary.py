"""What the reader reports about a file, and the error with which it asks for an option."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from surefix.errors import InputError

_MAX_LISTED_HEADINGS = 20  # keeps a line readable when a file has hundreds of columns

type OptionName = Literal["grid_m", "range_unit", "column"]


@dataclass(frozen=True)
class ColumnUse:
    """How one column of a file was read."""

    heading: str
    field: str | None  # None if the column was ignored
    ap: str | None  # set if the column belongs to one AP
    example: str | None  # the first non-empty cell


@dataclass(frozen=True)
class ImportSummary:
    source: str | None  # the path of the file
    columns: Sequence[ColumnUse]
    notes: Sequence[str] = ()  # values that were dropped or converted

    def format_lines(self) -> list[str]:
        used = [
            column.heading if column.heading == column.field else f"{column.heading} as {column.field}"
            for column in self.columns
            if column.field and not column.ap
        ]
        for field in dict.fromkeys(column.field for column in self.columns if column.ap):
            headings = [column.heading for column in self.columns if column.ap and column.field == field]
            span = headings[0] if len(headings) == 1 else f"{headings[0]} to {headings[-1]}"
            used.append(f"{span} as {field} ({len(headings):,} per-AP column{'s' * (len(headings) > 1)})")
        ignored = [column.heading for column in self.columns if column.heading and not column.field]
        prefix = f"{self.source}: " if self.source else ""
        return [
            f"{prefix}used {', '.join(used)}; ignored {format_headings(ignored) or 'no column'}.",
            *(prefix + note for note in self.notes),
        ]


def format_headings(headings: Sequence[str]) -> str:
    omitted_count = len(headings) - _MAX_LISTED_HEADINGS
    listed = ", ".join(headings[:_MAX_LISTED_HEADINGS])
    return f"{listed} and {omitted_count:,} more" if omitted_count > 0 else listed


class OptionRequiredError(InputError):
    """The file is ambiguous until the user sets `option`, for example to one of `values`.

    `question` names no flag or parameter, so that the console can show it as it is.
    """

    def __init__(self, question: str, option: OptionName, values: Sequence[str]) -> None:
        super().__init__(question, option, values)
        self.question, self.option, self.values = question, option, values
        self.columns: Sequence[ColumnUse] = ()

    def format_message(self, syntax: Literal["python", "shell", "query"]) -> str:
        """Return the question, followed by its answers in the syntax of one interface."""
        answers = (_format_answer(self.option, value, syntax) for value in self.values)
        return f"{self.question} ({' or '.join(answers)})"

    def __str__(self) -> str:
        return self.format_message("python")


def _format_answer(option: OptionName, value: str, syntax: str) -> str:
    match syntax, option:
        case "shell", _:
            return f"--{option.replace('_', '-')} {shlex.quote(value)}"
        case "python", "column":
            return f"columns=[{value!r}]"
        case "python", "range_unit":
            return f"range_unit={value!r}"
    return f"{option}={value}"
