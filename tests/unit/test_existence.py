"""Separation and dependence: the verdict, its witness, and what is fitted after all."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mlcore
from mlcore import (
    ConvergenceError,
    NotUniqueError,
    SeparationError,
    datasets,
    estimate,
    gaussian,
    logistic,
    poisson,
    softmax,
)
from mlcore.priors import Jeffreys, Laplace, Normal
from tests.unit.oracles import precise_fit, sample, separation_verdict, with_ones

pytestmark = pytest.mark.filterwarnings("error")


def gains(model, design, y):
    """One inequality for each way in which a row's fit could worsen."""
    if model == "logistic":
        return (2 * y - 1)[:, None] * design
    if model == "poisson":
        return np.vstack([-design, design[y > 0]])
    classes = np.unique(y)
    return np.array(
        [
            np.kron((1.0 * (classes == own) - (classes == rival))[1:], row)
            for row, own in zip(design, y, strict=True)
            for rival in classes[classes != own]
        ]
    )


def raised(error, function, *arguments, **options):
    with pytest.raises(error) as caught:
        function(*arguments, **options)
    return caught.value


@pytest.mark.parametrize("model", ["logistic", "poisson", "softmax"])
@pytest.mark.parametrize("disguise", [False, True])
def test_the_verdict_agrees_with_a_linear_programme(model, disguise):
    rng, seen = np.random.default_rng(int(disguise)), set()
    for _ in range(150):
        n, d, intercept = rng.integers(5, 15), rng.integers(1, 5), rng.random() < 0.8
        X = rng.integers(-2, 3, (n, d))
        y = rng.integers(0, 2 if model == "logistic" else 3, n)
        y = y * (rng.random(n) < 0.5) if model == "poisson" else np.r_[0, 1, y[2:]]
        design = with_ones(X)[:, 1 - intercept :]
        expected = "dependent"
        if np.linalg.matrix_rank(design) == design.shape[1]:
            expected = separation_verdict(gains(model, design, y))
        if disguise:  # decimal units and offsets, whose rounding spoils exact ties
            X = (X + intercept * rng.integers(0, 2000, d)) * 10.0 ** rng.integers(
                -8, 9, d
            )
            design = with_ones(X)[:, 1 - intercept :]
        try:
            getattr(mlcore, model).fit(X, y, intercept=intercept)
            verdict = None
        except NotUniqueError:
            verdict = "dependent"
        except SeparationError as error:
            verdict, G, u = error.kind, gains(model, design, y), error.direction.ravel()
            slack = 1e-11 * (np.abs(G) @ np.abs(u)).max()
            assert (G @ u).min() > (0 if verdict == "complete" else -slack)
            assert (G @ u).max() > slack
        if y.any():
            assert verdict == expected
        seen.add(verdict)
    assert {None, "quasi-complete"} <= seen


@pytest.mark.parametrize("width", [1e-3, 1e-6, 1e-9, 1e-12])
@pytest.mark.parametrize("d", [1, 2, 4])
def test_a_narrow_overlap_is_fitted_and_a_narrow_gap_is_not(width, d):
    for rng in map(np.random.default_rng, range(4)):
        normal = rng.normal(size=d)
        normal /= np.linalg.norm(normal)
        far, near = rng.normal(size=(12, d)), rng.normal(size=(d, d))
        near -= np.outer(near @ normal, normal)
        y = np.r_[far @ normal > 0, np.ones(d), np.zeros(d)]
        gap = np.vstack([far, near + width * normal, near]) + 3
        assert raised(SeparationError, logistic.fit, gap, y).kind == "complete"
        overlap = np.vstack([far, near - width * normal, near]) + 3
        result = logistic.fit(overlap, y)
        coef, se = precise_fit("logistic", overlap, y, result.coef)
        assert_allclose(result.coef, coef, rtol=1e-9 + 1e-14 / width)
        assert_allclose(result.se, se, rtol=1e-6 + 1e-14 / width)


def test_an_overlap_of_one_ulp_is_said_to_be_undecidable():
    x, y = [0, 1, 3, np.nextafter(3, 4), 5, 7], [0, 0, 1, 0, 1, 1]
    assert "float64 cannot tell" in str(raised(SeparationError, logistic.fit, x, y))


def test_the_error_names_the_columns_and_the_way_out():
    data = datasets.load("endometrial")
    error = raised(SeparationError, logistic.fit, data[["PI", "NV", "EH"]], data["HG"])
    assert (error.kind, error.columns) == ("quasi-complete", ("NV",))
    assert error.direction.tolist() == [0, 0, 1, 0]
    assert "prior=" in str(error)
    assert "cannot tell" not in str(error)
    assert pickle.loads(pickle.dumps(error)).columns == ("NV",)


