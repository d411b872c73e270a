"""The likelihood of one group whose own unknown has no closed form, given one shared unknown."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from exactbayes.algebra.convergence import Convergence
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.node import Binder, Compiled, Expr, Symbol, depends, walk
from exactbayes.errors import UnsupportedError

if TYPE_CHECKING:
    from exactbayes.algebra.evaluation import Evaluation


class Group(Binder):
    """(body, t, lower, upper, shared, ceiling): the total over t of a prior times a likelihood.

    It is estimated. Inside another integral or sum it is a tabulated function of `shared`, and adds
    no dimension. The ceiling is at least as great as the total; it may be a Supremum, or oo.
    """

    is_estimated = True
    plain: ClassVar[type[Binder]]
    """The kind of total that it is."""

    @property
    def shared(self) -> Expr:
        return self.args[4]

    @property
    def ceiling(self) -> Expr:
        return self.args[5]

    @property
    def total(self) -> Expr:
        """As an ordinary sum or integral."""
        return self.plain(*self.args[:4])

    @classmethod
    def fold(cls, *args: Expr) -> Expr | None:
        return cls.plain.fold(*args[:4])

    @classmethod
    def in_sympy(cls, *args: Expr) -> Expr:
        return cls.plain.in_sympy(*args[:4])

    def with_body(self, body: Expr) -> Expr:
        return self.plain(body, *self.limits)

    def convergence(self) -> Convergence:
        return Convergence(True, "is the likelihood of a group")

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        from exactbayes.algebra.plane.integration import compile_group

        return compile_group(self, evaluation, variables)

    def _eval_derivative(self, variable: Symbol) -> Expr:
        raise UnsupportedError(
            f"The derivative of the {self.label} over {self.variable.name} is out of reach."
        )


class GroupIntegral(Group, Integral):
    plain = Integral


class GroupSum(Group, Summation):
    """To infinity, under a shared unknown that is real."""

    plain = Summation
    headroom = Integral.headroom


def is_over_plane(node: Binder) -> bool:
    """Whether its body holds an integral that depends on its variable, other than a group's."""
    inner = (part for part in walk(node.body) if isinstance(part, Integral))
    return any(depends(part, node.variable) and not isinstance(part, Group) for part in inner)
