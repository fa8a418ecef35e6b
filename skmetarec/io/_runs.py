"""Gather single runs into the cells of a matrix, whatever their order."""

import re
import unicodedata
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from ._table import Table

_DECORATION = re.compile(r"\x1b\[[\d;]*m|</?[a-z]+>|^[*`]+|[*`]{2,}$|\.$|\s")


class Axis(NamedTuple):
    """Sorted names, and each run's index among them."""

    codes: np.ndarray
    names: list[str]


def sorted_axis(codes: np.ndarray, names: list[str]) -> Axis:
    """Sort the names that are in use, as numbers if they all are."""
    used = np.flatnonzero(np.bincount(codes, minlength=len(names))).tolist()
    order = sorted(used, key=names.__getitem__)
    if all(names[k].isdigit() for k in order):
        order.sort(key=lambda k: len(names[k].lstrip("0")))
    position = np.zeros(len(names), np.intp)
    position[order] = np.arange(len(order))
    return Axis(position[codes], [names[k] for k in order])


def combine(*codes: np.ndarray) -> np.ndarray:
    """Number the distinct combinations of several codes."""
    joint = codes[0]
    for more in codes[1:]:
        joint = pd.factorize(joint * (int(more.max()) + 1) + more)[0]
    return joint


def read_axis(table: Table, columns: list[int]) -> Axis:
    """Name runs by one column, or by several as "first (second, third)"."""
    parts = [table.codes(j) for j in columns]
    if len(parts) == 1:
        return sorted_axis(*parts[0])
    joint = combine(*(codes for codes, _ in parts))
    example = np.zeros(joint.max() + 1, np.intp)
    example[joint] = np.arange(len(joint))
    names = []
    for i in example:
        first, *rest = (labels[codes[i]] for codes, labels in parts)
        detail = ", ".join(filter(None, rest))
        names.append(f"{first} ({detail})" if first and detail else first or detail)
    merged, distinct = pd.factorize(np.array(names, dtype=object))
    return sorted_axis(merged[joint], distinct.tolist())


def merge_spellings(axis: Axis, other: Axis, notes: list[str]) -> Axis:
    """Join "Boost" to "boost", unless each has its own full set of runs."""
    groups = defaultdict(list)
    for k, name in enumerate(axis.names):
        plain = _DECORATION.sub("", unicodedata.normalize("NFKC", name))
        groups[plain.casefold()].append(k)
    alike = [group for group in groups.values() if len(group) > 1]
    if not alike:
        return axis
    target = np.arange(len(axis.names))
    n_runs = np.bincount(axis.codes)
    for group in alike:
        target[group] = max(group, key=n_runs.__getitem__)
    fullest = np.bincount(combine(axis.codes, other.codes)).max()
    cells = combine(target[axis.codes], other.codes)
    crowded = target[axis.codes[np.bincount(cells)[cells] > fullest]]
    target = np.where(np.isin(target, crowded), np.arange(len(target)), target)
    moved = np.flatnonzero(target != np.arange(len(target)))
    if len(moved):
        more = f", and {len(moved) - 1} more alike" if len(moved) > 1 else ""
        old, new = axis.names[moved[0]], axis.names[target[moved[0]]]
        notes.append(f"read {old!r} as {new!r}{more}")
    return sorted_axis(target[axis.codes], axis.names)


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
    largest = np.zeros(size)
    np.fmax.at(largest, cells, np.abs(values))
    headroom = int(counts.max()).bit_length() + 1
    exponent = np.minimum(np.frexp(largest)[1] + headroom, 1022)
    grid = np.ldexp(1.5, exponent)[cells]
    coarse = (values + grid) - grid
    grid *= 2.0 ** (headroom - 52)
    fine = (values - coarse + grid) - grid
    total = np.bincount(cells, coarse, size) + np.bincount(cells, fine, size)
    means[used] = np.divide(total, counts, out=np.full(size, np.nan), where=counts > 0)
    return means


def pivot(
    datasets: Axis, algorithms: Axis, values: np.ndarray, rows: np.ndarray | None = None
) -> np.ndarray:
    """Average all runs, or those of a mask, into a datasets x algorithms array."""
    shape = len(datasets.names), len(algorithms.names)
    cells = datasets.codes * shape[1] + algorithms.codes
    if rows is not None and not rows.all():
        cells, values = cells[rows], values[rows]
    return cell_means(cells, values, shape[0] * shape[1]).reshape(shape)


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
    cells = cells * shape[2] + folds
    present = np.zeros(shape, bool)
    present.ravel()[cells] = True
    held = present.any(axis=1, keepdims=True)
    lacking = (held & ~present).any(axis=2) & ~np.isnan(means)
    if not lacking.any():
        return 0
    cube = cell_means(cells, values, size).reshape(shape)
    worst = np.fmin.reduce(cube, axis=1, keepdims=True)
    filled = np.sort(np.where(present, cube, worst)[lacking], axis=1)
    means[lacking] = np.minimum(means[lacking], np.nanmean(filled, axis=1))
    return int(lacking.sum())
