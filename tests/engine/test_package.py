"""The package as a whole: its generated page, and what importing it loads."""

import runpy
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_table_of_conjugate_results_is_what_the_engine_derives():
    script = runpy.run_path(str(DOCS / "conjugacy_table.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"]()


def test_importing_loads_nothing_optional_and_no_double_integrals():
    code = "import sys, exactbayes; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    unwanted = ("numpy", "scipy", "matplotlib", "tqdm", "exactbayes.numerics.plane")
    assert [name for name in loaded.split() if name.startswith(unwanted)] == []
