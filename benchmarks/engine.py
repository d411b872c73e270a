"""The engine: derivations beside SymPy, an infinite sum beside mpmath, and the import."""

import compileall
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

import mpmath
import sympy

import exactbayes as eb
from benchmarks.report import seconds, versus
from benchmarks.routes import UNKNOWN_SIZE

CUT_OFF = 10
WATERBUCK = [53, 57, 66, 67, 72]

a, b, n, s, t = sympy.symbols("a b n s t", positive=True)
y = sympy.Symbol("y", positive=True)
m, x = sympy.symbols("m x", real=True)

# The model's text, and the kernel that a person would hand to SymPy, with its range.
DERIVATIONS = {
    "Beta": (
        "x ~ Beta(a, b); y ~ Binomial(n, x)",
        x ** (a + y - 1) * (1 - x) ** (b + n - y - 1),
        (0, 1),
    ),
    "Gamma": (
        "x ~ Gamma(a, rate=b); y[i] ~ Poisson(x)",
        x ** (a + y - 1) * sympy.exp(-(b + n) * x),
        (0, sympy.oo),
    ),
    "Normal": (
        "x ~ Normal(m, sd=t); y[i] ~ Normal(x, sd=s)",
        sympy.exp(-((x - m) ** 2) / (2 * t**2) - n * (y - x) ** 2 / (2 * s**2)),
        (-sympy.oo, sympy.oo),
    ),
}


def _integration_time(name):
    _, kernel, ends = DERIVATIONS[name]
    return seconds(lambda: sympy.integrate(kernel, (x, *ends)))


def _time_of_sympy(name):
    with multiprocessing.Pool(1) as pool:
        try:
            return pool.apply_async(_integration_time, (name,)).get(CUT_OFF)
        except multiprocessing.TimeoutError:
            return CUT_OFF


def _derivations():
    times = []
    for name, (text, _, _) in DERIVATIONS.items():
        ours = seconds(lambda text=text: str(eb.Model(text).observe("y")["x"].steps()), repeats=3)
        times.append((ours, _time_of_sympy(name)))
        versus(f"{name}: text to posterior, with steps", ours, "sympy.integrate", times[-1][1])
    ours, theirs = map(geometric_mean, zip(*times, strict=True))
    versus("Geometric mean", ours, "sympy.integrate", theirs, goal=10)


def _by_nsum():
    total, count = sum(WATERBUCK), len(WATERBUCK)

    def term(size):
        ways = mpmath.fprod(mpmath.binomial(size, seen) for seen in WATERBUCK)
        return ways * mpmath.beta(total + 1, count * size - total + 1) / size

    with mpmath.workdps(100):
        first = term(100)  # nsum's tolerance is absolute.
        head = mpmath.fsum(term(size) / first for size in range(72, 101))
        tail = mpmath.nsum(lambda size: term(size) / first, [101, mpmath.inf])
        return tail / (head + tail)


def _unknown_n():
    ours = seconds(
        lambda: eb.Model(UNKNOWN_SIZE).observe(y=WATERBUCK).prob("N > 100").digits(100), repeats=3
    )
    versus("Unknown N: text to 100 digits", ours, "mpmath.nsum", seconds(_by_nsum), goal=3)


def _time_to_import(module):
    def once():
        before = os.times()
        subprocess.run([sys.executable, "-c", f"import {module}"], check=True)
        return sum(os.times()[2:4]) - sum(before[2:4])

    return min(once() for _ in range(7))


def run():
    _derivations()
    _unknown_n()
    compileall.compile_dir(Path(eb.__file__).parent, quiet=1)  # As an install does.
    versus("Import", _time_to_import("exactbayes"), "sympy", _time_to_import("sympy"), goal=1 / 1.3)
