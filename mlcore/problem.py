"""The function that a fit minimises: the loss of the data plus the prior's penalty."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mlcore import firth, newton
from mlcore.design import Design, middle
from mlcore.linear import CACHED, blocks, gram
from mlcore.model import Model, total
from mlcore.newton import TOLERANCE, Run
from mlcore.priors import Jeffreys, Laplace, Normal, Prior
from mlcore.thrift import Thrifty


@dataclass(eq=False)
class Problem:
    """Minus the log of the posterior density, as a function of theta. See lesson 8."""

    model: Model
    design: Design
    y: np.ndarray
    weights: np.ndarray | None
    prior: Prior | None

    def __post_init__(self) -> None:
        k, rows = self.design.columns.shape
        self.n: Any = rows if self.weights is None else self.weights.sum(axis=-1)
        self.sets = math.prod(self.model.shape)  # of coefficients: one, but for softmax
        self.size = self.sets * k  # the length of theta

    @cached_property
    def parts(self) -> list[tuple[np.ndarray, np.ndarray, Any]]:
        """The columns, outcomes and weights of each block of rows."""
        columns, y, w = self.design.columns, self.y, self.weights
        size = max(4096, 16 * CACHED // max(self.size, 16))  # to suit the outer cache
        return [
            (columns[:, rows], y[..., rows], None if w is None else w[..., rows])
            for rows in blocks(columns.shape[1], size)
        ]

    def under(self, prior: Prior | None) -> "Problem":
        """The same data under another prior, keeping what is known of the data."""
        other = Problem(self.model, self.design, self.y, self.weights, prior)
        for known in vars(self).keys() & {"parts", "gram", "moments"}:
            setattr(other, known, getattr(self, known))
        return other

    def scores(self, theta: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """z = X̃θ. For softmax, theta holds one class after another."""
        if self.model.shape:
            theta = theta.reshape(*theta.shape[:-1], *self.model.shape, -1)
        return theta @ columns

    def loss(self, theta: np.ndarray) -> Any:
        """The loss of the data alone."""
        loss = 0.0
        for columns, y, weights in self.parts:
            loss += total(self.model.loss(y, self.scores(theta, columns)), weights)
        return loss

    def loss_derivatives(
        self, theta: np.ndarray, with_hessian: bool = True
    ) -> tuple[Any, Any]:
        """The gradient of that loss, and its Hessian if asked for."""
        model = self.model
        gradient: Any = None
        hessian: Any = self.gram if model.quadratic else None
        for columns, y, weights in self.parts:
            slope, curvature = model.derivatives(y, self.scores(theta, columns))
            more = (slope if weights is None else slope * weights) @ columns.T
            gradient = more if gradient is None else gradient + more
            if with_hessian and not model.quadratic:
                more = model.hessian(columns, curvature, weights)
                hessian = more if hessian is None else hessian + more
        return gradient.reshape(theta.shape) if model.shape else gradient, hessian

    @cached_property
    def gram(self) -> np.ndarray:
        """Σ x̃ x̃ᵀ over the observations: the Hessian of least squares, at any theta."""
        if self.weights is None:
            return self.design.gram
        return gram(self.design.columns, self.weights)

    @cached_property
    def moments(self) -> np.ndarray:
        """Σ y x̃ over the observations: minus the gradient of least squares at zero."""
        weighted = self.y if self.weights is None else self.y * self.weights
        return self.design.columns @ weighted

    def value(self, theta: np.ndarray) -> Any:
        """The loss plus the penalty."""
        match self.prior:
            case Normal():
                return self.loss(theta) + theta @ self.precision @ theta / 2
            case Laplace():
                return self.loss(theta) + self.rates @ np.abs(theta)
            case Jeffreys():
                information = self.loss_derivatives(theta)[1]
                return self.loss(theta) + firth.penalty(information, self.design)
        return self.loss(theta)

    def derivatives(
        self, theta: np.ndarray, with_hessian: bool = True
    ) -> tuple[Any, Any]:
        """Its derivatives. Those of a Laplace penalty are left to ``lasso.step``."""
        if isinstance(self.prior, Jeffreys):
            return firth.derivatives(
                self.model, self.design, self.y, self.weights, theta
            )
        gradient, hessian = self.loss_derivatives(theta, with_hessian)
        if isinstance(self.prior, Normal):
            gradient = gradient + self.precision @ theta
            hessian = None if hessian is None else hessian + self.precision
        return gradient, hessian

    def gradient(self, theta: np.ndarray) -> np.ndarray:
        """The first of those alone."""
        return self.derivatives(theta, with_hessian=False)[0]

    @cached_property
    def precision(self) -> np.ndarray:
        """The matrix P that makes a normal prior's penalty θᵀPθ / 2."""
        assert isinstance(self.prior, Normal)
        ratio = (self.model.sigma or 1.0) / self.prior.scale  # squared, it may overflow
        precision = self.design.slope_gram * ratio * ratio
        for others in self.model.shape:
            # Measure each class's slopes from the mean of all, not from the baseline's.
            precision = np.kron(np.eye(others) - 1 / (others + 1), precision)
        return precision

    @cached_property
    def rates(self) -> np.ndarray:
        """The vector r that makes a Laplace prior's penalty Σ r abs(θ)."""
        assert isinstance(self.prior, Laplace)
        rates = self.model.dispersion * self.model.unit / self.prior.scale
        rates = rates / self.design.scale
        rates[: self.design.intercept] = 0
        return rates

    def same_outcomes(self, other: "Problem") -> bool:
        """Whether the two have the same model, outcomes and weights."""
        a, b = self.model, other.model
        same_model = (a.name, a.sigma, a.shape) == (b.name, b.sigma, b.shape)
        if not same_model or len(self.y) != len(other.y):
            return False
        gap = (a.origin - b.origin) + (a.unit * self.y - b.unit * other.y)
        weights = [1 if p.weights is None else p.weights for p in (self, other)]
        sizes = a.unit * np.abs(self.y) + b.unit * np.abs(other.y)
        same_y = np.all(np.abs(gap) <= 1e-14 * sizes)
        return bool(same_y and np.all(weights[0] == weights[1]))

    @property
    def direction(self) -> Any:
        """How to find a step from the derivatives, for a smooth objective."""
        return firth.step if isinstance(self.prior, Jeffreys) else newton.newton_step

    @property
    def is_costly(self) -> bool:
        """Whether a Hessian costs much more than a gradient."""
        if self.model.quadratic or isinstance(self.prior, Jeffreys):
            return False
        return self.size > 6 and len(self.y) * self.size**2 > 1e6

    def minimise(
        self,
        theta: np.ndarray,
        steps: int,
        tolerance: float = TOLERANCE,
        hessian: Any = None,
    ) -> Run:
        """Run the solver from theta, where ``hessian`` may be a guess at the Hessian.

        If Hessians are costly, old ones bring us to within a step of the minimum. The
        last is always exact, since the standard errors come from it.
        """
        if isinstance(self.prior, Jeffreys) or (hessian is None and not self.is_costly):
            return newton.minimise(self, theta, steps, tolerance, self.direction)
        near = newton.minimise(Thrifty(self, hessian), theta, steps, 10 * tolerance)
        if not near.converged:
            return near
        return near.then(newton.minimise(self, near.theta, steps, tolerance))

    def thinned(self, stride: int) -> "Problem":
        """A cheap likeness of the problem: a row from each stride, weighted up.

        Outcomes that are rarer than one a stride carry most of the information, so all
        of those are kept.
        """
        rare = self.y != middle(self.y)
        rare &= np.count_nonzero(rare) * stride < len(rare)
        chosen = rare.copy()
        chosen[::stride] = True
        rows = np.flatnonzero(chosen)
        weights = np.where(rare[rows], 1.0, stride)
        if self.weights is not None:
            weights *= self.weights[rows]
        design = replace(self.design, columns=self.design.columns.take(rows, axis=1))
        return replace(self, design=design, y=self.y[rows], weights=weights)
