"""How the strategies do on held-out datasets.

Run: python benchmarks/quality.py [PART...]

Ten folds, with row i in fold i % 10, and default parameters throughout. Standard errors
come from resampling each matrix's datasets, with the fitted orders held fixed.
"""

import sys

import numpy as np
from matrices import DATA, SEVEN, load

from skmetarec import (
    ActiveStrategy,
    GreedyStrategy,
    MeanStrategy,
    MetaFeatureStrategy,
    SmoothedGreedyStrategy,
)
from skmetarec.datasets import load_classifiers
from skmetarec.io import read_aslib
from skmetarec.metrics import meta_learning_curve
from skmetarec.preprocessing import ScoreNormalizer, SuccessBinarizer

SCENARIOS = ("SAT11-HAND", "QBF-2011", "MAXSAT12-PMS")
ACTIVMETAL = [-0.283, 1.188, 1.608, 1.647, 1.647]
SIMPLE_RANK = [-0.282710, 0.364655, 0.624518, 0.749064, 0.872870]


def held_out(strategy, X, y=None, cost=None, hidden=None, folds=None):
    """Return each dataset's order, from a fit on the other folds."""
    folds = np.arange(len(X)) % 10 if folds is None else folds
    orders = np.empty((X if y is None else y).shape, dtype=int)
    seen = [
        m if m is None or hidden is None else np.where(hidden, np.nan, m)
        for m in (X, y)
    ]
    for fold in np.unique(folds):
        train = folds != fold
        extra = {} if cost is None else {"cost": cost[train]}
        strategy.fit(*(m if m is None else m[train] for m in seen), **extra)
        orders[~train] = strategy.predict(X[~train])
    return orders


def wasted(y, orders):
    return np.take_along_axis(y == 1, orders, axis=1).argmax(axis=1)


def papers_greedy(y, folds=None):
    runs = (GreedyStrategy(tie_break="random", random_state=s) for s in range(30))
    return np.mean([wasted(y, held_out(run, y, folds=folds)) for run in runs], axis=0)


def regret(scaled, orders):
    return 1 - np.maximum.accumulate(np.take_along_axis(scaled, orders, 1), 1)[
        :, :10
    ].mean(1)


def report(title, target, pairs, offset=0.0):
    """Print the geometric mean of ratios of means, from values per dataset."""
    ratios = [(ours.mean() + offset) / (base.mean() + offset) for ours, base in pairs]
    logs = np.zeros(1000)
    for ours, base in pairs:
        # The same seed gives the cases of one matrix the same resamples.
        counts = np.random.default_rng(len(ours)).dirichlet(np.ones(len(ours)), 1000)
        logs += np.log((counts @ ours + offset) / (counts @ base + offset)) / len(pairs)
    mean = np.exp(np.log(ratios).mean())
    print(f"{title}: {mean:.3f} ± {np.exp(logs).std():.3f} (target {target})")
    if len(ratios) > 1:
        print("   ", *(f"{ratio:.2f}" for ratio in ratios), flush=True)


def cases(matrices):
    return [
        (S, SuccessBinarizer(q).fit_transform(S)) for q in (0.5, 0.9) for S in matrices
    ]


def smoothed():
    data = cases(list(map(load, SEVEN)))
    bases = [papers_greedy(y) for _, y in data]
    for name, target, fit in (
        ("Smoothed", "≤ 0.72", lambda S, y: held_out(SmoothedGreedyStrategy(), S, y)),
        ("Greedy, ties by mean", "none", lambda S, y: held_out(GreedyStrategy(), y)),
        ("Active", "none", lambda S, y: held_out(ActiveStrategy(), S, y)),
    ):
        pairs = [
            (wasted(y, fit(S, y)), b) for (S, y), b in zip(data, bases, strict=True)
        ]
        report(f"{name}: wasted queries ÷ the paper's Greedy", target, pairs, 0.05)


def resampled():
    """Repeat Smoothed's figure on random subsets, where single datasets matter less."""
    rng, ratios = np.random.default_rng(0), []
    for S in [*map(load, SEVEN), load_classifiers().scores.to_numpy()] * 2:
        quantile, totals = 0.5 if len(ratios) < 8 else 0.9, np.zeros((60, 2))
        for seed, total in enumerate(totals):
            part = rng.permutation(S)[:, rng.random(S.shape[1]) < 0.8]
            y, cut = SuccessBinarizer(quantile).fit_transform(part), len(S) * 2 // 3
            ours = SmoothedGreedyStrategy().fit(part[:cut], y[:cut])
            base = GreedyStrategy(tie_break="random", random_state=seed).fit(y[:cut])
            total[:] = [
                wasted(y[cut:], s.predict(y[cut:])).mean() for s in (ours, base)
            ]
        ratios.append(totals.T)
    report("Smoothed on random subsets: wasted queries ÷ Greedy", "none", ratios, 0.05)


