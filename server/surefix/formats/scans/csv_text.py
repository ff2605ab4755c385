"""CSV as people save it, read in blocks of text cells so that memory does not grow with the file."""

import csv
import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np
import polars as pl

from surefix.engine.data.arrays import Ints
from surefix.errors import InputError
from surefix.formats.gzip_limit import MAX_EXPANSION, exceeds_expansion_limit
from surefix.formats.scans.summary import OptionRequiredError

MAX_TEXT_BYTES = 4 << 30  # the limit on readings, at about 100 bytes a row
MAX_LINE_LENGTH = 1 << 20  # a header of MAX_COLUMNS BSSIDs, with room to spare
MAX_COLUMNS = 20_000  # a range and an RSSI for 10,000 APs; a shopping centre has about 4,000
MAX_LINES_ABOVE_HEADER = 50  # of a title or a logger's preamble
_BLOCK_LENGTH = 4 << 20  # characters; amortizes the cost of each Polars call
_USUAL_ROW_SHARE = 0.9  # if this share of the rows has one length, a shorter row has lost a cell
_SEPARATORS = ",;\t|"
_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = b"PK\x03\x04"
_PICTURE_MAGICS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"II*\0", b"MM\0*", b"%PDF", b"<svg")
_NOT_UTF8 = 'the file is not UTF-8 text; if it is a spreadsheet, save it as "CSV UTF-8"'

ROW = "row"  # the column of a block that holds each row's number, as a spreadsheet shows it


@dataclass(frozen=True)
class Header:
    headings: list[str]
    separator: str
    row: int


@contextmanager
def open_file(source: str | os.PathLike[str] | bytes) -> Iterator[BinaryIO]:
    """Open a path, or the bytes of a file, as a seekable stream. Errors in the block get the path."""
    if isinstance(source, bytes):
        yield io.BytesIO(source)
        return
    path = Path(source).expanduser()
    try:
        # A pipe cannot seek, so it is read whole.
        with path.open("rb") if path.is_file() else io.BytesIO(path.read_bytes()) as stream:
            yield stream
    except OptionRequiredError as error:
        error.question = f"{path}: {error.question}"
        raise
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


