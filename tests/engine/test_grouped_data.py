"""Hierarchies whose rows name their group. Expectations come from matrix algebra and quadrature."""

import numpy as np
import pytest
from quadrature_oracle import average
from scipy import stats

import exactbayes as eb
from exactbayes import Model

GROUPS = 12
GROUP = np.array([*range(1, GROUPS + 1)] * 2 + [1, 2, 2])
Y = (7 * np.arange(len(GROUP))) % 11 + GROUP
DESIGN = np.eye(GROUPS)[GROUP - 1]


def test_a_contrast_under_a_conjugate_prior():
    model = Model(f"""
        v ~ InverseGamma(1, 1)
        b[k] ~ Normal(0, var=v) for k in 1..{GROUPS}
        y[i] ~ Normal(b[g[i]], var=v)
    """)
    law = model.observe(g=GROUP, y=Y)["b[1] - b[2]"]
    spread = np.linalg.inv(np.eye(GROUPS) + DESIGN.T @ DESIGN)
    centre, df = spread @ DESIGN.T @ Y, 2 + len(Y)
    squares = 2 + Y @ Y - centre @ DESIGN.T @ Y
    scale = np.sqrt(squares / df * (spread[0, 0] + spread[1, 1]))
    assert isinstance(law, eb.StudentT)
    assert [float(p) for p in law.params.values()] == pytest.approx(
        [df, centre[0] - centre[1], scale]
    )


def test_one_group_of_a_normal_hierarchy():
    model = Model(f"""
        mu ~ Normal(0, sd=10); tau ~ Uniform(0, 20)
        b[k] ~ Normal(mu, sd=tau) for k in 1..{GROUPS}
        y[i] ~ Normal(b[g[i]], sd=2)
    """)

    def covariances(tau):
        across = (100 + tau**2 * np.eye(GROUPS)) @ DESIGN.T
        return across[0], DESIGN @ across + 4 * np.eye(len(Y))

    assert float(model.observe(g=GROUP, y=Y)["b[1]"].mean()) == average(
        lambda tau: covariances(tau)[0] @ np.linalg.solve(covariances(tau)[1], Y),
        lambda tau: stats.multivariate_normal.pdf(Y, cov=covariances(tau)[1]),
        0,
        20,
    )


def test_one_group_of_a_poisson_hierarchy():
    model = Model(f"""
        c ~ Exponential(rate=1)
        a[k] ~ Gamma(2, rate=c) for k in 1..{GROUPS}
        y[i] ~ Poisson(a[g[i]])
    """)
    totals, sizes = Y @ DESIGN, DESIGN.sum(axis=0)
    assert float(model.observe(g=GROUP, y=Y)["a[2]"].mean()) == average(
        lambda c: (2 + totals[1]) / (c + sizes[1]),
        lambda c: np.exp(-c) * stats.nbinom.pmf(totals, 2, c / (c + sizes)).prod(),
        0,
        3,
    )


def test_thousands_of_rows_are_added_up_by_group():
    group = 1 + np.arange(3000) % 3
    y, exposure = np.arange(3000) % 5, 1 + np.arange(3000) % 2
    second = group == 2
    rates = Model("t[j] ~ Gamma(2, rate=1); y[i] ~ Poisson(t[g[i]]*x[i])")
    assert rates.observe(y=y, g=group, x=exposure)["t[2]"] == eb.Gamma(
        2 + y[second].sum(), rate=1 + exposure[second].sum()
    )
    chances = Model("t[j] ~ Beta(2, 2); y[i] ~ Bernoulli(t[g[i]])")
    hits = (y[second] == 0).sum()
    assert chances.observe(y=y == 0, g=group)["t[2]"] == eb.Beta(2 + hits, 2 + 1000 - hits)
