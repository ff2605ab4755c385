"""Markdown tables, and targets shown beside what was measured."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, geometric_mean

Cell = str | int | float | None


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]  # floats get two decimals
    note: str = ""

    def format_markdown(self) -> str:
        lines = [self.headings, ["---"] * len(self.headings), *self.rows]
        grid = "\n".join(f"| {' | '.join(map(_format_cell, line))} |" for line in lines)
        return f"### {self.title}\n\n{grid}\n" + (f"\n{self.note}\n" if self.note else "")


def _format_cell(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.2f}" if math.isfinite(cell) else "-"
    return "" if cell is None else str(cell)


def format_percent(share: float) -> str:
    return f"{share:.1%}" if math.isfinite(share) else "-"


@dataclass(frozen=True)
class Target:
    measure: str
    measured: float
    at_least: float | None = None
    at_most: float | None = None
    style: str = ".2f"  # a format specification, such as ".1%"

    def format_row(self) -> list[Cell]:
        low, high = self.at_least, self.at_most
        if low is not None and high is not None:
            expected = f"{low:{self.style}} to {high:{self.style}}"
        else:
            expected = f"at most {high:{self.style}}" if low is None else f"at least {low:{self.style}}"
        met = (low is None or self.measured >= low) and (high is None or self.measured <= high)
        shown = f"{self.measured:{self.style}}"
        if not met and shown in expected.split():  # rounding would hide the miss
            shown = f"{self.measured:{'.3%' if self.style.endswith('%') else '.5g'}}"
        return [self.measure, expected, shown, "yes" if met else "**no**"]


def tabulate_targets(targets: Iterable[Target], title: str = "Targets", note: str = "") -> Table:
    return Table(
        title, ["measure", "target", "measured", "met"], [target.format_row() for target in targets], note
    )


def compute_mean_ratio(above: Iterable[float], below: Iterable[float]) -> float:
    """The geometric mean of the ratios, so that no one site's scale dominates."""
    return geometric_mean(a / b for a, b in zip(above, below, strict=True))


def compute_column_means(rows: Iterable[Sequence[float]]) -> list[float]:
    """The mean of each column, over the rows that have a number there."""
    columns = ([value for value in column if math.isfinite(value)] for column in zip(*rows, strict=True))
    return [fmean(column) if column else math.nan for column in columns]


def format_heading(section_name: str) -> str:
    return f"## {section_name.replace('_', ' ').capitalize()}"


def replace_section(document: str, section: str) -> str:
    """`document` with `section` in place of the one under the same `##` heading, or else appended."""
    heading = section.partition("\n")[0]
    parts = [part for part in re.split(r"(?m)^(?=## )", document) if part]
    headings = [part.partition("\n")[0] for part in parts]
    index = headings.index(heading) if heading in headings else len(parts)
    parts[index : index + 1] = [section]
    return "\n\n".join(part.rstrip() for part in parts) + "\n"
