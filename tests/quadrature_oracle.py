"""Integrals by SciPy's quadrature, as expected values that compare with a tolerance."""

import pytest
from scipy import integrate

_TOLERANCE = {"rel": 1e-9, "abs": 0}


def _integral(function, lower, upper):
    return integrate.quad(function, lower, upper, epsabs=0, epsrel=1e-11, limit=200)[0]


def area(function, lower, upper):
    return pytest.approx(_integral(function, lower, upper), **_TOLERANCE)


def average(function, weight, lower, upper):
    """The weight need not be normalised."""
    total = _integral(lambda x: function(x) * weight(x), lower, upper)
    return pytest.approx(total / _integral(weight, lower, upper), **_TOLERANCE)
