"""The example runs, and shows what the manual says that it does."""

import runpy
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "classic_comparisons.py"


def test_it_draws_every_figure_and_no_constant_step_lands_on_the_kink(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", [str(EXAMPLE), str(tmp_path / "figures.html")])
    made = runpy.run_path(str(EXAMPLE))
    page = (tmp_path / "figures.html").read_text(encoding="utf-8")
    assert page.count('class="plotly-graph-div"') == 6 + 1 + 2
    assert min(made["results"]["kink"]["gd"].trace.loss) > 0.001
