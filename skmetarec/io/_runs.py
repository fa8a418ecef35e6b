"""Gather single runs into the cells of a matrix, whatever their order."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._solvers.sums import row_blocks
from ._table import Axis, Table

# Terminal colours, HTML, Markdown, a final full stop and spaces.
_DECORATION = r"\x1b\[[\d;]*m|</?[a-z]+>|&nbsp;|^[*`]+|[*`]{2,}$|[.`]$|\s"


def combine(*codes: np.ndarray) -> np.ndarray:
    """Give each distinct combination of several codes a code."""
    joint = codes[0]
    for more in codes[1:]:
        joint = pd.factorize(joint * (int(more.max()) + 1) + more)[0]
    return joint


def read_axis(table: Table, columns: list[int]) -> Axis:
    """Name runs by one column, or by several as "first (second, third)"."""
    parts = [table.codes(j) for j in columns]
    if len(parts) == 1:
        return parts[0]
    joint = combine(*(codes for codes, _ in parts))
    example = np.zeros(joint.max() + 1, np.intp)
    example[joint] = np.arange(len(joint))
    names = []
    for i in example:
        first, *rest = (labels[codes[i]] for codes, labels in parts)
        detail = ", ".join(filter(None, rest))
        names.append(f"{first} ({detail})" if first and detail else first or detail)
    return Axis.of(joint, names)


def merge_spellings(axis: Axis, others: list[Axis], notes: list[str]) -> Axis:
    """Join "Boost" to "boost", unless each has its own full set of runs."""
    plain = pc.utf8_lower(pc.utf8_normalize(pa.array(axis.names), "NFKC"))
    groups = pc.replace_substring_regex(plain, _DECORATION, "").dictionary_encode()
    if len(groups.dictionary) == len(axis.names):
        return axis
    n_runs = pd.Series(np.bincount(axis.codes))
    target = n_runs.groupby(np.asarray(groups.indices)).transform("idxmax").to_numpy()
    fullest = np.bincount(combine(axis.codes, *(other.codes for other in others))).max()
    cells = combine(target[axis.codes], *(other.codes for other in others))
    crowded = target[axis.codes[np.bincount(cells)[cells] > fullest]]
    target = np.where(np.isin(target, crowded), np.arange(len(target)), target)
    moved = np.flatnonzero(target != np.arange(len(target)))
    if len(moved):
        more = f", and {len(moved) - 1} more alike" if len(moved) > 1 else ""
        old, new = axis.names[moved[0]], axis.names[target[moved[0]]]
        notes.append(f"read {old!r} as {new!r}{more}")
    return Axis.of(axis.codes, [axis.names[k] for k in target])


def cell_means(cells: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Average the values of each cell. One NaN among them, or none at all, is NaN."""
    means = np.full(size, np.nan)
    used: np.ndarray | slice = slice(None)
    if size > 2 * len(cells):
        cells, used = pd.factorize(cells)
        size = int(cells.max(initial=-1)) + 1
    counts = np.bincount(cells, minlength=size)
    if counts.max(initial=0) <= 1:
        means[cells if isinstance(used, slice) else used[cells]] = values
        return means

    # A float sum depends on its order, which would let the order of the rows break
    # ties. Split on a grid fit for its cell, each value has two parts that sum exactly.
    blocks = [(cells[rows], values[rows]) for rows in row_blocks(len(cells), 1)]
    sizes = [np.abs(part) for _, part in blocks]
    largest = np.array([max(np.fmax.reduce(part, initial=0) for part in sizes)])
    # One grid serves all cells, unless the smallest values would fall through it.
    if any(((part > 0) & (part < largest * 2.0**-30)).any() for part in sizes):
        largest = np.zeros(size)
        np.fmax.at(largest, cells, np.abs(values))
    headroom = int(counts.max()).bit_length() + 1
    grids = np.ldexp(1.5, np.minimum(np.frexp(largest)[1] + headroom, 1022))
    sums = np.zeros(size, complex)  # Side by side, both parts take one memory access.
    for block, part in blocks:
        grid = grids.take(block, mode="clip")
        coarse = (part + grid) - grid
        grid *= 2.0 ** (headroom - 52)
        np.add.at(sums, block, coarse + 1j * ((part - coarse + grid) - grid))
    total = sums.real + sums.imag
    means[used] = np.divide(total, counts, out=np.full(size, np.nan), where=counts > 0)
    return means


def cell_numbers(datasets: Axis, algorithms: Axis) -> np.ndarray:
    """Give each run's place in the flattened matrix."""
    cells = datasets.codes * len(algorithms.names)
    cells += algorithms.codes
    return cells


def pivot(cells: np.ndarray, values: np.ndarray, axes: Sequence[Axis]) -> np.ndarray:
    """Average runs into a datasets x algorithms array."""
    n_datasets, n_algorithms = (len(axis.names) for axis in axes)
    means = cell_means(cells, values, n_datasets * n_algorithms)
    return means.reshape(n_datasets, n_algorithms)


def charge_absent_folds(
    means: np.ndarray, cells: np.ndarray, folds: np.ndarray, values: np.ndarray
) -> int:
    """Keep an algorithm from gaining by the folds that it has no line for.

    Each such fold counts as the worst score that another algorithm had on it, if
    that lowers the mean. Changes `means` and returns the number of cells concerned.
    """
    n_datasets, n_algorithms = means.shape
    shape = n_datasets, n_algorithms, int(folds.max()) + 1
    size = means.size * shape[2]
    if size > 20 * len(cells) + 10**6:  # The runs do not share their folds.
        return 0
    cells = cells * shape[2]
    cells += folds
    present = np.zeros(shape, bool)
    present.ravel()[cells] = True
    if present.all():
        return 0
    held = present.any(axis=1, keepdims=True)
    lacking = (held & ~present).any(axis=2) & ~np.isnan(means)
    if not lacking.any():
        return 0
    cube = cell_means(cells, values, size).reshape(shape)
    worst = np.fmin.reduce(cube, axis=1, keepdims=True)
    filled = np.sort(np.where(present, cube, worst)[lacking], axis=1)
    means[lacking] = np.minimum(means[lacking], np.nanmean(filled, axis=1))
    return int(lacking.sum())
