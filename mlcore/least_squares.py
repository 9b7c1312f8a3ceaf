"""Newton's method for least squares, whose first step is exact. See lesson 7.

The Hessian never changes and no step needs halving, so ordinary data can skip the
solver's loop. What is left of a Newton step is the normal equations.
"""

import numpy as np

from mlcore import linear
from mlcore.newton import Run, relative_size
from mlcore.problem import Problem


def solve(problem: Problem) -> tuple[Run, np.ndarray, float] | None:
    """The run, the inverse Hessian and RSS, or None if rounding could spoil them.

    Rounding is magnified by columns that are nearly dependent. It also counts for more
    when little of y is left unexplained, which a second step on the residuals mends.
    """
    columns, weights, hessian = problem.design.columns, problem.weights, problem.gram
    if (W := linear.whitener(hessian)) is None:
        return None
    inverse, diagonal = W.T @ W, hessian.diagonal()
    inflation = inverse.diagonal() @ diagonal  # the variance inflation factors, summed
    theta, residuals = np.zeros(len(columns)), problem.y
    route = [(theta, 0.0)]
    for _ in range(2):
        weighted = residuals if weights is None else residuals * weights
        moments = columns @ weighted
        step = inverse @ moments
        theta = theta + step
        rss = weighted @ residuals - moments @ step  # by Pythagoras
        route.append((theta, 1.0))
        magnified = inflation * (rss + (step * step) @ diagonal)
        if magnified < 1e4 * rss:  # rounding spoils at most four of sixteen digits
            return Run(theta, hessian, True, route), inverse, rss
        residuals = problem.y - theta @ columns
    return None


def ridge_path(problem: Problem, strengths: np.ndarray) -> np.ndarray | None:
    """Theta under each multiple, from 1 up, of a normal prior's precision P.

    One set of axes makes every Hessian diagonal, so that Newton's step is a division.
    Later steps mend the first one's rounding. If they do not settle, return None.
    """
    if strengths.max() > 1e12:  # it would magnify the rounding in the prior's shares
        return None
    P, hessian = problem.precision, problem.gram + problem.precision
    W = linear.whitener(hessian)
    if W is None or not linear.inflation(W, hessian).max() < 1e6:
        return None
    shares, turn = np.linalg.eigh(W @ P @ W.T)  # of the curvature along each axis
    axes, thetas = turn.T @ W, np.empty((len(strengths), len(P)))
    for some in linear.blocks(len(thetas), 64):
        strength = strengths[some, None]
        curvatures = 1 + (strength - 1) * shares
        theta = (problem.moments @ axes.T / curvatures) @ axes  # the step from zero
        for _ in range(3):
            gradient = problem.loss_derivatives(theta)[0] + strength * (theta @ P)
            step = -(gradient @ axes.T / curvatures) @ axes
            theta += step
            if relative_size(step, theta).max() < 1e-10:
                break
        else:
            return None
        thetas[some] = theta
    return thetas
