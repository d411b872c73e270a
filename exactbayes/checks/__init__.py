"""Verdicts on what a person claims: a formula, a distribution, a derivation or a sampler.

claims.py and chains.py read the text, and hand pairs of expressions to comparison.py. That looks
for a counterexample with points/, and for a proof with proving/.
"""

from exactbayes.checks.chains import ChainVerdict, check_steps
from exactbayes.checks.claims import check
from exactbayes.checks.draws.judgement import DrawsVerdict, check_draws
from exactbayes.checks.verdict import Verdict

__all__ = ["ChainVerdict", "DrawsVerdict", "Verdict", "check", "check_draws", "check_steps"]
