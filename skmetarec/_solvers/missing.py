"""The rule for missing results, and the detection of 0/1 data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def fill_missing(X: NDArray[Any]) -> NDArray[Any]:
    """Count each NaN as min(0, worst score of its row). Without NaN, return X."""
    # min propagates NaN and needs no mask.
    if X.dtype.kind != "f" or not np.isnan(X.min()):
        return X
    floor = np.fmin.reduce(X, axis=1, keepdims=True, initial=0.0)
    return np.where(np.isnan(X), floor, X)


def as_binary(X: NDArray[Any]) -> NDArray[Any]:
    """Return a matrix of zeros and ones as bool, and any other unchanged."""
    if X.dtype.kind == "b" or X[0, 0] not in (0, 1):
        return X
    successes = X == 1
    binary = np.count_nonzero(successes) + np.count_nonzero(X == 0) == X.size
    return successes if binary else X


def is_binary(X: NDArray[Any]) -> bool:
    """Tell whether a matrix holds only zeros, ones and NaN."""
    return as_binary(fill_missing(X)).dtype.kind == "b"


def successes(X: NDArray[Any]) -> NDArray[np.bool_]:
    """Return the ones of a 0/1 matrix, or else each row's best scores."""
    binary = as_binary(fill_missing(X))
    if binary.dtype.kind == "b":
        return binary
    return np.equal(X, np.fmax.reduce(X, axis=1, keepdims=True))
