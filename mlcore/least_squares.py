"""Newton's method for least squares, whose first step is exact. See lesson 7.

The Hessian never changes and no step needs halving, so ordinary data can skip the
solver's loop. What is left of a Newton step is the normal equations.
"""

import numpy as np

from mlcore import linear
from mlcore.newton import Run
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
