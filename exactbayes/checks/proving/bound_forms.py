"""The normal form of sums, products and integrals that have no closed form."""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING

import sympy

from exactbayes.algebra.elementary import Exp, Log, power
from exactbayes.algebra.gammas import GammaOf
from exactbayes.algebra.indexed import OverIndex, ProductOver, Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.linear import linear_terms
from exactbayes.algebra.node import NOT_FINITE, ONE, ZERO, Binder, Expr, depends, symbol
from exactbayes.algebra.substitution import substitute
from exactbayes.checks.proving.terms import E, Quotient

if TYPE_CHECKING:
    from exactbayes.checks.proving.normal_form import NormalForm


def binder_form(binder: Binder, form: NormalForm) -> Quotient:
    binder = _renamed(binder)
    is_finite = not {binder.lower, binder.upper} & set(NOT_FINITE)
    if isinstance(binder, Summation) and is_finite:
        return _sum(binder, form)
    if isinstance(binder, ProductOver) and is_finite:
        return _product(binder, form)
    return _atom(binder, binder.body, form)


def _renamed(binder: Binder) -> Binder:
    """With the first standard name for its variable that is not taken."""
    letter = "i" if isinstance(binder, OverIndex) else "·t"
    names = (symbol(letter + "'" * primes) for primes in count())
    variable = next(name for name in names if not depends(binder, name))
    body = substitute(binder.body, {binder.variable: variable})
    return _unfolded(binder, body, variable)


def _unfolded(binder: Binder, body: Expr, variable: Expr) -> Binder:
    node: Binder = sympy.Expr.__new__(type(binder), body, variable, *binder.args[2:])
    return node


def _atom(binder: Binder, body: Expr, form: NormalForm) -> Quotient:
    """The binder over this body, as one that has been met or as a multiple of one."""
    inner, x = form.inside(binder), binder.variable
    for atom in form.met.atoms:
        is_alike = type(atom) is type(binder) and atom.variable == x
        if not (is_alike and all(map(form.are_equal, atom.args[2:], binder.args[2:]))):
            continue
        if inner.are_equal(body, atom.body):
            return Quotient.of(atom)
        if isinstance(binder, Summation | Integral) and inner.of(atom.body) is not ZERO:
            ratio = inner.of(body / atom.body)
            if not depends(ratio, x):
                return form.arithmetic.product((form.read(ratio), Quotient.of(atom)))
    form.met.atoms.append(_unfolded(binder, body, x))
    return Quotient.of(form.met.atoms[-1])


def _sum(total: Summation, form: NormalForm) -> Quotient:
    """Term by term, before they are put over one denominator; and then multiplied out."""
    inner, i = form.inside(total), total.variable
    parts = []
    for written, outer in linear_terms(total.body, i).items():
        for statistic, factor in linear_terms(inner.of(written), i).items():
            summed = (
                form.read(total.upper - total.lower + 1)
                if statistic is ONE
                else _atom(total, statistic, form)
            )
            parts.append(form.arithmetic.product((form.read(outer * factor), summed)))
    return form.arithmetic.sum(parts)


def _rising(base: Expr, product: ProductOver, form: NormalForm) -> Expr | None:
    """The product of i + c, if its first term is positive."""
    offset = base - product.variable
    if depends(offset, product.variable) or not form.known.is_positive(product.lower + offset):
        return None
    return GammaOf(product.upper + offset + 1) / GammaOf(product.lower + offset)


def _product(product: ProductOver, form: NormalForm) -> Quotient:
    """A product of positive numbers is the exponential of the sum of their logarithms."""
    inner, i, limits = form.inside(product), product.variable, product.args[1:]
    if inner.of(product.body) is ZERO:
        return _atom(product, product.body, form)
    parts = []
    for base, exponent in inner.factors(product.body, regardless_of_sign=True):
        if base == E or not depends(base, i):
            parts.append(form.read(power(base, Summation(exponent, *limits))))
        elif not depends(exponent, i) and (rising := _rising(base, product, form)) is not None:
            parts.append(form.read(power(rising, exponent)))
        elif inner.known.is_positive(base):
            parts.append(form.read(Exp(Summation(exponent * Log(base), *limits))))
        elif exponent.is_Integer:
            parts.append(form.arithmetic.raised(_atom(product, base, form), int(exponent)))
        elif inner.known.is_nonnegative(base) and not depends(exponent, i):
            parts.append(form.read(power(_atom(product, base, form).expr, exponent)))
        else:
            parts.append(_atom(product, power(base, exponent), form))
    return form.arithmetic.product(parts)
