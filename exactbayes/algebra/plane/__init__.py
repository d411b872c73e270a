"""Two unknowns at once: estimated integrals, their convergence, and joint maxima."""

from exactbayes.algebra.plane.convergence import double_convergence, double_sum_convergence
from exactbayes.algebra.plane.counts import compile_count_sum
from exactbayes.algebra.plane.integration import compile_double
from exactbayes.algebra.plane.maximum import joint_maximiser

__all__ = [
    "compile_count_sum",
    "compile_double",
    "double_convergence",
    "double_sum_convergence",
    "joint_maximiser",
]
