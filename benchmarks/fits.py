"""Print the tables of docs/performance.md: python -m benchmarks.fits [WORD ...].

With words, it runs only the rows whose names contain one of them.
"""

import compileall
import subprocess
import sys
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import mlcore
from benchmarks import races, shrinkage, timing
from benchmarks.races import simulate
from benchmarks.timing import Race, seconds
from mlcore import logistic

PLAIN_FITS = [
    ("logistic", 100, 2, ""),
    ("logistic", 2000, 5, ""),
    ("logistic", 100_000, 20, ""),
    ("logistic", 1_000_000, 20, ""),
    ("logistic", 20_000, 200, ""),
    ("logistic", 100_000, 20, "rare events"),
    ("logistic", 100_000, 20, "sorted by label"),
    ("logistic", 100_000, 20, "data frame"),
    ("logistic", 700, 12, "data frame"),
    ("logistic", 7000, 45, ""),
    ("logistic", 300_000, 3, ""),
    ("logistic", 5000, 30, "Cauchy features"),
    ("gaussian", 1000, 5, ""),
    ("gaussian", 1_000_000, 20, ""),
    ("gaussian", 50, 2, ""),
    ("gaussian", 100_000, 20, ""),
    ("gaussian", 30_000, 8, "data frame"),
    ("gaussian", 1000, 5, "little noise"),
    ("poisson", 300, 3, ""),
    ("poisson", 200_000, 20, ""),
    ("softmax", 300, 3, ""),
    ("softmax", 100_000, 20, ""),
]
FIRTH_FITS = [
    (79, 3, "endometrial"),
    (20_000, 20, ""),
    (600, 6, ""),
    (5000, 8, "rare events"),
]
SHRUNK_SHAPES = [(462, 9), (5000, 100), (100, 500)]
FIVEFOLD = ["Logistic lasso path, 462 × 9", "Logistic lasso path, 5,000 × 100"]
FIRST_FITS = {
    "mlcore": "from mlcore import logistic; logistic.fit(X, y).se",
    "scikit-learn": "from sklearn.linear_model import LogisticRegression as Model; "
    "Model(C=float('inf'), solver='newton-cholesky', tol=1e-8).fit(X, y)",
    "statsmodels": "from statsmodels.discrete.discrete_model import Logit; "
    "Logit(y, [[1, *row] for row in X]).fit(disp=0)",
}


def new_process() -> Race:
    """Start Python, import the library and fit four rows."""
    compileall.compile_dir(Path(mlcore.__file__).parent, quiet=1)

    def launch(name: str, _: float = 0) -> np.ndarray:
        script = f"X, y = [[0], [1], [2], [3]], [0, 1, 0, 1]; {FIRST_FITS[name]}"
        return np.array(
            subprocess.run([sys.executable, "-c", script], check=True).returncode
        )

    ours, *peers = FIRST_FITS
    return Race(
        partial(launch, ours), {p: partial(launch, p) for p in peers}, np.array(0)
    )


def title(model: str, n: int, d: int, twist: str) -> str:
    """The name of a row that times one fit."""
    return f"{model.title()} fit, {n:,} × {d}{twist and ', '}{twist}"


def contests() -> Iterator[tuple[str, int, Callable[[], Race]]]:
    """Each row's name, its target ratio, and how to set it up."""
    for model, n, d, twist in PLAIN_FITS:
        yield title(model, n, d, twist), 2, partial(races.plain, model, n, d, twist)
    yield "2,000 refits, 200 × 2", 40, partial(races.refits, 2000, 200, 2)
    for race, model, (n, d), (work, count) in product(
        (shrinkage.lasso, shrinkage.ridge),
        ("logistic", "gaussian"),
        SHRUNK_SHAPES,
        (("fit", 1), ("path", 50)),
    ):
        name = f"{model.title()} {race.__name__} {work}, {n:,} × {d}"
        yield name, 5 if name in FIVEFOLD else 2, partial(race, model, n, d, count)
    for n, d, twist in FIRTH_FITS:
        yield title("Firth", n, d, twist), 2, partial(races.firth, n, d, twist)
    yield "New process, one fit", 2, new_process


def peak_bytes(work: Callable[[], Any]) -> int:
    """The most memory that the work held at once, as NumPy and Python report it."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def without_peers() -> Iterator[tuple[str, str]]:
    """Work that no peer does, and how cost grows with the rows."""
    data = mlcore.datasets.load("nhefs")
    x, y = data["pack_years"], data["hypertension"]
    fit = logistic.fit(data[["pack_years", "age", "male", "bmi"]], y)
    yield "Profile intervals, nhefs, 5 coefficients", shown(seconds(fit.confint))
    grid = np.dstack(np.meshgrid(np.linspace(-2, 0, 200), np.linspace(0, 0.02, 200)))
    surface = partial(logistic.log_likelihood, grid, x, y)
    cost = f"{shown(seconds(surface))}, {peak_bytes(surface) / 1e6:.1f} MB"
    yield "200 × 200 surface, nhefs", cost

    X, y = simulate("logistic", 100_000, 20)
    ordinary = seconds(lambda: logistic.fit(X, y).se)
    rare_dummy = np.column_stack([X[:, 1:], y * (np.arange(len(y)) % 1000 == 0)])
    for kind, separated in {
        "complete": (X, X.sum(axis=1) > 0),
        "quasi-complete": (rare_dummy, y),
    }.items():
        taken = seconds(partial(report_separation, *separated))
        cost = f"{shown(taken)}, or {taken / ordinary:.1f} ordinary fits (limit 20)"
        yield f"Reporting {kind} separation, 100,000 × 20", cost

    memory = peak_bytes(lambda: logistic.fit(X, y).se)
    X, y = simulate("logistic", 1_000_000, 20)
    more_time = seconds(lambda: logistic.fit(X, y).se) / ordinary
    more_memory = peak_bytes(lambda: logistic.fit(X, y).se)
    share = f"{more_memory / X.nbytes:.2f} × the size of X (limit 1.5)"
    yield "Peak extra memory, 1,000,000 × 20", share
    growth = f"time × {more_time:.1f}, memory × {more_memory / memory:.1f} (limit 12)"
    yield "From 100,000 rows to 1,000,000", growth


def report_separation(X: np.ndarray, y: np.ndarray) -> None:
    """Fit data that must be refused."""
    with suppress(mlcore.SeparationError):
        logistic.fit(X, y)
        raise AssertionError("separated data were fitted")


def shown(time: float) -> str:
    """A duration in the unit that suits it."""
    return f"{time:.2f} s" if time >= 1 else f"{time * 1000:.3g} ms"


def main(words: list[str]) -> None:
    """Run the rows that the words pick out, or all of them."""
    warnings.simplefilter("ignore")  # peers warn at the loose tolerances that are tried
    print(
        "| Work | mlcore | Fastest peer | Its time | Ratio | Target |\n"
        + "|---" * 6
        + "|"
    )
    for name, target, prepare in contests():
        if not words or any(word in name for word in words):
            ours, peer, theirs = timing.run(prepare())
            goal = f"{target}×" + ", **missed**" * (theirs / ours < target)
            cells = (
                name,
                shown(ours),
                peer,
                shown(theirs),
                f"{theirs / ours:.2f}×",
                goal,
            )
            print("|", " | ".join(cells), "|", flush=True)
    if not words or "no peer" in words:
        print("\n| Work with no peer | Cost |\n|---|---|")
        for name, cost in without_peers():
            print(f"| {name} | {cost} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
