"""The mathematics of lesson 1."""

from fractions import Fraction
from itertools import combinations, permutations, product
from math import comb, prod

import numpy as np
import pytest
import sympy as sp

from mlcore import bernoulli, losses

p, c = sp.symbols("p c", positive=True)
FLIPS = [1, 1, 1, 1, 0, 0, 0, 1, 1, 1]


def single(label, chance=p):
    return chance if label else 1 - chance


def sticky_by_mechanism(y):
    """Add over every pattern of sticking and proper flips that would show `y`."""
    total = 0
    for stuck in product([False, True], repeat=len(y) - 1):
        chance = single(y[0])
        for sticks, before, now in zip(stuck, y, y[1:], strict=False):
            chance *= c * int(before == now) if sticks else (1 - c) * single(now)
        total += chance
    return sp.expand(total)


def sticky_step(before, now):
    return c + (1 - c) * single(now) if now == before else (1 - c) * single(now)


@pytest.mark.checks("eq-01-likelihood")
def test_the_likelihood_is_the_share_of_equally_likely_draws_that_match():
    urn = [1, 1, 1, 0, 0]
    draws = list(product(urn, repeat=3))
    for y in product([0, 1], repeat=3):
        assert bernoulli.likelihood(0.6, y) == pytest.approx(draws.count(y) / 125)


@pytest.mark.checks("eq-01-area")
def test_the_area_under_the_likelihood_is_one_twelfth():
    assert sp.diff(p**3 / 3 - p**4 / 4, p) == sp.expand(p**2 * (1 - p))
    assert sp.integrate(p**2 * (1 - p), (p, 0, 1)) == sp.Rational(1, 12)


@pytest.mark.checks("eq-01-ratio", "eq-01-difference")
def test_a_ratio_is_the_same_from_probabilities_counts_and_logarithms():
    ratio = float(Fraction(7**7 * 3**3, 5**10))
    bent, fair = bernoulli.likelihood(np.array([0.7, 0.5]), FLIPS)
    assert bent / fair == pytest.approx(ratio)
    log_bent, log_fair = bernoulli.log_likelihood(np.array([0.7, 0.5]), FLIPS)
    assert np.exp(log_bent - log_fair) == pytest.approx(ratio)
    orders = [y for y in product([0, 1], repeat=10) if sum(y) == 7]
    bent, fair = sum(bernoulli.likelihood(np.array([0.7, 0.5]), y) for y in orders)
    assert bent / fair == pytest.approx(ratio)


@pytest.mark.checks("eq-01-product")
def test_the_product_holds_when_each_person_draws_from_the_urn_for_their_feature():
    urns = {"young": [1, 0, 0, 0], "old": [1, 1, 0]}
    features = ["young", "old", "old"]
    draws = list(product(*(urns[x] for x in features)))
    for y in product([0, 1], repeat=3):
        factors = [
            Fraction(urns[x].count(label), len(urns[x]))
            for x, label in zip(features, y, strict=True)
        ]
        assert Fraction(draws.count(y), len(draws)) == prod(factors)


def test_writing_each_spin_down_twice_squares_the_products_ratio_only():
    spins = [1, 1, 0]
    entries = [label for label in spins for _ in range(2)]
    true = sum(
        prod(map(single, y))
        for y in product([0, 1], repeat=3)
        if list(np.repeat(y, 2)) == entries
    )
    assert true == p**2 * (1 - p)
    assert prod(map(single, entries)) == true**2


def test_a_fair_coin_is_beaten_sixfold_in_about_seven_per_cent_of_experiments():
    def best_ratio(k):
        return Fraction(2 * k, 250) ** k * Fraction(500 - 2 * k, 250) ** (250 - k)

    beaten = sum(comb(250, k) for k in range(251) if best_ratio(k) > 6)
    assert round(beaten / 2**250, 2) == 0.07


@pytest.mark.checks("eq-01-chain")
def test_the_multiplication_rule_holds_for_any_joint_distribution():
    sizes = dict(zip(product([0, 1], repeat=3), sp.symbols("m0:8"), strict=True))

    def chance(start):
        matching = (size for y, size in sizes.items() if y[: len(start)] == start)
        return sum(matching) / sum(sizes.values())

    for y in sizes:
        later = prod(chance(y[:i]) / chance(y[: i - 1]) for i in [2, 3])
        assert chance(y[:1]) * later == chance(y)


@pytest.mark.checks("eq-01-chain", "eq-01-sticky")
def test_the_multiplication_rule_gives_the_sticky_coins_probabilities():
    for y in product([0, 1], repeat=4):
        chain = single(y[0]) * prod(map(sticky_step, y[:-1], y[1:], strict=True))
        assert sp.expand(chain) == sticky_by_mechanism(y)


