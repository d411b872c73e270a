"""What the pictures hold, read back from their Axes and compared with SciPy."""

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import stats

import exactbayes as eb
from exactbayes.classroom.examples import EXAMPLES
from exactbayes.cli import main

COIN = eb.Model("theta ~ Beta(4, 4); y ~ Binomial(20, theta)").observe(y=16)
WATERBUCK = EXAMPLES["waterbuck"].problems[0].posterior()


@pytest.fixture
def ax():
    yield Figure().subplots()
    pyplot.close("all")


def curve(ax, label):
    (line,) = (line for line in ax.lines if line.get_label().startswith(label))
    return map(np.asarray, line.get_data())


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def shaded(collection):
    x = collection.get_paths()[0].vertices[:, 0]
    return x.min(), x.max()


def test_prior_likelihood_and_posterior(ax):
    assert COIN.plot(ax=ax, level=0.9) is ax
    x, y = curve(ax, "posterior")
    assert y == pytest.approx(stats.beta(20, 8).pdf(x), rel=1e-5)
    x, y = curve(ax, "prior")
    assert y == pytest.approx(stats.beta(4, 4).pdf(x), rel=1e-5)
    x, y = curve(ax, "likelihood")
    ratio = y[1:-1] / stats.binom(20, x[1:-1]).pmf(16)
    assert ratio == pytest.approx(ratio[0], rel=1e-4)
    assert shaded(ax.collections[0]) == pytest.approx(stats.beta(20, 8).interval(0.9), rel=1e-5)
    assert "90% central interval" in legend(ax) and ax.get_xlabel() == "θ"


def test_a_highest_density_set_in_two_pieces(ax):
    eb.Mixture([1, 1], [eb.Normal(0, sd=1), eb.Normal(20, sd=1)]).plot(ax, kind="hdi")
    ends = [end for collection in ax.collections for end in shaded(collection)]
    assert ends == pytest.approx([-1.96, 1.96, 18.04, 21.96], abs=1e-3)
    assert "95% highest-density set" in legend(ax)


def test_a_vector_takes_the_same_options(ax):
    assert eb.Dirichlet([2, 3]).plot(ax, xlim=(0.25, 0.5)).get_xlim() == (0.25, 0.5)


def test_counts_get_stems(ax):
    eb.Poisson(3).plot(ax)
    stems = np.array(ax.collections[0].get_segments())
    assert stems[:, 1, 0].tolist() == [*range(len(stems))]
    assert stems[:, 1, 1] == pytest.approx(stats.poisson(3).pmf(stems[:, 1, 0]), rel=1e-5)


def test_a_heavy_tail_gets_a_log_axis(ax):
    WATERBUCK.plot("N", ax=ax)
    assert ax.get_xscale() == "log" and shaded(ax.collections[0]) == (95, 4795)
    assert "prior (improper, scaled)" in legend(ax)


@pytest.mark.parametrize(
    "law",
    [
        lambda: eb.Cauchy(0, 1),
        lambda: eb.Beta(10**7, 2 * 10**7),
        lambda: eb.Beta(10**30, 2 * 10**30),
        lambda: eb.Normal(0, sd="1e-200"),
        lambda: eb.Poisson(10**12),
        lambda: eb.Mixture([1, 1], [eb.Normal(0, sd=0.001), eb.Normal(50, sd=5)]),
    ],
)
def test_the_window_holds_the_mass_and_the_curve_follows_it(law, ax):
    x, y = map(np.asarray, law().plot(ax).lines[0].get_data())
    assert 0.95 < np.sum(np.diff(x) * (y[1:] + y[:-1]) / 2) < 1.02
    lower, upper = shaded(ax.collections[0])
    assert (upper - lower) / (x[-1] - x[0]) > 0.4


def test_a_pole_does_not_flatten_the_rest(ax):
    assert eb.Beta(0.5, 0.5).plot(ax).get_ylim()[1] < 10