@pytest.mark.parametrize("kind", ["complete", "quasi-complete"])
def test_tall_data_are_blamed_on_the_right_column(kind):
    X, y = sample("logistic", np.random.default_rng(0), n=20_000, d=10)
    if kind == "complete":
        y = X[:, 4] > 0.3
    else:
        X[:, 4] = (y == 1) & (np.arange(len(y)) % 3001 < 3)
    error = raised(SeparationError, logistic.fit, X, y)
    assert (error.kind, error.columns) == (kind, ("x5",))


@pytest.mark.parametrize("model", ["logistic", "poisson", "softmax"])
@pytest.mark.parametrize("rare", [0, 39])
def test_a_rare_level_is_found_in_the_first_round(model, rare, monkeypatch):
    X, y = sample(model, np.random.default_rng(0), n=4000, d=2)
    level = np.delete(np.arange(40), rare)[np.arange(4000) % 39]
    level[:3], y[:3] = rare, 0
    monkeypatch.setattr(estimate, "ROUNDS", 1)
    X = np.column_stack([X, np.eye(40)[level, 1:]])
    error = raised(SeparationError, getattr(mlcore, model).fit, X, y)
    assert error.kind == "quasi-complete"
    assert error.columns == tuple(f"x{j}" for j in range(41 if rare else 3, 42))


@pytest.mark.parametrize("prior", [None, Normal(1), Laplace(1)])
@pytest.mark.parametrize(
    ("module", "label"), [(logistic, 0), (logistic, 1), (poisson, 0)]
)
def test_one_class_defeats_priors_on_the_slopes(module, label, prior):
    error = raised(SeparationError, module.fit, [1, 2, 4], [label] * 3, prior=prior)
    assert error.direction.tolist() == [2 * label - 1, 0]
    assert "cannot help" in str(error)


def test_firth_on_one_class_adds_a_half_to_each_count():
    result = logistic.fit(np.empty((7, 0)), np.ones(7), prior=Jeffreys())
    assert result.coef[0] == pytest.approx(np.log(7.5 / 0.5))


def test_a_class_that_only_has_zero_weight_is_absent():
    error = raised(
        SeparationError, logistic.fit, [1, 2, 3], [1, 0, 1], weights=[1, 0, 2]
    )
    assert "one class" in str(error)


def test_a_separable_species_has_no_mle_but_has_a_map_estimate():
    data = datasets.load("penguins")
    X, y = data[["bill_depth_mm", "body_mass_g"]], data["species"]
    assert raised(SeparationError, softmax.fit, X, y).direction.shape == (2, 3)
    p = softmax.fit(X, y, prior=Normal(1)).predict(X)
    assert ((p[:, 2] > 0.5) == (y == "Gentoo")).all()


@pytest.mark.parametrize("model", ["logistic", "gaussian", "poisson", "softmax"])
def test_dependent_columns_are_named(model):
    rng = np.random.default_rng(0)
    X, y = sample(model, rng)
    a, b, c = X.T
    seconds, celsius = 1.75e9 + a, (20 + 5 * a).astype(np.float32)
    for columns in (
        {"a": a, "b": 1e-8 * b, "sum": 1e9 * (a + b)},
        {"seconds": seconds, "hours": seconds / 3600},
        {"celsius": celsius, "fahrenheit": 1.8 * celsius + 32},
        {"a": a, "saved by Excel": [float(f"{value:.15g}") for value in a * 2.54]},
        {"yes": a > 0, "no": a <= 0},
        {"constant": np.where(a > 0, 0.3, 0.1 + 0.2)},
        {"zero": 0 * a},
    ):
        fit = getattr(mlcore, model).fit
        error = raised(NotUniqueError, fit, {"other": c, **columns}, y)
        assert error.columns == tuple(columns)
        assert all(repr(name) in str(error) for name in columns)


@pytest.mark.parametrize("model", ["logistic", "gaussian", "poisson", "softmax"])
@pytest.mark.parametrize(("n", "levels"), [(20_000, 2), (20_000, 3), (200_000, 6)])
def test_a_full_set_of_dummies_is_refused_in_any_number_of_rows(model, n, levels):
    for rng in map(np.random.default_rng, range(4)):
        X, y = np.eye(levels)[rng.integers(levels, size=n)], rng.integers(2, size=n)
        error = raised(NotUniqueError, getattr(mlcore, model).fit, X, y)
        assert len(error.columns) == levels


