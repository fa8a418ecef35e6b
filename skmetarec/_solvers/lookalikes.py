"""Expected gains on a live dataset, from the past ones that look like it so far."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .scaling import scale_rows

# A new dataset is a past one, drawn this far towards the mean, plus noise.
PULL = 0.4
# The noise has this share of the covariance of past datasets, and this share of their
# variance on its own; its tails are those of Student's t with these degrees of freedom.
SHARED_NOISE, OWN_NOISE, FREEDOM = 0.36, 0.15, 4
# The model is rough, so its likelihood counts only to this power.
TEMPER = 0.35
# The weight of the evidence in the level of the scores, and the width of its kernel.
LEVEL_WEIGHT, LEVEL_WIDTH = 1.3, 0.6
# The weight of the model's gains beside the past ones, and its taste for the unknown.
MODEL_WEIGHT, CURIOSITY = 1.5, 0.1
# A few look-alikes are too little to go on: weights are flattened to count this many.
MIN_LOOKALIKES = 8
# As in smoothed Greedy, the best result on a past dataset counts only to this share.
TRUST = 0.8
# Gains are computed on at most this many of the closest datasets.
MAX_LOOKALIKES = 500


class Lookalikes:
    """Past datasets as hypotheses about a new one.

    `scores` are raw, with NaN for failures. `aim`, if given, holds what is to be
    maximised on the same datasets: scores, or with `chances`, chances of success.
    """

    def __init__(
        self,
        scores: NDArray[Any],
        weights: NDArray[Any] | None,
        aim: NDArray[Any] | None,
        chances: bool,
    ) -> None:
        low = np.fmin.reduce(scores, axis=1)
        span = np.fmax.reduce(scores, axis=1) - low
        shapes = np.nan_to_num(scale_rows(scores), copy=False)
        # A dataset on which all algorithms are alike says nothing about the order.
        kept = np.ptp(shapes if aim is None else aim, axis=1) > 0
        kept &= ~np.isnan(low)
        self.shapes, self.failed = shapes[kept], np.isnan(scores)[kept]
        self.aim, self.chances = None if aim is None else aim[kept], chances
        self.prior = np.ones(kept.sum()) if weights is None else weights[kept]
        if not kept.any():
            return
        self.size = max(self.prior.sum(), kept.sum())
        self.prior = self.prior / self.prior.sum()
        low, span = low[kept], span[kept]
        self.span = np.where(span > 0, span, self.prior @ span or 1.0)[:, None]
        self.low = (low + span)[:, None] - self.span

        deviations = self.shapes - self.prior @ self.shapes
        deviations -= deviations.mean(axis=1, keepdims=True)
        self.centres = self.shapes - PULL * deviations
        deviations *= np.sqrt(self.prior)[:, None]
        self.own_noise = OWN_NOISE * max(np.square(deviations).sum(axis=0).mean(), 1e-6)
        if len(deviations) > deviations.shape[1]:
            deviations = np.linalg.qr(deviations, mode="r")
        #: factor.T @ factor is the covariance of the noise.
        self.factor = np.sqrt(SHARED_NOISE) * deviations
        self.variances = np.square(self.factor).sum(axis=0) + self.own_noise

        levels = (self.low + self.span * self.shapes.mean(axis=1, keepdims=True))[:, 0]
        variance = self.prior @ np.square(levels - self.prior @ levels)
        self.level_width = LEVEL_WIDTH * max(np.sqrt(variance), 1e-3 * self.span.min())

    def gains(self, row: NDArray[Any], tried: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Return the expected gain of each algorithm. Only `row[tried]` is read."""
        if not len(self.prior):
            return np.zeros(len(row))
        columns = tried.nonzero()[0]
        failed = np.isnan(row[columns])
        seen = columns[~failed]
        log_weights = -TEMPER * (self.failed[:, columns] != failed).sum(axis=1)
        if len(seen):
            # The scores so far, in the unit of each past dataset.
            observed = (row[seen] - self.low) / self.span
            # The large constant leaves the level free: it is judged on its own.
            covariance = self.factor[:, seen].T @ self.factor + 100
            precision = np.linalg.inv(
                covariance[:, seen] + self.own_noise * np.eye(len(seen))
            )
            residuals = observed - self.centres[:, seen]
            residuals -= (shift := residuals.mean(axis=1, keepdims=True))
            pulls = residuals @ precision
            misfit = np.maximum((pulls * residuals).sum(axis=1), 0)
            k = len(seen) - 1
            log_weights -= TEMPER * (
                k * np.log(self.span[:, 0])
                + (FREEDOM + k) / 2 * np.log1p(misfit / FREEDOM)
            )
            offset = (observed - self.shapes[:, seen]).mean(axis=1) * self.span[:, 0]
            log_weights -= LEVEL_WEIGHT * np.log1p(np.square(offset / self.level_width))
        weights = self._weights(log_weights)
        rows: Any = slice(None)
        if len(weights) > MAX_LOOKALIKES:
            cut = np.partition(weights, -MAX_LOOKALIKES)[-MAX_LOOKALIKES]
            rows = weights >= cut * (1 - 1e-9)

        # What each algorithm would have added on the past datasets themselves...
        past = (self.shapes if self.aim is None else self.aim)[rows]
        if self.chances:
            return weights[rows] * (1 - past[:, seen]).prod(axis=1) @ past
        results = past[:, seen] if len(seen) else past.min(axis=1, keepdims=True)
        best = TRUST * results.max(axis=1) + (1 - TRUST) * results.mean(axis=1)
        gains = weights[rows] @ np.maximum(past - best[:, None], 0)
        if self.aim is None and len(seen) > 1:
            # ...and on the same datasets, bent to pass through the scores so far.
            bent = pulls[rows] @ covariance
            bent += self.centres[rows]
            bent -= (observed.max(axis=1, keepdims=True) - shift)[rows]
            doubt = (
                self.variances
                + 100
                - (covariance * (precision @ covariance)).sum(axis=0)
            )
            # A smooth max(bent, 0), which grows with the doubt about the score.
            bent += np.sqrt(np.square(bent) + CURIOSITY**2 * doubt.clip(0))
            gains += MODEL_WEIGHT / 2 * weights[rows] @ bent.clip(0, 2, out=bent)
        return gains

    def _weights(self, log_likelihoods: NDArray[Any]) -> NDArray[np.float64]:
        likelihoods = np.exp(log_likelihoods - log_likelihoods.max())
        share = min(MIN_LOOKALIKES / self.size, 0.6)
        for _ in range(8):
            if (self.prior @ likelihoods) ** 2 >= share * self.prior @ likelihoods**2:
                break
            likelihoods **= 0.75
        return self.prior * likelihoods
