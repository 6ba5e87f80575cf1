"""From a result of any kind to its overview: its words, and the figures that back them."""

from halfstep.studies.kinds.result import Result
from halfstep.studies.report.cliff import Cliff
from halfstep.studies.report.compare_words import compare_words
from halfstep.studies.report.overview import Figure, Json, Overview
from halfstep.studies.report.prediction_figure import prediction_figure
from halfstep.studies.report.prediction_words import prediction_words
from halfstep.studies.report.run_figures import run_figures, tunings
from halfstep.studies.report.run_words import run_words
from halfstep.studies.report.study_figures import study_figures
from halfstep.studies.report.study_words import study_words
from halfstep.studies.results import Trial


def in_words(result: Result) -> Overview:
    """A result's overview without its figures."""
    if result.kind == "compare":
        return compare_words(result)
    if result.kind == "scale":
        return prediction_words(result)
    return run_words(result) if result.kind == "run" else study_words(result)


def with_figures(result: Result, trials: list[Trial], asked: Json | None = None) -> Overview:
    """A result's whole overview. `asked` is what its spec adds, where that is at hand."""
    return in_words(result).model_copy(update={"figures": _figures(result, trials, asked or {})})


def _figures(result: Result, trials: list[Trial], asked: Json) -> list[Figure]:
    if result.kind == "study":
        return study_figures(asked | result.model_dump(mode="json"), trials)
    if result.kind == "scale":
        checked = _figures(result.checked, trials, asked) if result.checked else []
        return [*filter(None, [prediction_figure(result)]), *checked]
    landscape = result.landscape.model_dump() if result.landscape else None
    if result.kind == "run":
        return run_figures({"run": result.trace.model_dump()}, landscape)
    ranked = [entry for entry in result.ranking if entry.rank]
    traces = {entry.label: entry.run.trace.model_dump() for entry in ranked if entry.run}
    studies = {
        entry.label: Cliff(entry.study.model_dump(), trials) if entry.study else Cliff({}, [])
        for entry in ranked
    }
    return [*run_figures(traces, landscape), *filter(None, [tunings(studies)])]