@contextmanager
def open_text(file: BinaryIO) -> Iterator[TextIO]:
    """Open the UTF-8 text of a seekable file, gzipped or not."""
    if file.seek(0, io.SEEK_END) > MAX_TEXT_BYTES:
        raise InputError(f"the file is larger than {MAX_TEXT_BYTES >> 30} GiB; split it")
    file.seek(0)
    magic = file.read(4)
    file.seek(0)
    if magic.startswith(_PICTURE_MAGICS):
        raise InputError("the file is a picture or a PDF, not a table of scans; is it a floor plan?")
    if magic == _ZIP_MAGIC:
        raise InputError(
            'the file is a ZIP archive, such as a model file or a workbook; save a workbook as "CSV UTF-8"'
        )
    try:
        binary = gzip.GzipFile(fileobj=file) if magic.startswith(_GZIP_MAGIC) else file
        yield io.TextIOWrapper(binary, encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(_NOT_UTF8) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the gzip data is damaged or cut short ({error})") from None


def find_header(text: TextIO, score: Callable[[list[str]], int]) -> Header:
    """Read up to the first line that `score` rates above 0, under the separator that it rates highest."""
    first_line = None
    for row in range(1, MAX_LINES_ABOVE_HEADER + 2):
        line = _read_line(text)
        if not line and row == 1:
            raise InputError("the file is empty")
        headers = [Header(_split_line(line, separator), separator, row) for separator in _SEPARATORS]
        if max(len(header.headings) for header in headers) > MAX_COLUMNS:
            raise InputError(f"row {row} has more than {MAX_COLUMNS:,} columns")
        scores = [score(header.headings) for header in headers]
        if max(scores) > 0:
            return headers[scores.index(max(scores))]
        widest = max(headers, key=lambda header: len(header.headings))
        if first_line is None and sum(map(bool, widest.headings)) > 2:
            first_line = widest
    raise HeaderNotFoundError(first_line)


class HeaderNotFoundError(InputError):
    """No line has known headings. `candidate` is the first line with several cells."""

    def __init__(self, candidate: Header | None) -> None:
        super().__init__("found no header; a scan file has the columns scan_id, ap, and rtt_m or rssi_dbm")
        self.candidate = candidate


def read_blocks(text: TextIO, header: Header, get_bytes_read: Callable[[], int]) -> Iterator[pl.DataFrame]:
    """Yield the rows below the header as trimmed text, in columns named "0", "1", ... and `ROW`.

    Empty cells are null. Empty rows are left out, and so are repeats of the header, as in joined files.
    """
    width = len(header.headings)
    next_row, length = header.row + 1, 0
    while block := _read_block(text):
        length += len(block)
        if length > MAX_TEXT_BYTES or exceeds_expansion_limit(get_bytes_read(), length):
            raise InputError(
                f"the gzip data expands more than {MAX_EXPANSION} times or past {MAX_TEXT_BYTES >> 30} GiB"
            )
        if block.count("\n") * width > 4 * max(len(block), _BLOCK_LENGTH):  # bounds the memory of the cells
            raise InputError(f"most rows from row {next_row} on have far fewer cells than the header")
        cells = _parse_block(block, header, next_row)
        next_row += len(cells)
        if all(cells[str(index)].has_nulls() for index in range(width)):
            cells = cells.filter(pl.any_horizontal(pl.exclude(ROW, "cell_count").is_not_null()))
        cells = _drop_repeated_headers(cells, header)
        malformed = _find_malformed_row(cells, header, None if block.endswith("\n") else next_row - 1)
        # The rows before a malformed one go first, so that an error in the header or in them is reported.
        valid = cells.filter(pl.col(ROW) < malformed[0]) if malformed else cells
        yield valid.drop("cell_count", str(width))
        if malformed:
            raise InputError("row {} {}".format(*malformed))


def _drop_repeated_headers(cells: pl.DataFrame, header: Header) -> pl.DataFrame:
    """Refuse a later header that differs from the first, since the rows below it would be misread."""
    expected = [heading.lower() for heading in header.headings]
    leading = pl.col([str(index) for index in range(min(3, len(expected)))])
    spellings = {
        each
        for heading in header.headings
        for each in (heading, heading.lower(), heading.upper(), f"\ufeff{heading}")
    }
    is_heading = leading.is_in(list(spellings)).fill_null(False)
    candidates = cells.select(
        pl.sum_horizontal(is_heading) >= min(2, sum(map(bool, expected)) - 1)
    ).to_series()
    if not candidates.any():
        return cells
    repeats = cells.filter(candidates)
    repeats = repeats.drop("cell_count").unique(pl.exclude(ROW), keep="first", maintain_order=True)
    for row, *headings in repeats.rows():
        if [(heading or "").lstrip("\ufeff").strip('"').lower() for heading in headings] != [*expected, ""]:
            raise InputError(
                f"row {row} is a second header, whose columns differ from those of row {header.row} or "
                "come in another order; import the joined files separately"
            )
    return cells.filter(~candidates)


def _find_malformed_row(
    cells: pl.DataFrame, header: Header, unterminated_row: int | None
) -> tuple[int, str] | None:
    """Return a row with too few or too many cells, and the reason. Its cells may have shifted."""
    for row in cells.filter(pl.col(str(len(header.headings))).is_not_null())[ROW].head(1):
        return row, "has more cells than the header"
    expected = max(index for index, heading in enumerate(header.headings, 1) if heading)
    frequencies = np.bincount(cells["cell_count"].to_numpy(), minlength=1)
    if frequencies.max() >= _USUAL_ROW_SHARE * len(cells):
        expected = max(expected, int(frequencies.argmax()))
    for row, count in cells.filter(pl.col("cell_count") < expected).select(ROW, "cell_count").head(1).rows():
        if row == unterminated_row:
            return row, "stops in the middle: the file seems to be cut short"
        return row, (
            f"has {count} cell{'s' * (count > 1)} where {expected} are expected; "
            "a value that was not measured still needs its empty cell"
        )
    return None


def _parse_block(block: str, header: Header, first_row: int) -> pl.DataFrame:
    """Return the cells, with one spare column that reveals long rows, and each row's `cell_count`."""
    separator = header.separator
    cell_counts = None
    if '"' in block:
        block, cell_counts = _normalize_quotes(block, separator, first_row)
    names = separator.join(map(str, range(len(header.headings) + 1)))
    source = f"{names}\n{block}".encode()
    if cell_counts is None:
        cell_counts = _count_cells(source, separator)[1:]
    cells = pl.read_csv(source, separator=separator, infer_schema=False, truncate_ragged_lines=True)
    if '"' in block or " " in block or not block.isascii() or (separator != "\t" and "\t" in block):
        cells = cells.select(pl.all().str.strip_chars().replace("", None))
    return cells.with_row_index(ROW, first_row).with_columns(cell_count=cell_counts[: len(cells)])


def _count_cells(lines: bytes, separator: str) -> Ints:
    """Return the number of cells in each line of unquoted text."""
    other_bytes = bytes(byte for byte in range(256) if chr(byte) not in (separator, "\n"))
    delimiters = np.frombuffer(lines.translate(None, other_bytes) + b"\n", np.uint8)
    return np.diff(np.flatnonzero(delimiters == ord("\n")), prepend=-1)


def _normalize_quotes(block: str, separator: str, first_row: int) -> tuple[str, Ints]:
    """Return the block with standard quoting, and each row's cell count.

    Polars alone misreads a quotation mark that does not open its cell.
    """
    output, cell_counts = io.StringIO(), []
    reader = csv.reader(io.StringIO(block), delimiter=separator, skipinitialspace=True, strict=True)
    writer = csv.writer(output, delimiter=separator, lineterminator="\n")
    try:
        for cells in reader:
            writer.writerow(cells)
            cell_counts.append(len(cells))
    except csv.Error as error:
        raise InputError(
            f"row {first_row + len(cell_counts)} has a misplaced quotation mark ({error})"
        ) from None
    return output.getvalue(), np.array(cell_counts, np.int64)


def _read_block(text: TextIO) -> str:
    """Read some megabytes of whole rows. A quoted cell may hold line breaks."""
    lines = [text.read(_BLOCK_LENGTH), _read_line(text)]
    quote_count, extra_length = sum(line.count('"') for line in lines if '"' in line), 0
    while quote_count % 2 and lines[-1] and extra_length < MAX_LINE_LENGTH:
        lines.append(_read_line(text))
        quote_count, extra_length = quote_count + lines[-1].count('"'), extra_length + len(lines[-1])
    return "".join(lines)


def _read_line(text: TextIO) -> str:
    line = text.readline(MAX_LINE_LENGTH + 1)
    if len(line) > MAX_LINE_LENGTH:
        raise InputError(f"a line is longer than {MAX_LINE_LENGTH:,} characters")
    if "\0" in line:
        raise InputError(_NOT_UTF8)
    return line


def _split_line(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error as error:
        raise InputError(f"the file is not CSV ({error})") from None