def regret_pairs(strategy, S, raw, folds=None):
    scaled = np.nan_to_num(ScoreNormalizer().fit_transform(S))
    ours = held_out(strategy, S if raw else scaled, folds=folds)
    return regret(scaled, ours), regret(
        scaled, held_out(GreedyStrategy(), scaled, folds=folds)
    )


def active():
    for name, target, strategy, raw in (
        ("Active", "≤ 0.90", ActiveStrategy(n_queries=10), True),
        ("Smoothed", "none", SmoothedGreedyStrategy(), False),
    ):
        pairs = [regret_pairs(strategy, load(matrix), raw) for matrix in SEVEN]
        report(f"{name}: regret ÷ the greedy portfolio", target, pairs)


def activmetal():
    S = load("artificial")
    S, folds = (S - S.mean()) / S.std(), np.arange(len(S))
    published = np.full(len(S), (S.max(axis=1).mean() - ACTIVMETAL[1:]).sum())
    for method in ("reweight", "low_rank", "landmarks"):
        orders = held_out(ActiveStrategy(method=method), S, folds=folds)
        curves = np.maximum.accumulate(np.take_along_axis(S, orders, 1), 1)
        ours = (curves[:, -1:] - curves[:, 1:5]).sum(axis=1)
        target = "≤ 0.70" if method == "reweight" else "none"
        report(
            f"Active, {method}: regret at 2-5 ÷ ActivMetaL's",
            target,
            [(ours, published)],
        )
    curve = meta_learning_curve(
        S, held_out(MeanStrategy(statistic="median"), S, folds=folds)
    )
    print("SimpleRank:", curve[:5].round(6), "published:", SIMPLE_RANK)


def meta_features():
    pairs = []
    for name in SCENARIOS:
        scenario = read_aslib(DATA / "aslib" / name)
        solved = (scenario.successes == 1).any(axis=1)
        y, features = (
            scenario.successes[solved].to_numpy(),
            scenario.features[solved].to_numpy(),
        )
        pairs.append(
            (wasted(y, held_out(MetaFeatureStrategy(), features, y)), papers_greedy(y))
        )
    report("MetaFeature: wasted queries ÷ the paper's Greedy", "≤ 0.15", pairs)


def costs():
    S, seconds = load("oboe"), load("oboe_seconds")
    y, cost = (
        SuccessBinarizer(0.9).fit_transform(S),
        seconds / seconds.mean(1, keepdims=True),
    )

    def spent(orders):
        return np.take_along_axis(cost, orders, 1).cumsum(1)[
            np.arange(len(y)), wasted(y, orders)
        ]

    for strategy, X in ((GreedyStrategy(), y), (SmoothedGreedyStrategy(), S)):
        pair = spent(held_out(strategy, X, y)), spent(held_out(strategy, X, y, cost))
        report(f"{strategy}: cost until success, blind ÷ aware", "≥ 5", [pair])


def missing():
    for kind in (SmoothedGreedyStrategy, GreedyStrategy):
        rng, pairs = np.random.default_rng(0), []
        for S, y in cases(list(map(load, SEVEN))):
            X = y if kind is GreedyStrategy else S
            masks = rng.random((max(2, 600 // len(S)), *S.shape)) < 0.5
            runs = (kind(missing="impute"), kind())
            pairs.append(
                [
                    np.mean(
                        [wasted(y, held_out(run, X, y, hidden=m)) for m in masks], 0
                    )
                    for run in runs
                ]
            )
        report(
            f"{kind()}, half hidden: wasted queries, impute ÷ default",
            "≤ 0.90",
            pairs,
            0.05,
        )


def embedded():
    """Repeat two figures on the embedded matrix, with families kept together."""
    data = load_classifiers()
    S, folds = (
        data.scores.to_numpy(),
        np.unique(data.groups, return_inverse=True)[1] % 10,
    )
    pairs = [
        (
            wasted(y, held_out(SmoothedGreedyStrategy(), S, y, folds=folds)),
            papers_greedy(y, folds),
        )
        for _, y in cases([S])
    ]
    report(
        "Embedded matrix, Smoothed: wasted queries ÷ the paper's Greedy",
        "none",
        pairs,
        0.05,
    )
    pair = regret_pairs(ActiveStrategy(n_queries=10), S, True, folds)
    report("Embedded matrix, Active: regret ÷ the greedy portfolio", "none", [pair])


if __name__ == "__main__":
    for part in (
        smoothed,
        active,
        activmetal,
        meta_features,
        costs,
        missing,
        resampled,
        embedded,
    ):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