def test_contours_hold_their_share(ax):
    model = "a ~ Normal(0, sd=1); b ~ Normal(a, sd=2)"
    eb.Model(model).prior("a", "b").plot(ax, level=0.8)
    a, b = ax.collections[1].get_paths()[0].vertices.T
    assert a**2 + (b - a) ** 2 / 4 == pytest.approx(stats.chi2(2).ppf(0.8), rel=0.01)
    assert legend(ax) == ["80%"]


def test_the_unknowns_that_the_data_bear_on_are_the_default(ax):
    WATERBUCK.plot(ax=ax)
    assert {ax.get_xlabel(), ax.get_ylabel()} == {"θ", "N"}


def test_the_histogram_lies_under_the_exact_density(ax):
    eb.rejection_sample(COIN, 20_000, 10**6, seed=1).plot(ax=ax)
    heights, edges, _ = ax.patches[0].get_data()
    assert heights * np.diff(edges) == pytest.approx(
        np.diff(stats.beta(20, 8).cdf(edges)), abs=0.008
    )
    assert "exact" in legend(ax)


def test_a_grid_over_the_exact_density(ax):
    eb.grid(COIN, theta=eb.linspace(0, 0.8, 41)).plot(ax=ax)
    x, y = curve(ax, "grid")
    exact = stats.beta(20, 8).pdf(x)
    assert y == pytest.approx(exact / (0.02 * exact.sum()), rel=1e-6)
    assert f"off the grid: {stats.beta(20, 8).sf(0.8):.0%} of the mass" in legend(ax)


def test_a_grid_of_two_axes(ax):
    post = eb.Model("a ~ Beta(2, 1); b ~ Beta(1, 1)").observe()
    eb.grid(post, a=[0.25, 0.75], b=[0.1, 0.2, 0.3]).plot(ax=ax)
    assert np.asarray(ax.collections[0].get_array()) == pytest.approx(np.tile([1, 3], (3, 1)) / 12)


def test_the_normal_approximation(ax):
    x, y = curve(eb.normal_approximation(eb.Gamma(5, rate=2)).plot(ax), "normal")
    assert y == pytest.approx(stats.norm(2, 1).pdf(x), rel=1e-5)


@pytest.mark.parametrize(
    ("work", "words"),
    [
        (lambda: eb.Beta("a", 2).plot(), "depends on a"),
        (lambda: eb.Flat().plot(), "xlim"),
        (lambda: COIN.plot(kind="widest"), "central"),
        (lambda: COIN.plot(level=95), "between 0 and 1"),
        (lambda: COIN.plot(xlim=(1, 0)), "lower and an upper"),
        (lambda: COIN.plot("thetta"), "Did you mean theta"),
    ],
)
def test_a_refusal_leaves_no_figure(work, words):
    pyplot.close("all")
    with pytest.raises(eb.ExactBayesError, match=words):
        work()
    assert not pyplot.get_fignums()


def test_the_command_saves_a_picture(tmp_path, ax):
    path, model = tmp_path / "out.svg", "p ~ Beta(1, 1); y ~ Binomial(10, p)"
    assert main(["solve", model, "--set", "y=7", "--plot", str(path), "--plot-of", "1 - p"]) == 0
    assert "1 - p" in path.read_text(encoding="utf-8")


def test_a_ridge_too_sharp_for_contours(ax):
    model = eb.Model("a ~ Flat(); b ~ Flat(); y[i] ~ Normal(a + b*x[i], sd=1)")
    post = model.observe(x=[1990, 1991, 1992], y=[1, 2, 4])
    with pytest.raises(eb.UnsupportedError, match="too sharp"):
        post.plot("a", "b", ax=ax)
    assert post.plot(ax=ax).get_xlabel() == "a"


def test_a_flat_density_is_one_region(ax):
    eb.Model("a ~ Uniform(0, 1); b ~ Uniform(0, 1)").prior("a", "b").plot(ax)
    assert legend(ax) == ["100%"]
