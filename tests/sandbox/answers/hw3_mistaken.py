"""Assignment 3, with one typical mistake in each answer."""

import numpy as np

from mlcore import NotUniqueError, SeparationError, logistic, losses

POINTS = {"q1": 5, "q2": 7, "q3": 1, "q4": 6, "q5": 6, "q6": 5}


def derivatives(theta, X, y, copies):
    """Leaves the copies out of the information."""
    design = np.column_stack([np.ones(len(X)), X])
    p = losses.sigmoid(design @ theta)
    return (copies * (y - p)) @ design, (design.T * p * (1 - p)) @ design


def climb_holding(start, held, X, y):
    """Always takes the full step."""
    theta, free = start.copy(), ~held
    for _ in range(100):
        gradient = logistic.gradient(theta, X, y)[free]
        step = np.linalg.solve(logistic.information(theta, X)[free][:, free], gradient)
        if gradient @ step / 2 < 1e-10:
            return theta
        theta[free] += step
    raise RuntimeError("no convergence")


def one_step_without(theta_hat, X, y):
    """Keeps the left-out row in the information."""
    information = logistic.information(theta_hat, X)
    gradients = [
        logistic.gradient(theta_hat, np.delete(X, i, axis=0), np.delete(y, i))
        for i in range(len(y))
    ]
    return theta_hat + np.linalg.solve(information, np.transpose(gradients)).T


def limit_along(theta, u, X, y):
    """Walks a long way instead of taking the limit."""
    height = logistic.log_likelihood(theta + 1e6 * u, X, y)
    return height if height > -1e4 else -np.inf


def indispensable(x, y):
    """Sees only complete separation."""

    def separated(x, y):
        zeros, ones = x[y == 0], x[y == 1]
        if min(len(zeros), len(ones)) == 0:
            return True
        return zeros.max() < ones.min() or ones.max() < zeros.min()

    return [i for i in range(len(x)) if separated(np.delete(x, i), np.delete(y, i))]


def refit_without_each(X, y):
    """Drops the refits that do not exist."""
    table = []
    for i in range(len(y)):
        try:
            table.append(logistic.fit(np.delete(X, i, axis=0), np.delete(y, i)).coef)
        except SeparationError, NotUniqueError:
            continue
    return np.array(table)
