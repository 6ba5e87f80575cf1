"""Looking at a result from Python: a figure, a report, or a view in a notebook."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import unknown
from halfstep.studies.kinds.result import Result
from halfstep.studies.report.document import document, markup, words
from halfstep.studies.report.drawing import plain
from halfstep.studies.report.overview import Figure, Overview
from halfstep.studies.report.presentation import in_words, with_figures
from halfstep.studies.report.trial_table import trial_table
from halfstep.studies.results import Trial

TITLES = {
    "study": "A learning rate study",
    "run": "A run",
    "compare": "A comparison of optimizers",
    "scale": "A learning rate for a larger size",
}


def plot(result: Result, name: str | None = None) -> Any:
    """One of a result's figures, as a `plotly.graph_objects.Figure`.

    Args:
        result: What `tune`, `tune_model` or `scale` returned.
        name: By default the first. A study has `edge`, `curves`, `rungs` and `parabola`, and
            `setting-NAME` for each other setting that it varied. A run has `loss`, `paths`, `time`
            and `step_sizes`, and a comparison also `tuning`. A prediction has `sizes`. Each is
            there only where it applies.

    Example:
        >>> from halfstep.studies import tune
        >>> plot(tune("quadratic"), "curves").write_json("curves.json")
    """
    figures = {figure.name: figure for figure in _overview(result).figures}
    if not figures:
        raise InputError("it has no trials or steps to draw", "result")
    if name is not None and name not in figures:
        raise InputError(unknown("figure", name, figures), "name")
    return _plotly(figures[name or next(iter(figures))])


def write_report(result: Result, path: str | os.PathLike[str]) -> None:
    """Write a result's standalone HTML report: its answer, figures and trials.

    Args:
        result: What `tune`, `tune_model` or `scale` returned.
        path: The file to write. One that is there is replaced.

    Example:
        >>> from halfstep.studies import tune
        >>> write_report(tune("quadratic"), "study.html")
    """
    trials = trial_table(result.model_dump(), _trials(result))
    write_text(path, document(TITLES[result.kind], _overview(result), trials))


def show(result: Result) -> None:
    """In a notebook, display a result's answer and its first figure.

    Args:
        result: What `tune`, `tune_model` or `scale` returned.

    Example:
        >>> from halfstep.studies import tune
        >>> show(tune("rosenbrock", kind="run", optimizer="bfgs"))  # doctest: +SKIP
    """
    from IPython.display import publish_display_data

    publish: Callable[[dict[str, Any]], object] = publish_display_data
    shown = _overview(result)
    publish({"text/html": _html(shown), "text/plain": repr(result)})
    # Unlike `display(figure)`, this opens no browser from a terminal.
    if shown.figures and (bundle := _plotly(shown.figures[0])._repr_mimebundle_()):
        publish(bundle)


def answer_html(result: Result) -> str:
    """A result's answer, as a fragment of HTML without scripts or styles."""
    return _html(in_words(result))


def write_text(path: str | os.PathLike[str], text: str) -> None:
    try:
        Path(path).expanduser().write_bytes(text.encode(errors="replace"))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _overview(result: Result) -> Overview:
    return with_figures(result, _trials(result))


def _trials(result: Result) -> list[Trial]:
    if result.kind == "compare":
        return [trial for entry in result.ranking if entry.study for trial in entry.study.history]
    if result.kind == "scale":
        return [trial for study in result.studies for trial in study.history]
    return result.history if result.kind == "study" else []


def _html(shown: Overview) -> str:
    return "".join(map(markup, words(shown)))


def _plotly(figure: Figure) -> Any:
    import plotly.graph_objects as go

    # The page has the title above the plot, and sets the background and the font's colour.
    title = plain(figure.title, 100)
    alone = {"title": title, "margin_t": 70, "template": "none", "paper_bgcolor": "white"}
    return go.Figure(figure.data, figure.layout).update_layout(**alone)
