"""Redraw the figures of the paper and of the slides, and print what they measure.

    python benchmarks/reproduce.py [--only NAME ...] [--output FOLDER]

docs/papers.md sets the printed values beside the published claims.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matrices import load

from skmetarec import (
    ActiveStrategy,
    GreedyPlusStrategy,
    GreedyStrategy,
    MeanStrategy,
    OptimalStrategy,
    RandomStrategy,
)
from skmetarec.competition import optimal_k, top_k_curve, winner_probability
from skmetarec.datasets import make_clique, make_counterexample, make_swap_rankings
from skmetarec.metrics import expected_random_curve, meta_learning_curve
from skmetarec.model_selection import compare_strategies
from skmetarec.plotting import MetaLearningCurveDisplay, TopKCurveDisplay
from skmetarec.preprocessing import SuccessBinarizer

MATRICES = {
    "artificial": "Artificial",
    "automl": "AutoML",
    "openml": "OpenML",
    "statlog": "Statlog",
}
STRATEGIES = {
    "Mean": MeanStrategy,
    "Greedy": GreedyStrategy,
    "Greedy+": GreedyPlusStrategy,
    "Optimal": OptimalStrategy,
}
SUCCESS = "Probability of a success"
MARKERS = "os^Dv"


def panels(title, names, n_columns):
    n_rows = -(-len(names) // n_columns)
    figure = Figure(figsize=(5.2 * n_columns, 3.7 * n_rows), layout="constrained")
    figure.suptitle(title)
    return figure, [
        figure.add_subplot(n_rows, n_columns, place, title=name)
        for place, name in enumerate(names, start=1)
    ]


def curves_of(train, test, weights=None, seed=0):
    """Return each strategy's curve, with the paper's random ties."""
    curves = {"Random": expected_random_curve(test, sample_weight=weights)}
    for name, strategy in STRATEGIES.items():
        fitted = strategy(tie_break="random", random_state=seed)
        order = fitted.fit(train, sample_weight=weights).order_
        curves[name] = meta_learning_curve(test, order, sample_weight=weights)
    return pd.DataFrame(curves)


def figure_2():
    """ALC on the constructed cases: exact rows, 1,000 draws of the ties."""
    cases = {
        "3.a": "all at chance",
        "3.b": "Greedy is optimal",
        "3.d": "Greedy below Optimal",
        "3.e": "Greedy below Random",
        "3.f": "Greedy below Mean",
        "3.g": "Mean below Random",
    }
    titles = [f"{name}: {claim}" for name, claim in cases.items()]
    figure, axes = panels("Constructed examples", titles, 3)
    table = {}
    for name, ax in zip(cases, axes, strict=True):
        X, p = make_counterexample(name)
        curves = sum(curves_of(X, X, p, seed) for seed in range(1000)) / 1000
        MetaLearningCurveDisplay(curves, score_name=SUCCESS).plot(ax)
        ax.set_ylim(0.1, 1.03)
        table[name] = curves.sum()
    return figure, pd.DataFrame(table).T


def figures_3_and_4():
    """ALC against the complexity: 5 algorithms, 10,000 + 10,000 rows, 300 repeats."""
    sizes = [2, 3, 4, 5]
    titles = [f"C = {size}" for size in sizes] + ["ALC against C"]
    figure, axes = panels("One clique of C algorithms among 5", titles, 3)
    areas = {}
    for size, ax in zip(sizes, axes, strict=False):
        rng = np.random.default_rng(size)
        matrices = (
            make_clique(20_000, 5, clique_size=size, random_state=rng)
            for _ in range(300)
        )
        runs = [curves_of(*np.split(X, 2), seed=i) for i, X in enumerate(matrices)]
        by_query = pd.concat(runs).groupby(level=0)
        display = MetaLearningCurveDisplay(
            by_query.mean(), by_query.sem(), score_name=SUCCESS
        )
        display.plot(ax)
        areas[size] = pd.DataFrame([run.sum() for run in runs])
    areas = pd.concat(areas, names=["C", None]).groupby("C")
    means, errors = areas.mean(), areas.sem()
    for name, line in display.lines_.items():
        axes[-1].errorbar(
            sizes,
            means[name],
            errors[name],
            label=name,
            color=line.get_color(),
            linestyle=line.get_linestyle(),
            marker=line.get_marker(),
            markerfacecolor="none",
        )
    axes[-1].set(xlabel="Complexity C", ylabel="ALC, as a sum", xticks=sizes)
    axes[-1].legend(fontsize="small")
    return figure, means.assign(largest_error=errors.max(axis=1))


def figure_5():
    """Leave-one-out ALC: one median per matrix, 30 draws of the ties."""
    figure, axes = panels("Benchmarks, leave-one-dataset-out", MATRICES.values(), 2)
    table = {}
    for (name, title), ax in zip(MATRICES.items(), axes, strict=True):
        X = SuccessBinarizer(per="matrix").fit_transform(load(name))
        # Each fit draws its ties afresh, so 30 runs are 30 independent repeats.
        np.random.seed(0)  # noqa: NPY002
        strategies = {"Random": RandomStrategy()} | {
            label: STRATEGIES[label](tie_break="random")
            for label in ("Mean", "Greedy", "Optimal")
        }
        runs = [compare_strategies(strategies, X, progress=False) for _ in range(30)]
        curves = sum(run.curves for run in runs) / len(runs)
        MetaLearningCurveDisplay(curves, y_true=X, score_name=SUCCESS).plot(ax)
        areas = pd.DataFrame([run.curves.sum() for run in runs])
        leaked = OptimalStrategy().fit(X).score(X) * X.shape[1]
        table[title] = {
            **areas.mean(),
            "largest_error": areas.sem().max(),
            "Optimal on its training rows": leaked,
            "rows without success": (X.sum(axis=1) == 0).sum(),
        }
    return figure, pd.DataFrame(table).T


def figure_6():
    """Best z-score after 1 to 5 queries, leave-one-out, and the regret over 2 to 5."""
    figure, axes = panels("Real scores, leave-one-dataset-out", MATRICES.values(), 2)
    strategies = {
        "Random": RandomStrategy(),
        "SimpleRank": MeanStrategy(statistic="median"),
        "Active, low rank": ActiveStrategy(method="low_rank"),
        "Landmarks": ActiveStrategy(method="landmarks"),
        "Active, reweighted": ActiveStrategy(method="reweight"),
    }
    table = {}
    for (name, title), ax in zip(MATRICES.items(), axes, strict=True):
        X = (load(name) - load(name).mean()) / load(name).std()
        curves = compare_strategies(strategies, X, progress=False).curves
        score_name = "Best z-score so far"
        MetaLearningCurveDisplay(curves, y_true=X, score_name=score_name).plot(ax)
        # One outlier of Statlog stretches the lower band of Random.
        ax.set_ylim(curves.min(axis=None) - 0.05, curves.max(axis=None) + 0.05)
        regret = (X.max(axis=1).mean() - curves.loc[2:5]).sum()
        table[title] = curves.loc[:5].T.assign(regret=regret)
    return figure, pd.concat(table)


def top_k_summary(curve):
    ranks = curve["test_rank"]
    return {
        "k = 1": ranks.iloc[0],
        "best k": ranks.idxmin(),
        "at best k": ranks.min(),
        "k = n": ranks.iloc[-1],
        "largest_error": curve["test_error"].max(),
    }


def top_k_real():
    """Post-challenge rank of the winner: 10,000 random thirds, mean ranks."""
    figure, axes = panels("Top-k on random thirds", MATRICES.values(), 2)
    table = {}
    for (name, title), ax in zip(MATRICES.items(), axes, strict=True):
        curve = top_k_curve(load(name), n_repeats=10_000, random_state=0)
        TopKCurveDisplay(curve).plot(ax)
        table[title] = top_k_summary(curve)
    return figure, pd.DataFrame(table).T


def top_k_synthetic():
    """Post-challenge rank of the winner: 20 algorithms, 100,000 trials of swaps."""
    phis = [0.2, 0.8, 3.2, 12.8]
    figure, axes = panels("Top-k in the swap model", [f"φ = {phi}" for phi in phis], 2)
    rng, table = np.random.default_rng(0), {}
    for phi, ax in zip(phis, axes, strict=True):
        orders = make_swap_rankings(
            20, round(20 * phi), n_trials=300_000, random_state=rng
        )
        dev, final, post = np.split(orders, 3)
        curve = top_k_curve(rankings=[dev, final, post])
        TopKCurveDisplay(curve).plot(ax)
        sums = dev.argsort() + final.argsort()
        lead = sums == sums.min(axis=1, keepdims=True)
        probability = winner_probability(20, round(20 * phi), random_state=rng)
        table[f"phi = {phi}"] = top_k_summary(curve) | {
            "P(1)": probability[0],
            "P(k*)": probability.max(),
            "P(average)": (lead[:, 0] / lead.sum(axis=1)).mean(),
        }
    return figure, pd.DataFrame(table).T


def best_k():
    """Best k for picking the true best algorithm: exact, or 200,000 trials."""
    phis = [0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4, 12.8]
    sizes = [10, 20, 40, 80, 160]
    rng = np.random.default_rng(0)

    def simulate(n, phi):
        p = winner_probability(n, round(n * phi), n_trials=200_000, random_state=rng)
        return p.argmax() + 1

    table = pd.DataFrame({n: [simulate(n, phi) for phi in phis] for n in sizes}, phis)
    figure, (by_phi, by_n) = panels("The best k", ["Against φ", "Against n"], 2)
    for index, (n, marker) in enumerate(zip(sizes, MARKERS, strict=True)):
        style = {"markerfacecolor": "none", "markersize": 5 + 2 * index}
        by_phi.plot(phis, table[n], marker, label=f"n = {n}", **style)
    fine = np.geomspace(0.08, 15, 600)
    by_phi.plot(fine, [optimal_k(phi) for phi in fine], "k-", label="fitted")
    fine = fine[fine < 0.85]
    slides = [optimal_k(phi, method="slides") for phi in fine]
    by_phi.plot(fine, slides, "--", color="0.4", label="slides")
    by_phi.set(xscale="log", xlabel="φ, swaps per algorithm", ylabel="k*")
    for phi, marker in zip([0.2, 3.2, 12.8], MARKERS, strict=False):
        by_n.plot(sizes, table.loc[phi], f"{marker}-", label=f"φ = {phi}")
    by_n.set(xscale="log", xlabel="n, algorithms", ylabel="k*")
    for ax, ticks in (by_phi, phis), (by_n, sizes):
        ax.set_xticks(ticks, map(str, ticks))
        ax.minorticks_off()
        ax.set_ylim(0.5, 7.5)
        ax.legend(fontsize="small", ncols=2, loc="upper right")
    table["fitted"] = [optimal_k(phi) for phi in phis]
    table["slides"] = [optimal_k(p, method="slides") if p < 1 else "-" for p in phis]
    return figure, table.T


FIGURES = {
    draw.__name__: draw
    for draw in (
        figure_2,
        figures_3_and_4,
        figure_5,
        figure_6,
        top_k_real,
        top_k_synthetic,
        best_k,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=FIGURES, default=list(FIGURES))
    parser.add_argument("--output", type=Path, default=Path("figures"))
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    for name in args.only:
        start = time.process_time()
        figure, table = FIGURES[name]()
        path = args.output / f"{name}.png"
        figure.savefig(path, dpi=100)
        print(f"{path} ({time.process_time() - start:.0f} s)")
        print(
            FIGURES[name].__doc__, table.round(3).to_string(), "", sep="\n", flush=True
        )
    print(f"CPU time in all: {time.process_time():.0f} s")


if __name__ == "__main__":
    main()