def test_each_sticky_flip_is_heads_with_probability_p_yet_the_product_is_wrong():
    joint = {y: sticky_by_mechanism(y) for y in product([0, 1], repeat=3)}
    for i in range(3):
        assert sp.expand(sum(joint[y] for y in joint if y[i])) == p
    assert sp.cancel(joint[1, 1, 0] / (p**2 * (1 - p))).has(p)


@pytest.mark.checks("eq-01-density")
def test_interval_probabilities_tend_to_the_product_of_densities():
    rate, width, y = sp.symbols("theta Delta y", positive=True)
    density = rate * sp.exp(-rate * y)
    u, v = sp.symbols("u v", positive=True)
    between = sp.exp(-rate * u) - sp.exp(-rate * v)
    assert sp.simplify(sp.integrate(density, (y, u, v)) - between) == 0
    around_y = between.subs({u: y - width / 2, v: y + width / 2})
    assert sp.limit(around_y / width, width, 0) == density
    waits = [2, sp.Rational(1, 2), sp.Rational(7, 2)]
    exact = prod(between.subs({u: w - width / 2, v: w + width / 2}) for w in waits)
    densities = prod(density.subs(y, w) for w in waits)
    for value in [sp.Rational(1, 2), 1, 3]:
        at = {rate: value, width: sp.Rational(1, 10**9)}
        assert abs((exact / width**3 / densities).subs(at).evalf(30) - 1) < 1e-15


@pytest.mark.checks("eq-01-log-likelihood", "eq-01-risk")
def test_the_log_likelihood_is_a_sum_and_the_risk_is_its_negated_average():
    costs = [-np.log(single(label, 0.3)) for label in FLIPS]
    log_likelihood = bernoulli.log_likelihood(0.3, FLIPS)
    assert log_likelihood == pytest.approx(np.log(0.3**7 * 0.7**3))
    assert log_likelihood == pytest.approx(-sum(costs))
    risk = losses.log_loss(FLIPS, np.full(len(FLIPS), 0.3)).mean()
    assert -log_likelihood / len(FLIPS) == pytest.approx(risk)


@pytest.mark.checks("eq-01-log-likelihood", "eq-01-difference")
def test_sums_of_logarithms_give_the_product_and_the_ratio_for_unequal_factors():
    first, second = sp.symbols("f1:4", positive=True), sp.symbols("s1:4", positive=True)
    ell_1, ell_2 = sum(map(sp.log, first)), sum(map(sp.log, second))
    assert sp.expand_log(sp.log(prod(first))) == ell_1
    assert sp.exp(ell_1 - ell_2) == prod(first) / prod(second)


@pytest.mark.checks("eq-01-same-peak")
def test_the_four_criteria_agree_on_every_comparison():
    coins = np.linspace(0.02, 0.98, 49)
    likelihood = bernoulli.likelihood(coins, FLIPS)
    ell = bernoulli.log_likelihood(coins, FLIPS)
    better = np.greater.outer(likelihood, likelihood)
    assert np.array_equal(better, np.greater.outer(ell, ell))
    assert np.array_equal(better, np.less.outer(-ell, -ell))
    assert np.array_equal(better, np.less.outer(-ell / 10, -ell / 10))


@pytest.mark.checks("ex-01-marbles")
def test_marbles_by_listing_every_draw():
    put_back, kept_out = [], []
    for red in range(6):
        bag = "R" * red + "B" * (5 - red)
        put_back.append(list(product(bag, repeat=3)).count(tuple("RRB")))
        kept_out.append(list(permutations(bag, 3)).count(tuple("RRB")))
        assert put_back[red] == red * red * (5 - red)
        assert kept_out[red] == red * (red - 1) * (5 - red)
    assert [red for red in range(6) if put_back[red] == max(put_back)] == [3]
    assert [red for red in range(6) if kept_out[red] == max(kept_out)] == [3, 4]


@pytest.mark.checks("ex-01-stopping")
def test_the_two_stopping_rules_by_listing_every_sequence():
    tails = list(combinations(range(1, 11), 3))
    fixed = [prod(single(i not in at) for i in range(1, 11)) for at in tails]
    stopped = [chance for chance, at in zip(fixed, tails, strict=True) if at[2] == 10]
    assert sum(fixed) == sp.binomial(10, 3) * p**7 * (1 - p) ** 3
    assert sum(stopped) == sp.binomial(9, 2) * p**7 * (1 - p) ** 3


def test_rescaling_the_likelihood_gives_two_answers_to_one_question():
    q = sp.Symbol("q", positive=True)
    in_p, in_q = p**2 * (1 - p), q * (1 - sp.sqrt(q))
    assert in_p.subs(p, sp.sqrt(q)) == in_q
    assert sp.integrate(in_q, (q, 0, 1)) == sp.Rational(1, 10)
    assert sp.integrate(12 * in_p, p) == 4 * p**3 - 3 * p**4
    assert sp.integrate(10 * in_q, q) == 5 * q**2 - 4 * q ** sp.Rational(5, 2)
