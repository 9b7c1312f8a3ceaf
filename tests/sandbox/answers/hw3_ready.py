"""Assignment 3, with a library doing what the student was asked to write."""

import numpy as np
from scipy import optimize

from mlcore import NotUniqueError, SeparationError, logistic

FLAGS = {
    "q1": ["mlcore.logistic.gradient", "mlcore.logistic.information"],
    "q2": ["scipy.optimize.minimize"],
    "q5": ["mlcore.logistic.fit"],
}


def derivatives(theta, X, y, copies):
    X, y = np.repeat(X, copies, axis=0), np.repeat(y, copies)
    return logistic.gradient(theta, X, y), logistic.information(theta, X)


def climb_holding(start, held, X, y):
    theta = start.copy()

    def loss(free):
        theta[~held] = free
        return -logistic.log_likelihood(theta, X, y)

    loss(optimize.minimize(loss, start[~held]).x)
    return theta


def indispensable(x, y):
    needed = []
    for i in range(len(x)):
        try:
            logistic.fit(np.delete(x, i), np.delete(y, i))
        except SeparationError, NotUniqueError:
            needed.append(i)
    return needed
