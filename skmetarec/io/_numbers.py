"""Turn cells, as people type them, into numbers."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ._vocabulary import FAILED, option

# Both `re` and Arrow read this: a number, its unit, then a spread or a rank.
_NUMBER = (
    r"^[*$ ]*(?P<number>[-+]?(?:(?:\d{1,3}(?:[ ',.]\d{3})+|\d+)(?:[.,]\d+|\.)?|[.,]\d+)"
    r"(?:e[-+]?\d+)?|[-+]?inf(?:inity)?|true|false)[*$ ]*(?:%|ms|sec|s|min|h)?"
    r"[*$†‡ ]*(?:(?:±|\+/?-|\\pm)[$ ]*[\d.,]+(?:e[-+]?\d+)? ?(?:%|ms|sec|s|min|h)?)?"
    r" *(?:[(\[][-±+\d.,% ]+[)\]])?[*$†‡ ]*$"
)
_COMMAS = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"
_IS_NUMBER = re.compile(_NUMBER, re.IGNORECASE)
_FAILED = pa.array(sorted({s for w in FAILED for s in (w, w.upper(), w.title())}))
_SECONDS = {"ms": 1e-3, "min": 60.0, "h": 3600.0}


def is_number(cell: str) -> bool:
    """Tell whether a cell holds a number."""
    return bool(_IS_NUMBER.match(cell.strip().replace("\u2212", "-")))


def is_word(cell: str) -> bool:
    """Tell whether a cell holds neither a number nor the mark of a failed run."""
    return cell.strip().lower() not in FAILED and not is_number(cell)


def to_numbers(
    cells: pa.ChunkedArray, place: Callable[[int], str], decimal: str | None
) -> np.ndarray:
    """Parse cells; failed runs become NaN, and a stray word is reported by `place`."""
    if not pa.types.is_string(cells.type):
        return np.require(pc.cast(cells, pa.float64(), safe=False), requirements="W")
    # Plain numbers, by far the most usual, need only a cast. One that fails on every
    # cell is slow, so the first few are tried alone.
    plain = cells
    if decimal == "," or (decimal is None and _shows_comma(cells[:200])):
        pointed = pc.any(pc.match_substring(cells, ".")).as_py()
        plain = None if pointed else pc.replace_substring(cells, ",", ".")
    if plain is not None:
        for failed in (_is_empty, lambda text: pc.is_in(text, _FAILED)):
            likely = _cast(plain[:200], failed) is not None
            if likely and (values := _cast(plain, failed)) is not None:
                return values
    return _parse(cells, place, decimal)


def _is_empty(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.equal(pc.binary_length(cells), 0)


def _shows_comma(cells: pa.ChunkedArray) -> bool:
    return bool((_matches(cells, r"^-?\d*,\d+$") & ~_matches(cells, _COMMAS)).any())


def _cast(cells: pa.ChunkedArray, failed: Callable) -> np.ndarray | None:
    # Not if_else with a null: some releases of Arrow garble sliced text there.
    scored = pc.invert(failed(cells)).fill_null(False)
    try:
        numbers = pc.cast(cells.filter(scored), pa.float64())
    except pa.ArrowInvalid:
        return None
    values = np.full(len(cells), np.nan)
    values[np.asarray(scored)] = numbers
    return values


def _matches(text: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(text, pattern).fill_null(False))


def _parse(
    cells: pa.ChunkedArray, place: Callable[[int], str], decimal: str | None
) -> np.ndarray:
    """Parse each distinct cell once, allowing for all that people add to a number."""
    coded = pc.dictionary_encode(cells.fill_null("")).combine_chunks()
    typed, codes = coded.dictionary, np.asarray(coded.indices)

    def refuse(wrong: np.ndarray, why: str) -> None:
        if wrong.any():
            first = int(wrong[codes].argmax())
            cell = typed[codes[first]].as_py().strip()[:60]
            raise ValueError(f"{place(first)}: got {cell!r}, {why}")

    text = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(typed, "NFKC")))
    # "> 3600" is how tables of run times mark a time-out.
    failed = np.asarray(pc.is_in(text, _FAILED)) | _matches(text, r"^> ?\d")
    parts = pc.extract_regex(pc.replace_substring(text, "\u2212", "-"), _NUMBER)
    expected = "expected a number, or a blank, 'N/A' or 'timeout' for a failed run."
    refuse(np.asarray(parts.is_null()) & ~failed, expected)

    number = parts.flatten()[0]
    # The first unit is the score's, even in "91 ± 2 %", but not one in brackets.
    unit = pc.extract_regex(text, r"^[^(\[]*?\d[*$ ]*(?P<unit>%|ms|s|min|h)").flatten()[
        0
    ]
    for old, new in ((" ", ""), ("'", ""), ("true", "1"), ("false", "0")):
        number = pc.replace_substring(number, old, new)
    number = _with_decimal_point(number, decimal, refuse)
    refuse(_matches(number, r"\..*\."), expected)
    percent = _matches(unit, "%")
    values = np.array(pc.cast(number, pa.float64()))
    if percent.any():
        bare = np.isfinite(values) & (np.abs(values) > 1) & ~percent
        refuse(bare, "but other scores are percentages. Add its % sign.")
        # Rounding makes 91.3% the very number that 0.913 is.
        values[percent] = np.round(values[percent] / 100, 15)
    for name, seconds in _SECONDS.items():
        values[_matches(unit, f"^{name}$")] *= seconds
    return values[codes]


def _with_decimal_point(
    number: pa.Array, decimal: str | None, refuse: Callable[[np.ndarray, str], None]
) -> pa.Array:
    """Drop thousands separators and turn decimal commas into points."""
    comma, point = _matches(number, ","), _matches(number, r"\.")
    # In 1,234 and 1.234 the mark may be either; the other cells have to tell.
    commas_group = _matches(number, _COMMAS)
    points_group = _matches(number, r"^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$")
    refuse(comma & point & ~commas_group & ~points_group, "expected a number.")
    if decimal is None:
        by_comma = (comma & ~commas_group).any()
        by_point = (point & ~points_group).any() or _matches(number, ",.*,").any()
        why = f"which can be read in two ways. Settle it with {option('decimal')}."
        if by_comma == by_point:
            refuse(commas_group & ~point, why)
        if by_comma and not by_point and not (comma & points_group).any():
            refuse(points_group, why)
        decimal = "," if by_comma and not by_point else "."
    if decimal == ",":
        commas_group &= point
    else:
        points_group &= comma
    number = pc.if_else(commas_group, pc.replace_substring(number, ",", ""), number)
    number = pc.if_else(points_group, pc.replace_substring(number, ".", ""), number)
    return pc.replace_substring(number, ",", ".")
