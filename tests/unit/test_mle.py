"""A reader's own likelihood: right from a rough start, or refused with the reason."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from mlcore import (
    ConvergenceError,
    InputError,
    NotDefinedError,
    NotUniqueError,
    datasets,
    inference,
    logistic,
    losses,
    mle,
)

pytestmark = pytest.mark.filterwarnings("error")
ANSWERS = json.loads((Path(__file__).parent / "cases/likelihoods.json").read_text())
HOURS = datasets.load("air_conditioning")["hours"]
WAITS = datasets.load("faithful")["waiting_minutes"]
TRIAL, GIRLS = datasets.load("leukaemia"), datasets.load("menarche")
UNDERDISPERSED = np.random.default_rng(0).binomial(6, 0.5, 200)
LIMITS = {"share": (0, 1), "p": (0, 1)} | dict.fromkeys(
    ["shape", "scale", "sd", "sd_1", "sd_2", "size", "rate", "top", "df"], (0, None)
)


def fit(function, **start):
    bounds = {name: LIMITS[name] for name in start.keys() & LIMITS}
    return mle.fit(function, start, bounds=bounds)


def gamma(times):
    return lambda shape, scale: stats.gamma.logpdf(times, shape, scale=scale)


def normal(y):
    return lambda mean, sd: -np.log(2 * np.pi * sd**2) / 2 - ((y - mean) / sd) ** 2 / 2


def weibull(shape, b, w):
    risk = (TRIAL["weeks"] / np.exp(b + w * TRIAL["treated"])) ** shape
    return TRIAL["relapsed"] * np.log(shape * risk / TRIAL["weeks"]) - risk


def probit(b, w):
    z, k = b + w * GIRLS["age"], GIRLS["reached"]
    return k * stats.norm.logcdf(z) + (GIRLS["girls"] - k) * stats.norm.logsf(z)


def mixture(share, mean_1, mean_2, sd_1, sd_2):
    first, second = normal(WAITS)(mean_1, sd_1), normal(WAITS)(mean_2, sd_2)
    return np.log(share * np.exp(first) + (1 - share) * np.exp(second))


def negative_binomial(y):
    return lambda rate, size: stats.nbinom.logpmf(y, size, size / (size + rate))


FITS = {
    "gamma": lambda: fit(gamma(HOURS), shape=1, scale=1),
    "gamma_in_seconds": lambda: fit(gamma(HOURS * 3600), shape=1, scale=1),
    "gamma_without_bounds": lambda: mle.fit(gamma(HOURS), {"shape": 2, "scale": 10}),
    "censored_weibull": lambda: fit(weibull, shape=1, b=0, w=0),
    "probit": lambda: fit(probit, b=0, w=0),
    "mixture": lambda: fit(mixture, share=0.5, mean_1=50, mean_2=80, sd_1=5, sd_2=5),
    "normal_in_tiny_units": lambda: fit(normal(WAITS * 1e-7), mean=0, sd=1),
    "normal_far_from_zero": lambda: fit(normal(WAITS + 1e6), mean=0, sd=1),
}


@pytest.mark.parametrize("name", FITS)
def test_a_rough_start_gives_the_precise_answer(name):
    result, want = FITS[name](), ANSWERS[name]
    se = np.array(want["se"])
    assert (np.abs(result.coef - want["coef"]) < 1e-5 * se).all()
    assert_allclose(result.se, se, rtol=1e-4)
    assert_allclose(result.log_likelihood, want["log_likelihood"], rtol=1e-9)
    assert (np.abs(result.confint() - want["confint"]) < 1e-3 * se[:, None]).all()


def test_logistic_regression_written_out_agrees_in_everything():
    data = datasets.load("challenger")
    x, y, groups = data["temperature_f"], data["any_failure"], np.arange(23) // 2
    ours = fit(lambda b, w: -losses.log_loss_from_scores(y, b + w * x), b=0, w=0)
    small = fit(lambda b: -losses.log_loss_from_scores(y, b), b=0)
    theirs, plain = logistic.fit(x, y), logistic.fit(np.empty((23, 0)), y)
    for ask in (
        lambda fit: [*fit.coef, *fit.p_values, fit.aic, fit.bic, fit.n],
        lambda fit: [fit.cov, fit.confint(0.9), fit.confint(method="wald")],
        lambda fit: inference.profile(fit, 1, [-0.5, 0]),
        lambda fit: inference.sandwich_cov(fit),
        lambda fit: inference.sandwich_cov(fit, groups=groups),
        lambda fit: fit.trace[-1].coef,
    ):
        assert_allclose(ask(ours), ask(theirs), rtol=1e-4)
    test = inference.likelihood_ratio_test
    assert_allclose(test(small, ours), test(plain, theirs), rtol=1e-8)
    for ask in lambda: ours.predict(x), lambda: ours.deviance:
        with pytest.raises(NotDefinedError):
            ask()


@pytest.mark.parametrize("bounds", [(None, 0), (-100, None), (-100, 0)])
def test_bounds_that_do_not_bind_change_nothing(bounds):
    limits = {"mean": bounds, "sd": (0, None)}
    result = mle.fit(normal(-WAITS), {"mean": -1, "sd": 9}, bounds=limits)
    assert_allclose(result.coef, [-WAITS.mean(), WAITS.std()])
    assert_allclose(result.se, WAITS.std() / np.sqrt([272, 544]), rtol=1e-5)
    assert (np.diff(result.confint()) > 0).all()
    assert np.isnan(result.p_values[1])


def test_an_interval_runs_to_the_bound_if_the_profile_stays_high():
    kicks = datasets.load("horse_kicks")["deaths"]
    result = fit(negative_binomial(kicks), rate=1, size=1)
    assert result.log_likelihood - stats.poisson.logpmf(kicks, 0.7).sum() < 1.92
    assert result.confint()[1, 1] == np.inf


def test_an_interval_follows_another_parameter_along_its_bound():
    # With few enough cured, the cure model's profile is that of the plain Weibull.
    weeks, relapsed = (TRIAL[c][TRIAL["treated"] == 1] for c in ("weeks", "relapsed"))

    def cure(share, shape, scale):
        risk = (weeks / scale) ** shape
        event = np.log((1 - share) * shape * risk / weeks) - risk
        return np.where(relapsed, event, np.log(share + (1 - share) * np.exp(-risk)))

    result = fit(cure, share=0.3, shape=1, scale=10)
    (least_share, _), _, (_, scale) = result.confint()
    plain = optimize.minimize_scalar(lambda a: -cure(0, a, scale).sum(), (0.5, 1, 3))
    assert least_share == 0
    assert result.log_likelihood + plain.fun == pytest.approx(1.92073, abs=1e-4)
    assert inference.profile(result, "scale", scale) == pytest.approx(-plain.fun)


def test_a_profile_of_students_t_may_become_that_of_the_normal():
    y = np.random.default_rng(0).standard_t(10, 80)
    result = fit(lambda m, sd, df: stats.t.logpdf(y, df, m, sd), m=0, sd=1, df=5)
    _, (_, sd), (_, df) = result.confint()
    fall = result.log_likelihood - normal(y)(y.mean(), sd).sum()
    assert (fall, df) == pytest.approx((1.92073, np.inf), abs=1e-4)


@pytest.mark.parametrize("top", [64.2, 64.126])
def test_a_peak_just_inside_a_bound_is_found(top):
    limits = {"mean": (0, top)}
    result = mle.fit(lambda mean: gamma(HOURS)(1, mean), {"mean": 5}, bounds=limits)
    assert_allclose([*result.coef, *result.se], [64.125, 64.125 / 24**0.5], rtol=1e-2)
    assert_allclose(result.confint(), [[44.06865, top]], rtol=1e-5)


def test_a_flat_direction_is_named_when_its_parameters_are_bounded():
    with pytest.raises(NotUniqueError) as caught:
        fit(lambda size, rate: gamma(HOURS)(1, size * rate), size=5, rate=1)
    assert caught.value.columns == ("size", "rate")


@pytest.mark.parametrize("seed", range(10))
def test_slight_overdispersion_is_not_taken_for_a_runaway(seed):
    y = np.random.default_rng(seed).poisson(2, 80)

    def rows(rate, size):
        ways = special.gammaln(y + size) - special.gammaln(size)
        return (
            ways
            + size * np.log(size)
            + y * np.log(rate)
            - (y + size) * np.log(size + rate)
        )

    if y.var() > y.mean():  # which is exactly when there is a peak
        assert fit(rows, rate=1, size=1).coef[0] == pytest.approx(y.mean())
    else:
        with pytest.raises(ConvergenceError, match="as 'size' goes to inf"):
            fit(rows, rate=1, size=1)


@pytest.mark.parametrize("n", [29, 30, 200, 201])
def test_a_corner_is_blamed_on_its_own_parameter(n):
    y = np.random.default_rng(n).uniform(0, 7000, n)
    with pytest.raises((ConvergenceError, NotUniqueError), match="'m'") as caught:
        fit(lambda m, scale: -np.log(scale) - np.abs(y - m) / scale, m=0, scale=1)
    assert "'scale'" not in str(caught.value)


def test_a_formula_may_raise_outside_its_domain():
    result = mle.fit(lambda r: [math.log(r) - r * t for t in HOURS], {"r": 1})
    assert result.coef == pytest.approx(1 / HOURS.mean())


def zero_inflated(p, rate):
    y = UNDERDISPERSED
    return np.log(p * (y == 0) + (1 - p) * stats.poisson.pmf(y, rate))


def separated(b, w):
    return -losses.log_loss_from_scores([0, 0, 1, 1], b + w * np.arange(4))


@pytest.mark.parametrize(
    ("function", "start", "reason"),
    [
        (separated, {"b": 0, "w": 0}, "'b' goes to -inf and 'w' goes to inf"),
        (lambda p: np.log(p) * np.ones(10), {"p": 0.5}, "as 'p' goes to 1"),
        (zero_inflated, {"p": 0.5, "rate": 1}, r"as 'p' goes to 0\."),
        (negative_binomial(UNDERDISPERSED), {"rate": 1, "size": 1}, "as 'size' goes"),
        (normal(np.array([3.0])), {"mean": 0, "sd": 1}, "as 'sd' goes to 0"),
        (lambda mean: -normal(WAITS)(mean, 9), {"mean": 0}, "not −ℓ"),
        (lambda top: stats.uniform.logpdf(HOURS, 0, top), {"top": 500}, "edge.*210"),
        (lambda m: -np.abs(HOURS[1:] - m), {"m": 1}, "'m' is 44.*corner"),
    ],
)
def test_a_top_that_is_no_smooth_peak_is_explained(function, start, reason):
    with pytest.raises(ConvergenceError, match=reason):
        fit(function, **start)


@pytest.mark.parametrize(
    ("mean", "names"),
    [(np.add, ("a", "b")), (np.multiply, ("a", "b")), (lambda a, b: a, ("b",))],
)
def test_a_flat_direction_is_named(mean, names):
    with pytest.raises(NotUniqueError) as caught:
        fit(lambda a, b, sd: normal(WAITS)(mean(a, b), sd), a=5, b=5, sd=10)
    assert caught.value.columns == names


@pytest.mark.parametrize("unit", [1e-4, 1, 1e3, 1e5])
def test_a_flat_direction_is_not_taken_for_a_runaway_in_any_units(unit):
    y = unit * WAITS
    for function, names in (
        (lambda a, b, sd: normal(y)(a + 2 * b, sd), ("a", "b")),
        (lambda a, b, sd: normal(y)(a, sd), ("b",)),
        (lambda a, b, sd: normal(y)(a, np.hypot(b, sd)), ("b", "sd")),
    ):
        with pytest.raises(NotUniqueError) as caught:
            fit(function, a=0, b=2, sd=1)
        assert caught.value.columns == names


@pytest.mark.parametrize(
    ("density", "start"),
    [
        (lambda rate: stats.poisson.pmf(UNDERDISPERSED, rate), {"rate": 1}),
        (lambda mean, sd: stats.norm.pdf(WAITS, mean, sd), {"mean": 70, "sd": 9}),
        (lambda mean: stats.cauchy.pdf(WAITS, mean), {"mean": 70}),
        (lambda p: stats.binom.pmf(UNDERDISPERSED, 6, p), {"p": 0.5}),
        (lambda scale: stats.expon.pdf(HOURS / 1e6, 0, scale), {"scale": 1e-3}),
    ],
)
def test_a_forgotten_logarithm_is_refused_and_a_positive_one_is_not(density, start):
    with pytest.raises(InputError, match="logarithms"):
        fit(density, **start)
    logs = fit(lambda **named: np.log(density(**named)), **start)
    raised = fit(lambda **named: np.log(density(**named)) + 20, **start)
    assert_allclose(raised.coef, logs.coef, rtol=1e-6)


@pytest.mark.parametrize(
    ("function", "start", "bounds", "reason"),
    [
        (lambda a: -(a**2), {"a": 1}, None, "leave out any sum"),
        (lambda a: None, {"a": 1}, None, "returned None"),
        (lambda a: a * np.ones((3, 3)), {"a": 1}, None, r"shape \(3, 3\)"),
        (lambda a: [a, np.nan], {"a": 1}, None, "nan in row 1.*a = 1"),
        (lambda a: np.array(a), {"a": 1}, None, "leave out any sum"),
        (lambda a: [math.log(a)], {"a": 0}, None, "fails at the start, a = 0"),
        (HOURS, {"a": 1}, None, "the function itself"),
        (gamma(HOURS), {"shape": -1, "scale": 1}, None, "shape = -1"),
        (gamma(HOURS), {"shape": 1}, None, "'scale'"),
        (gamma(HOURS), [1, 1], None, "by name"),
        (gamma(HOURS), {"shape": [1, 2], "scale": 1}, None, "one number"),
        (gamma(HOURS), {"shape": 0, "scale": 1}, {"shape": (0, None)}, "strictly"),
        (gamma(HOURS), {"shape": 1, "scale": 1}, {"shap": (0, None)}, "'shap'"),
    ],
)
def test_a_mistake_gets_a_message_to_act_on(function, start, bounds, reason):
    with pytest.raises(InputError, match=reason):
        mle.fit(function, start, bounds=bounds)


def test_an_interval_reports_a_higher_peak_next_door():
    y = np.array([-5, 5, 5.5])
    lower = mle.fit(lambda m: stats.cauchy.logpdf(y, m), {"m": -5})
    assert lower.coef[0] < 0
    assert "local" in str(lower)
    with pytest.raises(ConvergenceError, match="only a local maximum"):
        lower.confint()