def test_a_negative_rss_from_singular_sums_is_not_taken_for_a_fit():
    X = np.outer([1, 0, 1, 1], np.ones(30))
    for rng in map(np.random.default_rng, range(100)):
        raised(NotUniqueError, gaussian.fit, X, rng.normal(size=4))


def test_the_lasso_is_refused_exactly_where_it_is_not_unique():
    X, y = sample("logistic", np.random.default_rng(1), n=200)
    a, b, c = X.T
    alone = logistic.fit(X, y, prior=Laplace(1)).coef
    assert alone.all()
    error = raised(
        NotUniqueError, logistic.fit, {"a": a, "b": b, "copy": -a}, y, prior=Laplace(1)
    )
    assert error.columns == ("a", "copy")
    # The larger copy buys the same scores for less, and duplicates at zero do no harm.
    halved = logistic.fit(np.c_[a, b, c, a / 2], y, prior=Laplace(1))
    assert_allclose(halved.coef, [*alone, 0])
    assert not logistic.fit(np.c_[a, a], y, prior=Laplace(1e-3)).coef[1:].any()


def test_the_lasso_on_a_full_set_of_dummies_is_a_median():
    # The intercept moves to a median of the groups' scores: unique for an odd number.
    def fit(groups):
        y = np.repeat(np.arange(groups), 10)
        return gaussian.fit(np.eye(groups)[y], y, prior=Laplace(1), sigma=1)

    assert_allclose(fit(3).coef, [1, -0.9, 0, 0.9])
    assert len(raised(NotUniqueError, fit, 4).columns) == 4


@pytest.mark.parametrize("model", ["logistic", "poisson", "gaussian"])
def test_the_lasso_on_four_distinct_groups_is_never_unique(model):
    known = {"sigma": 1} if model == "gaussian" else {}
    for rng in map(np.random.default_rng, range(20)):
        group = rng.integers(4, size=300)
        y, fit = rng.random(300) < (group + 0.5) / 4, getattr(mlcore, model).fit
        raised(NotUniqueError, fit, np.eye(4)[group], y, prior=Laplace(3), **known)


def test_a_fit_that_has_not_converged_is_never_returned(monkeypatch):
    for limit in (estimate, "STEPS"), (estimate, "ROUNDS"):
        monkeypatch.setattr(*limit, 1)
    with pytest.raises(ConvergenceError):
        logistic.fit([0, 1, 2, 3], [0, 1, 0, 1])


def test_a_very_weak_prior_alone_holds_a_group_of_zeros():
    X = np.column_stack([np.arange(12) % 3 == 0, np.arange(12) % 2])
    y, scale = np.array([0, 1, 2, 0, 0, 1, 0, 3, 1, 0, 0, 2]), 1e9
    result = poisson.fit(X, y, prior=Normal(scale))
    want, _ = precise_fit("poisson", X, y, result.coef, ridge=scale**-2)
    assert_allclose(result.coef, want, rtol=1e-9)


@pytest.mark.parametrize("shape", [(60, 3), (2000, 30)])
def test_a_duplicate_is_seen_under_the_weakest_laplace_priors(shape):
    for rng in map(np.random.default_rng, range(10)):
        X, y = sample("logistic", rng, *shape)
        prior = Laplace(10 ** rng.uniform(0, 9))
        error = raised(NotUniqueError, logistic.fit, np.c_[X, X[:, 1]], y, prior=prior)
        assert error.columns == ("x2", f"x{shape[1] + 1}")


@pytest.mark.parametrize("prior", [None, Normal(1), Laplace(1)])
def test_a_path_refuses_one_class_after_a_prior_that_fitted_it(prior):
    priors = [Jeffreys(), prior]
    error = raised(SeparationError, logistic.path, [0, 1, 2, 3], [1] * 4, priors)
    assert "one class" in str(error)


@pytest.mark.parametrize("model", ["logistic", "softmax"])
def test_a_step_too_long_to_square_is_still_halved(model):
    x, y, weights = [9, 1, 1, 4], [1, 1, 0, 0], [10, 1000, 1, 10**6]
    result = getattr(mlcore, model).fit(x, y, weights=weights)
    assert result.coef.ravel() == pytest.approx([8.869715, -4.850446])  # by mpmath


def test_firth_never_steps_to_where_its_prior_is_zero():
    x, y, weights = [4, 1, 0, 5], [0, 0, 1, 0], [1e5, 10, 1e5, 1]
    result = logistic.fit(x, y, weights=weights, prior=Jeffreys())
    # Only the rows at 0 and 1 are left with any information. Add a half to each count.
    low, high = np.log(0.5 / 10.5), np.log(100_000.5 / 0.5)
    assert result.coef == pytest.approx([high, low - high])
