"""The picture of one distribution: a curve, or stems for counts, with an interval shaded."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from exactbayes.display import canvas
from exactbayes.errors import ImproperError, ModelError
from exactbayes.families.arrays import np
from exactbayes.families.distribution import Distribution
from exactbayes.families.heights import Knot, near
from exactbayes.families.window import MOST_STEMS, Outline, Window
from exactbayes.numerics.enclosure import Exact
from exactbayes.values.conversion import is_vector, to_scalar
from exactbayes.values.value import Value

_HEADROOM = 1.24
"""The legend goes above the curves."""
_KINDS = {"central": "central interval", "hdi": "highest-density set"}


def plot_distribution(law: Any, ax: Any = None, **options: Any) -> Any:
    """`options` are those of `Picture`. A vector gets a curve for each component."""
    if not getattr(law, "is_vector_valued", False):
        picture = Picture(law, **options)
        return picture.drawn(ax, canvas.label(law) if law.parameters else picture.density_name)
    options.setdefault("level", None)
    pictures = [Picture(law.component(k + 1), **options) for k in range(law.size)]
    window = pictures[0].window.holding(*(x for p in pictures for x in p.ends))
    name = canvas.label(law.origin.variable)
    for k, picture in enumerate(pictures):
        picture.window = Window(window.lower, window.upper)
        ax = picture.drawn(ax, f"{name}[{k + 1}]", {"color": f"C{k % 10}"})
    ax.set(xlabel=name)
    return ax


class Picture:
    """One distribution on a window, over which other curves can be laid.

    `level` is that of the shaded interval, or None for none; `kind` is "central" or "hdi"; and
    `xlim` is the range to show.
    """

    def __init__(
        self, law: Distribution, level: object = 0.95, kind: str = "central", xlim: Any = None
    ) -> None:
        if kind not in _KINDS:
            raise ModelError(f'The kind of interval is "central" or "hdi", not {kind!r}.')
        self.law, self.outline = law, Outline(law)
        self.name = canvas.label(law.origin.variable)
        self.density_name = canvas.label(law.origin.density_name)
        if xlim is None and law.is_proper is False:
            raise ImproperError("It is improper, so it has no bulk to show. Give xlim=(from, to).")
        self.window = self.outline.window if xlim is None else _window_from(xlim)
        self._shaded: list[tuple[Exact, Exact]] = []
        if level is not None and law.is_proper is not False:
            mass = checked_level(level)
            self._shaded = self._intervals(mass, kind)
            self._shading = f"{percent(mass)} {_KINDS[kind]}"
            if xlim is None:
                self.window = self.window.holding(*(x for ends in self._shaded for x in ends))

    def _intervals(self, mass: Exact, kind: str) -> list[tuple[Exact, Exact]]:
        bits, tail = self.outline.bits, Fraction(1 - mass, 2)
        if kind == "hdi":
            return [(near(lower, bits), near(upper, bits)) for lower, upper in self.law.hdi(mass)]
        return [(self.outline.quantile(tail, bits), self.outline.quantile(1 - tail, bits))]

    @property
    def ends(self) -> tuple[Exact, Exact]:
        return self.window.lower, self.window.upper

    def placed(self, values: Sequence[Exact]) -> Any:
        """On the axis."""
        origin = self.window.origin
        return np.array([float(x - origin) for x in values])

    def drawn(self, ax: Any, label: str, style: Mapping[str, str] = canvas.EXACT) -> Any:
        self.knots = self.outline.knots(self.window)
        self.has_stems = self.law.is_discrete and len(self.knots) <= MOST_STEMS + 1
        self.has_stems &= self.outline.is_listed or self.window.width <= MOST_STEMS
        self.top = self.top_of(self.knots)
        ax = canvas.axes(ax)
        self.lay(ax, self.knots, label, style, is_main=True)
        self._shade(ax, style["color"])
        is_whole = self.law.is_discrete and all(x.denominator == 1 for x, _ in self.knots)
        canvas.set_scale(ax, "x", is_log=self.window.is_log, is_whole=is_whole)
        origin = self.window.origin
        shift = f" {'−' if origin > 0 else '+'} {_decimal(max(origin, -origin))}" if origin else ""
        height = "probability" if self.law.is_discrete else "density"
        ax.set(
            xlabel=self.name + shift,
            ylabel=height + " (improper, to scale)" * (self.law.is_proper is False),
        )
        if not self.has_stems:
            ax.set_xlim(*self.placed(self.ends))
        self.finish(ax)
        return ax

    def lay(
        self,
        ax: Any,
        knots: Sequence[Knot],
        label: str,
        style: Mapping[str, str],
        is_main: bool = False,
    ) -> None:
        """One more curve."""
        x, y = self.placed([x for x, _ in knots]), [height for _, height in knots]
        if not self.has_stems:
            ax.plot(x, y, label=label, linewidth=2 if is_main else 1.6, **style)
        elif is_main:
            ax.vlines(x, 0, y, color=style["color"], linewidth=1.5 if len(x) < 50 else 0.8)
            ax.plot(x, y, "o", markersize=4.5 if len(x) < 50 else 2, label=label, c=style["color"])
        else:
            ax.plot(x, y, marker="o", markersize=3, mfc="white", linewidth=1, label=label, **style)

    def top_of(self, knots: Sequence[Knot]) -> float:
        """The greatest height, unless that is on the way up to a pole at an end."""
        window, highest = self.window, max((height for _, height in knots), default=0.0)
        edge = Fraction(window.width, 50)
        inner = [height for x, height in knots if window.lower + edge <= x <= window.upper - edge]
        is_plain = self.law.is_discrete or window.is_log or not inner
        return highest if is_plain else min(highest, 2 * max(inner))

    def make_room(self, height: float) -> None:
        """For a curve this high, unless that would flatten the distribution itself."""
        self.top = max(self.top, min(height, 2.5 * self.top))

    def finish(self, ax: Any) -> None:
        """The legend, and room for all that the Axes hold, earlier pictures too."""
        earlier = 0 if ax.get_autoscaley_on() else ax.get_ylim()[1]
        ax.set_ylim(0, max(earlier, _HEADROOM * self.top) or 1)
        columns = 1 + (len(ax.get_legend_handles_labels()[1]) > 3)
        ax.legend(loc="upper right", ncols=columns, **canvas.LEGEND)

    def _shade(self, ax: Any, colour: str) -> None:
        x, y = self.placed([x for x, _ in self.knots]), [height for _, height in self.knots]
        for k, ends in enumerate(self._shaded):
            lower, upper = self.placed(ends)
            style = {"color": colour, "lw": 0, "label": None if k else self._shading}
            if self.has_stems:
                half = min(np.diff(x), default=1) / 2
                ax.axvspan(lower - half, upper + half, alpha=0.12, **style)
            else:
                inside = [lower, *x[(lower < x) & (x < upper)], upper]
                ax.fill_between(inside, np.interp(inside, x, y), alpha=0.2, **style)


def checked_level(level: object) -> Exact:
    mass = Value.of(to_scalar(level, "The level"))
    if not 0 < mass < 1:
        raise ModelError(f"The level of a plot lies between 0 and 1, and {mass} does not.")
    return near(mass)


def percent(share: Exact) -> str:
    return f"{float(100 * share):.12g}%"


def _decimal(number: Exact) -> str:
    digits = len(str(number.numerator)) + number.denominator.bit_length()
    whole, _, decimals = f"{Value(number).digits(digits):f}".partition(".")
    return f"{whole}.{decimals.rstrip('0')}".rstrip(".")


def _window_from(xlim: Any) -> Window:
    ends = [Value(end) for end in xlim] if is_vector(xlim) else []
    if len(ends) != 2 or not -Value("oo") < ends[0] < ends[1] < Value("oo"):
        raise ModelError(f"xlim needs a lower and an upper end, both finite, not {xlim!r}.")
    return Window(near(ends[0]), near(ends[1]))
