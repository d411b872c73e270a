"""The grid approximation: the posterior density at some points, scaled to add up to 1."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import TRUE, AllOf, AtMost, Less, conjuncts
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import (
    ONE,
    ZERO,
    Compiled,
    Expr,
    Symbol,
    depends,
    exact,
    free_symbols,
    rational,
    symbol,
)
from exactbayes.algebra.substitution import rewritten
from exactbayes.algebra.vectors import Data
from exactbayes.classroom.axes import read_axis
from exactbayes.classroom.comparison import Comparison, rounded
from exactbayes.classroom.questions import measures, read_event, require_posterior
from exactbayes.classroom.tally import Bins, Mass
from exactbayes.display.shown import Shown
from exactbayes.display.steps import DensityOf, phrase
from exactbayes.display.text import to_text
from exactbayes.errors import ExactBayesError, ModelError, UnsupportedError
from exactbayes.families.choice import POSITION, Choice
from exactbayes.families.distribution import Distribution
from exactbayes.families.origin import Origin
from exactbayes.inference.joint_distribution import JointDistribution
from exactbayes.inference.lattice.points import Point, Points
from exactbayes.inference.lattice.weights import Weights
from exactbayes.inference.numeric_core import nested_total
from exactbayes.inference.posterior import Posterior
from exactbayes.language import canonical_name
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.values.frozen import Frozen
from exactbayes.values.numeric import require_numeric
from exactbayes.values.scope import NO_SCOPE
from exactbayes.values.value import Value


def grid(post: Posterior, /, where: str | None = None, **axes: object) -> Grid:
    """The posterior on every combination of the axes' values for which `where` holds.

    Each point weighs as much as the density there, whatever the spacing. Unknowns that have no
    axis are integrated out exactly.

    >>> post = eb.Model("p ~ Beta(4, 4); y ~ Binomial(10, p)").observe(y=7)
    >>> coarse = eb.grid(post, p=eb.linspace(0, 1, 11))
    >>> coarse["p"].mode(), coarse.prob("p > 1/2").digits(20)
    (3/5, Decimal(...))
    """
    require_posterior(post, "grid")
    if not axes:
        raise ModelError("grid needs an axis, as in grid(post, theta=linspace(0, 1, 101)).")
    values = {canonical_name(name): read_axis(name, given) for name, given in axes.items()}
    if len(values) < len(axes):
        raise ModelError("Two of the grid's axes are for the same unknown.")
    return Grid(post, values, where)


class Grid(Shown, Frozen):
    """What `grid` gives. Its digits are those of the approximation, and are all right.

    >>> post = eb.Model("p ~ Beta(4, 4); y ~ Binomial(10, p)").observe(y=7)
    >>> eb.grid(post, p=eb.linspace(0, 1, 11))
    Grid of 11 points for p(p | y)
    """

    posterior: Posterior
    axes: Mapping[str, tuple[Exact, ...]]
    where: str | None
    weights: Weights
    _variables: dict[Expr, Symbol]
    """For each axis, the unknown as the user writes it and as the kernel does."""
    _marginals: dict[Expr, Distribution]

    def __init__(
        self, posterior: Posterior, axes: Mapping[str, tuple[Exact, ...]], where: str | None
    ) -> None:
        read, network = posterior.observations.read, posterior.observations.network
        for name in axes:
            expanded = free_symbols(network.expanded(read(name)))
            if not any(x in network.unknowns or network.is_latent(x) for x in expanded):
                raise ModelError(f"{name} is given or constant, so it cannot have an axis.")
        joint = JointDistribution(posterior, tuple(axes))
        variables = dict(zip(map(read, axes), joint.variables, strict=True))
        self._set(posterior=posterior, axes=axes, where=where, _variables=variables, _marginals={})
        kernel = _kernel(joint)
        require_numeric(kernel.symbols - set(joint.variables), "A grid")
        kept = TRUE if where is None else self._in_axes(read_event(posterior, where))
        points = Points.product(dict(zip(joint.variables, axes.values(), strict=True)))
        points = points.where(AllOf(_with_ends(joint, kernel), kept))
        self._set(weights=Weights(kernel, points))
        if not points or all(map(_is_zero, self.weights.enclosed(32).values)):
            also = "" if where is None else f" with {where}"
            raise ModelError(f"The posterior is zero at every point of the grid{also}.")

    @property
    def size(self) -> int:
        """How many points lie in the support and satisfy `where`."""
        return len(self.weights.points)

    def _in_axes(self, written: Expr) -> Expr:
        variables = self._variables
        marks = {name: symbol(f"·{x.name}") for name, x in variables.items()}
        marked = rewritten(written, lambda part: marks.get(part, part))
        unmarked = variables | {marks[name]: x for name, x in variables.items()}
        expanded = self.posterior.observations.network.expanded(marked)
        found = rewritten(expanded, lambda part: unmarked.get(part, part))
        for other in sorted(free_symbols(found) - set(variables.values()), key=str):
            raise ModelError(f"{other.name} is not on the grid, whose axes are {self._listed}.")
        return found

    @property
    def _listed(self) -> str:
        return ", ".join(self.axes)

    def evaluator(self, question: str) -> Compiled:
        """An expression in the axes, as a function of a point."""
        written = self.posterior.observations.read(question)
        return self.weights.points.evaluator(self._in_axes(written))

    def _grouped(self, key: Callable[[Point], Hashable]) -> dict[Any, list[int]]:
        groups: dict[Hashable, list[int]] = {}
        for number, point in enumerate(self.weights.points):
            groups.setdefault(key(point), []).append(number)
        return groups

    def prob(self, event: str) -> Value:
        """The share of the weight at the points where the event holds."""
        points = self.weights.points
        groups = self._grouped(points.test(self._in_axes(read_event(self.posterior, event))))
        if len(groups) == 1:
            return Value.of(ONE if True in groups else ZERO)
        bins = Bins(self.weights, (groups[True], groups[False]))
        return Value.of(Mass(bins, 1) / (Mass(bins, 1) + Mass(bins, 2)))

    def __getitem__(self, question: str) -> Distribution:
        """The marginal of an axis, or the distribution of a rational expression in the axes."""
        written = self.posterior.observations.read(question)
        if written not in self._marginals:
            groups = self._grouped(self.evaluator(question))
            if any(isinstance(value, Enclosure) for value in groups):
                raise UnsupportedError(
                    f"{question} is not rational at every point. For the mean of such a function "
                    "of one axis, use expect on its marginal."
                )
            values = sorted(groups)
            bins = Bins(self.weights, [groups[value] for value in values])
            name = written if written.is_Symbol else symbol(to_text(written))
            origin = Origin(name, DensityOf((name,), self.posterior.observations.data))
            law = Choice.of(Data(name.name, values), Mass(bins, POSITION))
            self._marginals[written] = law.derived(NO_SCOPE, origin)
        return self._marginals[written]

    def mass_outside(self, name: str | None = None) -> Value:
        """The exact posterior probability beyond the ends of one axis.

        With no name: beyond the ends of any, or where `where` fails.
        """
        if name is not None and canonical_name(name) not in self.axes:
            raise ModelError(f"{name} is not on the grid, whose axes are {self._listed}.")
        names = self.axes if name is None else [canonical_name(name)]
        events = [event for each in names for event in self._beyond(each)]
        events += [f"not ({self.where})"] if name is None and self.where else []
        return self.posterior.prob(" or ".join(events)) if events else Value(0)

    def _beyond(self, name: str) -> list[str]:
        """The events that it lies past an end of its axis, where the support reaches that far."""
        x, values = self._variables[self.posterior.observations.read(name)], self.axes[name]
        known = Assumptions(self.weights.kernel.conditions)
        first, last = rational(values[0]), rational(values[-1])
        sides = (("<", first, Less(x, first)), (">", last, Less(last, x)))
        return [
            f"{name} {relation} {exact(end)}"
            for relation, end, is_beyond in sides
            if known.holds(is_beyond) is not False
        ]

    def compare(self, *questions: str) -> Comparison:
        """The grid's answers beside the exact ones, and the mass that it leaves out.

        An event is compared by its probability, and a quantity by its mean and sd. With no
        question, each axis is.
        """
        rows = {}
        for question in questions or self.axes:
            for label, ask in measures(self.posterior, question).items():
                rows[label] = (partial(ask, self), partial(ask, self.posterior))
        notes = []
        for event in (event for name in self.axes for event in self._beyond(name)):
            try:
                chance = self.posterior.prob(event)
                percent = rounded(100 * chance, 2)
            except ExactBayesError:
                continue
            written = self.posterior.observations.read(event)
            notes.append(phrase("{}% of the posterior lies off the grid, at {}.", percent, written))
        return Comparison("grid", rows, tuple(notes))

    def plot(self, /, *names: str, ax: Any = None) -> Any:
        """One axis's marginal under the exact posterior, or the weights over two axes."""
        from exactbayes.classroom.plotting import plot_grid

        return plot_grid(self, names or tuple(self.axes)[:2], ax)

    def shown(self) -> object:
        name = DensityOf(tuple(self._variables), self.posterior.observations.data)
        return phrase("Grid of {} for {}", f"{self.size:,} point" + "s" * (self.size > 1), name)

    def _key(self) -> tuple[Any, ...]:
        return self.posterior, tuple(self.axes.items()), self.where

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Grid) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Any, ...]:
        return Grid, (self.posterior, self.axes, self.where)


def _kernel(joint: JointDistribution) -> Kernel:
    """In the joint's variables alone, without its constant factors."""
    moving = joint.joint.kernel.split(*joint.joint.symbols)[0]
    others = [x for x in joint.joint.symbols if x not in joint.variables]
    if not others:
        return moving
    inside, outside = moving.split(*others)
    known = replace(joint.joint, kernel=inside, implied=joint.joint.implied + outside.conditions)
    return outside * Kernel(((nested_total(known, ONE, others), ONE),))


def _with_ends(joint: JointDistribution, kernel: Kernel) -> Expr:
    """The support with its ends, which a grid counts. An observed event stays as it was stated."""
    stated = {part for e in joint.posterior.observations.events for part in conjuncts(e)}
    real = joint.joint.reals
    return AllOf(
        *(
            AtMost(*c.args) if isinstance(c, Less) and depends(c, *real) and c not in stated else c
            for c in kernel.conditions
        )
    )


def _is_zero(weight: Real) -> bool:
    return (
        weight.is_point and not weight.is_positive if isinstance(weight, Enclosure) else not weight
    )
