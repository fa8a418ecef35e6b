"""Find the table in delimited text or in a sheet: separator, title and header."""

import csv
import io
import re
from collections import Counter
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ._numbers import is_number, is_word
from ._table import Table, is_blank
from ._vocabulary import KNOWN, key, names_a_measure

_HEAD = 60  # The header is looked for in this many rows.
_UNIT = re.compile(r"|[(\[].*[)\]]|%|units?|ms|sec|seconds|:?-+:?", re.IGNORECASE)


def from_text(
    data: bytes | memoryview, source: str, separator: str | None = None
) -> Table:
    """Read delimited text."""
    stream = io.TextIOWrapper(pa.BufferReader(data), encoding="utf-8-sig", newline="")
    lines = list(islice(stream, _HEAD))
    separator = separator or _separator(lines)
    if separator == " ":
        data = b"\n".join(b" ".join(line.split()) for line in bytes(data).splitlines())
        lines = [" ".join(line.split()) + "\n" for line in lines]
        lines = [re.sub(r"^# (\S+)", r'"# \1"', line) for line in lines]
    head = _split(lines, separator)
    if head != list(csv.reader(lines, delimiter=separator)) and '"' in "".join(lines):
        # Arrow takes a quote that follows a space for part of the cell.
        stream.seek(0)
        return from_rows(_split(list(stream), separator), source)

    head = [[] if _is_remark(row) else row for row in head]
    width = Counter(len(row) for row in head if any(row)).most_common(1)
    if not width:
        raise ValueError(f"{source} is empty.")
    n_columns = width[0][0]
    names = [str(j) for j in range(n_columns)]
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number] = row.text
        return "skip"

    if np.frombuffer(data, np.uint8).max() > 127:
        str(data, "utf-8")  # Arrow is spared its slower check.
    parsed = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(
            column_names=names,
            use_threads=False,  # With threads, ragged rows come without their number.
            block_size=min(1 << 30, max(1 << 20, 1000 * max(map(len, lines)))),
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    columns = parsed.columns
    widths = np.full(len(parsed) + len(ragged), n_columns, np.int32)
    if ragged:
        rows = [_split([text], separator)[0] for text in ragged.values()]
        rows = [[] if _is_remark(row) else row for row in rows]
        at = np.array(list(ragged)) - 1
        widths[at] = [len(row) for row in rows]
        columns = _insert(columns, rows, at)
    # A quote that is never closed takes all later rows into the last cell.
    last = columns[widths[-1] - 1][-1].as_py()
    if "\n" in last.strip() and not bytes(data[-100:]).rstrip().endswith(b'"'):
        raise ValueError(f"{source}, row {len(widths)}: a quote is never closed.")
    table = _find_table(head, columns, widths, source)
    marks = {m for row in head for c in row if is_number(c) for m in ",." if m in c}
    if separator == ";" and marks == {","}:
        table.decimal = ","
    if separator == " " and table.short.any():
        raise ValueError(
            f"{table.place(int(table.short.argmax()))}: got fewer cells than in the "
            "other rows. Between spaces, write nan for a missing result."
        )
    return table


def from_rows(rows: list[list[str]], source: str) -> Table:
    """Read rows of cells."""
    rows = [[] if _is_remark(row) else row for row in rows]
    columns = [pa.chunked_array([c]) for c in zip_longest(*rows, fillvalue="")]
    widths = np.array([len(row) for row in rows])
    return _find_table(rows[:_HEAD], columns, widths, source)


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _is_remark(row: list[str]) -> bool:
    return bool(row) and row[0].startswith(("```", "sep=")) and not any(row[1:])


def _separator(lines: list[str]) -> str:
    """Choose the separator that cuts the lines evenly and leaves numbers whole."""
    lines = [line for line in lines if line.strip() and not line.startswith("# ")]
    merits = {}
    for separator in "\t;|, ":
        spaced = [" ".join(s.split()) for s in lines] if separator == " " else lines
        try:
            rows = [row for row in _split(spaced, separator) if len(row) > 1]
        except csv.Error:  # A wrong separator can leave one endless cell.
            continue
        if rows:
            width, n_even = Counter(map(len, rows)).most_common(1)[0]
            even = [row[:50] + row[-1:] for row in rows if len(row) == width]
            if separator == " ":
                even = [row for row in even if not any(c[-1:] in ",;" for c in row)]
            has_numbers = any(is_number(cell) for row in even for cell in row)
            # A decimal comma cuts every row but the header, so a near tie is not won.
            merits[separator] = (
                has_numbers,
                n_even * (1 if separator in ", " else 1.5),
            )
    return max(merits, key=merits.__getitem__, default=",")


def _insert(
    columns: list[pa.ChunkedArray], rows: list[list[str]], at: np.ndarray
) -> list[pa.ChunkedArray]:
    """Put ragged rows back in their places, padding whichever side is narrower."""
    n = len(columns[0])
    order = np.insert(np.arange(n), at - np.arange(len(at)), n + np.arange(len(at)))
    merged = []
    for cells, extra in zip_longest(columns, zip_longest(*rows, fillvalue="")):
        chunks = [pa.repeat("", n)] if cells is None else cells.chunks
        extra = pa.array(extra or [""] * len(rows), pa.string())
        merged.append(pa.chunked_array([*chunks, extra]).take(order))
    return merged


def _find_table(
    head: list[list[str]],
    columns: list[pa.ChunkedArray],
    widths: np.ndarray,
    source: str,
) -> Table:
    """Part the title, the header and the data, and drop what is empty."""
    head = [[cell.strip() for cell in row] for row in head]
    if not any(map(any, head)):
        raise ValueError(f"{source} is empty.")
    top, headed = _find_header(head)
    start = top + headed
    while headed and start < len(head) and _is_units(head[start]):
        start += 1
    titles = [" ".join(filter(None, row)) for row in head[:top] + head[top + 1 : start]]

    header = head[top] if headed else [str(j) for j in range(len(head[top]))]
    header[0] = header[0].removeprefix("# ")  # As numpy.savetxt writes it.
    body = [row for row in head[start:] if any(row)]
    # R's write.table leaves out the corner cell above the row names.
    cornerless = all(
        len(row) == len(header) + 1 and row[-1] for row in body[:-1] or body
    )
    if headed and cornerless and key(header[0]) not in KNOWN:
        header = ["", *header]
    columns = [cells[start:] for cells in columns]
    table = Table.of(
        header + [""] * (len(columns) - len(header)),
        columns,
        source,
        np.arange(start + 1, len(widths) + 1, dtype=np.int32),
    )
    table.titles, table.headed = list(filter(None, titles)), headed
    table.short = widths[start:] < max(j + 1 for j, name in enumerate(header) if name)

    if not len(table):
        return table
    for j in range(len(header), len(columns)):
        extra = ~is_blank(columns[j])
        if extra.any():
            i = int(extra.argmax())
            raise ValueError(
                f"{table.place(i)}: got {widths[start + i]} cells, expected "
                f"{len(header)} as in row {top + 1}. A name or a number that holds "
                "the separator needs quotes."
            )
    unnamed = [j for j, name in enumerate(table.header) if not name or not headed]
    empty = [j for j in unnamed if is_blank(columns[j][:1]).all()]
    empty = [j for j in empty if is_blank(columns[j]).all()]
    if not headed:  # An empty column within a plain matrix is still an algorithm.
        used = sorted(set(unnamed) - set(empty))
        empty = [j for j in empty if not used[0] < j < used[-1]]
    table = table.without(empty)

    # Only a row whose first cell sorts before every visible character can be blank.
    blank = np.flatnonzero(pc.less(table.columns[0], "!"))
    for cells in table.columns:
        if not len(blank):
            return table
        blank = blank[is_blank(cells.take(blank))]
    keep = np.ones(len(table), bool)
    keep[blank] = False
    return table.keep_rows(keep)


def _is_units(row: list[str]) -> bool:
    """Tell whether a row below the header only gives units, or rules a line."""
    cells = [cell for cell in row if cell]
    unnamed = bool(row) and not row[0] and not any(map(is_number, cells))
    units = all(_UNIT.fullmatch(cell) for cell in cells)
    return units or (unnamed and all(map(is_word, cells)))


def _find_header(head: list[list[str]]) -> tuple[int, bool]:
    """Give the table's first row, and whether that row is a header."""
    left = min(next(j for j, c in enumerate(row) if c) for row in head if any(row))
    head = [row[left:] for row in head]

    # A title is narrow, while a header names nearly every column but the first.
    width = Counter(len(row) for row in head[::-1] if any(row)).most_common(1)[0][0]
    remarks = [bool(row) and row[0].partition(" ")[0] == "#" for row in head]
    spans = [
        0 if remark and len(row) != width else sum(map(bool, row[1:]))
        for row, remark in zip(head, remarks, strict=True)
    ]
    wide = [i for i, span in enumerate(spans) if 2 * span > max(spans)]
    if not wide:
        wide = [i for i, row in enumerate(head) if any(row)]

    def n_known(i: int) -> int:
        return sum(key(c) in KNOWN or names_a_measure(c) for c in head[i][:100])

    def has_number(i: int) -> bool:
        return any(map(is_number, head[i]))

    # Of several rows of words, the header is the most varied: groups and units repeat.
    worded: list[int] = []
    for i in wide:
        if has_number(i):
            if worded or spans[i] > 1 or not any(n_known(k) > 1 for k in wide):
                break
        else:
            worded.append(i)
    if worded and any(is_word(cell) for i in worded for cell in head[i]):

        def merit(i: int) -> tuple[int, bool, int]:
            named = {cell for cell in head[i][1:] if is_word(cell)}
            return len(named), key(head[i][0]) in KNOWN, n_known(i)

        roles = [i for i in worded if sum(key(c) in KNOWN for c in head[i][:100]) > 1]
        worded = roles or [i for i in worded if not remarks[i]] or worded
        return max(worded, key=merit), True

    top = wide[0]
    if _names_columns(head[top], [head[i] for i in wide[1:]]):
        return top, True
    # With no header, sparse rows above the first full one are data too.
    for i in range(top - 1, -1, -1):
        sparse = len(head[i]) == len(head[top]) and any(map(is_number, head[i]))
        if any(head[i]) and not sparse:
            named = (spans[i] > 1 or n_known(i) > 1) and not has_number(i)
            return (i, True) if named else (top, False)
        top = i if sparse else top
    return top, False


def _names_columns(row: list[str], below: list[list[str]]) -> bool:
    """Tell whether a first row that holds numbers is a header all the same."""
    corner, cells = row[0], [cell for cell in row[1:] if cell]
    if _is_fraction(corner):
        return False
    if key(corner) in KNOWN or sum(map(is_word, cells)) * 2 >= max(len(cells), 1):
        return True
    if not corner and any(is_word(other[0]) for other in below):
        return True
    if any(map(_is_fraction, cells)) or len(set(cells)) < len(cells):
        return False
    counting = cells == [str(j + (corner == "0")) for j in range(len(cells))]
    if not corner and counting:
        return True
    fractions = any(_is_fraction(cell) for other in below for cell in other[1:100])
    named = (is_word(corner) or not corner) and any(map(is_number, cells))
    return fractions and (named or (counting and len(cells) > 1))


def _is_fraction(cell: str) -> bool:
    return is_number(cell) and not cell.isalnum()
