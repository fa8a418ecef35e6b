"""The problem that every routine of the exact search works on, and its best order."""

import numpy as np
from scipy.spatial.distance import cdist


class Problem:
    """Order the columns so that the regret, summed over the first places, is least.

    A *state* holds, for each dataset, the regret of the best column tried so far. The
    *cost* of an order is the total of its states after 1, ..., `horizon` columns.
    Regrets are whole numbers held in floats, so every sum is exact in whatever order
    BLAS takes it, and no comparison needs a tolerance. Among orders of equal cost the
    lexicographically smallest is preferred.

    Parameters
    ----------
    regrets : ndarray of shape (n_columns, n_rows)
        Weighted shortfall of each column from the best of each row.
    horizon : int
        Number of places that count.
    """

    def __init__(self, regrets: np.ndarray, horizon: int) -> None:
        self.n_columns, self.n_rows = regrets.shape
        self.horizon = min(horizon, self.n_columns)
        root = regrets.max(axis=0)
        hits = regrets == 0
        two_levels = bool((hits | (regrets == root)).all())
        # Single precision is exact for the halves that the search adds below 2**23.
        small = two_levels and root.sum() * (self.horizon + 2) < 2**23
        dtype = np.float32 if small else np.float64
        self.regrets = np.ascontiguousarray(regrets, dtype=dtype)
        self.root = root.astype(dtype)
        self.hits = hits.T.astype(dtype) if two_levels else None
        self.totals = regrets.sum(axis=1)
        per_cell = 0.025 if small else 0.05 if two_levels else 0.32
        self.gain_work = per_cell * regrets.size

    def gains(self, states: np.ndarray) -> np.ndarray:
        """Return the regret that each column would remove from each state."""
        if self.hits is not None:
            return states @ self.hits
        # max(d, 0) = (|d| + d) / 2, and cdist sums |d| without a temporary.
        gains = cdist(states, self.regrets, "cityblock")
        gains += states.sum(axis=1, keepdims=True)
        gains -= self.totals
        gains /= 2
        return gains

    def states(self, order: np.ndarray) -> np.ndarray:
        """Return the states along `order`, from the root to the last that counts."""
        state, states = self.root, [self.root]
        for column in order[: self.horizon].tolist():
            state = np.minimum(state, self.regrets[column])
            states.append(state)
            if len(states) % 4 == 0 and not state.any():
                break
        stacked = np.array(states)
        return stacked[: np.count_nonzero(stacked[1:].any(axis=1)) + 2]

    def complete(self, prefix: np.ndarray) -> np.ndarray:
        """Extend `prefix` to a permutation of the columns."""
        rest = np.ones(self.n_columns, dtype=bool)
        rest[prefix] = False
        return np.concatenate([prefix, np.flatnonzero(rest)])


class Incumbent:
    """The best order so far, and a cost that no order can beat."""

    def __init__(self, problem: Problem, prefix: np.ndarray) -> None:
        self._problem = problem
        self.path = prefix
        self.cost = np.inf
        self.bound = 0.0
        self.offer(prefix)

    def offer(self, prefix: np.ndarray) -> None:
        """Keep the order that starts with `prefix`, if it is better."""
        order = self._problem.complete(prefix)
        regrets = self._problem.states(order)[1:].sum(axis=1, dtype=float)
        if regrets[-1] == 0:
            # Columns that gain nothing only delay the others.
            places = np.flatnonzero(np.diff(regrets, prepend=np.inf))
            order, regrets = order[places], regrets[places]
        cost, path = float(regrets.sum()), order[: len(regrets)]
        if (cost, path.tolist()) < (self.cost, self.path.tolist()):
            self.cost, self.path = cost, path

    def raise_bound(self, bound: float) -> None:
        """Record that no order costs less than `bound`."""
        self.bound = max(self.bound, min(float(bound), self.cost))

    @property
    def proven(self) -> bool:
        """Whether no order is cheaper."""
        return self.bound >= self.cost
