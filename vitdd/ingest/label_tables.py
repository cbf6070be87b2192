"""Reading a table of labels as people and spreadsheets save it."""

import csv
import io
import posixpath
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl

from vitdd.base.errors import UserError

MAX_BYTES = 1 << 30
HEADER_LINES = 20
DELIMITERS = ",;\t|"
SAMPLE_BYTES = 100_000

# A field's name, and the headers that people give it.
Fields = Mapping[str, Sequence[str]]


@dataclass
class Row:
    """A row's cells by field. `where` names its file and line, for messages."""

    where: str
    cells: dict[str, str]

    def __getitem__(self, name: str) -> str:
        return self.cells.get(name, "")

    def required(self, name: str) -> str:
        """A cell that must not be empty."""
        if not self[name]:
            raise UserError(f"{self.where} has no {name}. Fill it in or remove the row.")
        return self[name]


def plain(text: str) -> str:
    """A name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def clean(text: str) -> str:
    """Text without what cannot be seen: spaces at its ends, and macOS's way of storing accents."""
    return unicodedata.normalize("NFC", text).strip().strip("\u200b\ufeff")


def read_text(path: Path) -> str:
    """UTF-8, with or without a BOM. UTF-16 may decode too, but is full of zeros."""
    _check_size(path)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8).")
    return text


def _check_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a table. Drop the unused columns.")


def first_rows(path: Path) -> list[list[str]]:
    """Roughly the start of a table, header included: enough to tell what it is about. It never fails on content."""
    if path.suffix.lower() == ".parquet":
        try:
            start = pl.scan_parquet(path, glob=False).head(1000).collect()
        except pl.exceptions.PolarsError:
            return []
        return [start.columns, *([str(cell) for cell in row] for row in start.iter_rows())]
    with path.open("rb") as file:
        text = file.read(SAMPLE_BYTES).replace(b"\0", b"").decode("utf-8-sig", errors="ignore")
    delimiter = max(DELIMITERS, key=text.count)
    return [[cell.strip('" ') for cell in line.split(delimiter)] for line in text.splitlines()]


def read_rows(
    path: Path, required: Fields, optional: Fields | None = None, columns: Sequence[str] = ()
) -> Iterator[Row]:
    """Rows as text, so that `007` stays `007`. `columns` are the headers of a table known to come without them."""
    fields = {**required, **(optional or {})}
    if path.suffix.lower() == ".parquet":
        yield from _parquet_rows(path, required, fields)
        return
    text = read_text(path)
    try:
        delimiter, skip, header = _find_header(path, text, required, columns)
        places = _places(path, header, fields)
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")
        for cells in islice(reader, skip, None):
            if not any(map(str.strip, cells)) or cells == header:
                continue
            where = f"{path} line {reader.line_num}"
            if any(map(str.strip, cells[len(header) :])):
                raise UserError(f"{where} has more cells than the header. Quote values that hold {delimiter!r}.")
            row = Row(where, {name: clean(cells[i]) for name, i in places.items() if i < len(cells)})
            if any("\n" in cell for cell in row.cells.values()):
                raise UserError(f"{where} ends a value of several lines. Look above it for an unclosed quote.")
            yield row
    except csv.Error as error:
        raise UserError(f"{path} is not a well-formed table ({error}). Look for an unclosed quote.") from None


def _find_header(path: Path, text: str, required: Fields, columns: Sequence[str]) -> tuple[str, int, list[str]]:
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(text[:SAMPLE_BYTES]), delimiter=delimiter, skipinitialspace=delimiter != "\t")
        for number, cells in enumerate(islice(reader, HEADER_LINES), 1):
            if covers(cells, required):
                return delimiter, number, cells
    if columns:
        return ",", 0, list(columns)
    raise _no_header(path, required)


class NoHeader(UserError):
    """The table is about something else."""


def _no_header(path: Path, required: Fields) -> NoHeader:
    wanted = ", ".join(names[0] for names in required.values())
    return NoHeader(f"{path} has no header with the columns {wanted}. Add one as its first line.")


def covers(header: Sequence[str], required: Fields) -> bool:
    """Whether these cells name a column for each required field."""
    names = set(map(plain, header))
    return all(names & set(map(plain, aliases)) for aliases in required.values())


def _places(path: Path, header: Sequence[str], fields: Fields) -> dict[str, int]:
    places: dict[str, int] = {}
    for name, aliases in fields.items():
        found = [i for i, cell in enumerate(header) if plain(cell) in map(plain, aliases)]
        if len(found) > 1:
            both = " and ".join(repr(header[i]) for i in found)
            raise UserError(f"{path} has the columns {both}, and either could be the {name}. Rename one.")
        if found:
            places[name] = found[0]
    return places


def _parquet_rows(path: Path, required: Fields, fields: Fields) -> Iterator[Row]:
    _check_size(path)
    try:
        header = list(pl.scan_parquet(path, glob=False).collect_schema())
        if not covers(header, required):
            raise _no_header(path, required)
        wanted = {name: pl.nth(i).cast(pl.String).fill_null("") for name, i in _places(path, header, fields).items()}
        table = pl.scan_parquet(path, glob=False).select(**wanted).collect()
    except pl.exceptions.PolarsError:
        raise UserError(f"{path} is not a readable Parquet table. Write it again.") from None
    for number, cells in enumerate(table.iter_rows(named=True), 1):
        yield Row(f"{path} row {number}", {name: clean(cell) for name, cell in cells.items()})


def inside(root: Path, folder: str, listed: str, where: str) -> str:
    """A path listed in a table that lies in `folder`, made relative to the data folder."""
    path = posixpath.normpath(posixpath.join(folder, listed.replace("\\", "/")))
    path = path.removeprefix(root.absolute().as_posix() + "/")
    if path.startswith(("/", "../")) or re.match(r"[A-Za-z]:/", listed.replace("\\", "/")):
        raise UserError(f"{where}: {listed!r} is outside the data folder. List paths relative to the table.")
    return path
