"""Several jobs in one overview: their answers, how their specs differ, and score against γ."""

import json
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from halfstep.optimizers.errors import InputError
from halfstep.service.models import Job
from halfstep.service.web.known import known_of
from halfstep.studies.report import drawing as d
from halfstep.studies.report.cliff import Cliff
from halfstep.studies.report.overview import Figure, Json, Overview, TextTable, counted, number
from halfstep.studies.report.parts import unchecked_prediction
from halfstep.studies.report.scales import Scale, step_size_scale
from halfstep.studies.report.score_axis import ScoreAxis
from halfstep.studies.report.settings import described
from halfstep.studies.results import Trial
from halfstep.studies.spec import Spec

LETTERS = "ABCDEFGHIJKL"
LONGEST = 200


def side_by_side(jobs: Sequence[Job], trials: Sequence[list[Trial]]) -> Overview:
    """Jobs go by letters, so that a figure holds none of their names."""
    cliffs = list(map(_cliff, jobs, trials))
    by_score: dict[tuple[str, bool], dict[int, Cliff]] = defaultdict(dict)
    for index, cliff in enumerate(cliffs):
        if cliff.points():
            by_score[cliff.scoring.label, cliff.scoring.maximize][index] = cliff
    differences = _differences(jobs)
    return Overview(
        tone="open",
        headline=_headline(cliffs),
        reason="" if differences.rows else "Their specs are the same.",
        advice="Scores of different kinds have a figure each." * (len(by_score) > 1),
        tables=[_answers(jobs, cliffs), *([differences] if differences.rows else [])],
        figures=[_figure(*score, group) for score, group in by_score.items()],
    )


def _cliff(job: Job, trials: list[Trial]) -> Cliff:
    """A study's own, or that of the study that checked a prediction."""
    known = known_of(job)
    if checked := known.get("checked"):
        return Cliff(checked, trials)
    return Cliff(known, trials) if job.kind == "study" else Cliff({}, [])


def _headline(cliffs: Sequence[Cliff]) -> str:
    answers = [cliff.recommended for cliff in cliffs if cliff.recommended]
    if len(answers) < 2:
        return f"{counted(len(cliffs), 'job')}, side by side"
    low, high = number(min(answers)), number(max(answers))
    return f"The answers agree on {low}" if low == high else f"The answers span {low} to {high}"


def _answers(jobs: Sequence[Job], cliffs: Sequence[Cliff]) -> TextTable:
    rows = [
        [
            f"{letter}: {job.title}",
            job.state,
            _answer(job, cliff),
            "–"
            if cliff.at_recommended is None
            else f"{cliff.scoring.name} {number(cliff.at_recommended)}",
            number(cliff.edge),
            job.id,
        ]
        for letter, job, cliff in zip(LETTERS, jobs, cliffs, strict=False)
    ]
    columns = ["Job", "State", "Learning rate", "Score", "Diverges at", "Id"]
    return TextTable(title="Answers", columns=columns, rows=rows)


def _answer(job: Job, cliff: Cliff) -> str:
    result = job.result or {}
    if cliff.recommended:
        return number(cliff.recommended) + f" with {described(cliff.setting)}" * bool(cliff.setting)
    if cliff.setting and cliff.at_recommended is not None:
        return f"none needed, with {described(cliff.setting)}"
    if predicted := unchecked_prediction(result):
        target = described({result["over"]: result["to"]})
        return f"{number(predicted)} predicted at {target}, not run"
    return "–"


def _differences(jobs: Sequence[Job]) -> TextTable:
    specs = [
        dict(_flat(_completed(job.spec))) | {"dataset version": job.dataset_version} for job in jobs
    ]
    paths = dict.fromkeys(p for spec in specs for p in spec if p != "name")
    values = {path: [_shown(path, spec.get(path)) for spec in specs] for path in paths}
    rows = [[p, *(v[:LONGEST] for v in each)] for p, each in values.items() if len(set(each)) > 1]
    return TextTable(title="What differs", columns=["Setting", *LETTERS[: len(jobs)]], rows=rows)


def _completed(stored: dict[str, Any]) -> dict[str, Any]:
    """With the defaults of the fields that are newer than it."""
    try:
        return Spec.parse(stored).stored()
    except InputError:
        return stored


def _flat(spec: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in spec.items():
        if key == "space" and isinstance(value, dict):
            yield from ((name, _range(allowed)) for name, allowed in value.items())
        elif isinstance(value, dict):
            yield from ((f"{key}.{inner}", each) for inner, each in _flat(value))
        else:
            yield key, value


def _range(allowed: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in allowed.items() if value is not None}


def _shown(path: str, value: Any) -> str:
    if value in (None, [], {}):
        return "–"
    if path == "problem.argv":
        return shlex.join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _figure(name: str, maximize: bool, cliffs: Mapping[int, Cliff]) -> Figure:
    scores = [score for cliff in cliffs.values() for score in cliff.points().values()]
    up = ScoreAxis.over(scores, maximize)
    edges = {index: cliff.edge for index, cliff in cliffs.items() if cliff.edge}
    across = step_size_scale([*(x for c in cliffs.values() for x in c.points()), *edges.values()])
    data = [trace for index, cliff in cliffs.items() for trace in _traces(index, cliff, up.scale)]
    shapes = [d.upright(x, d.nth_stroke(k) | {"dash": "dot"}) for k, x in edges.items()]
    caption = (
        f"Each job’s stable trials; {up.better}. A star is its"
        " recommendation, and a dotted line is where it diverges."
    )
    if any(cliff.others for cliff in cliffs.values()):
        caption += " Of a job that varied other settings, only the winning one is drawn."
    axes = across.axis(d.STEP_SIZE), up.scale.axis(d.plain(name), 0.08, 0.08)
    return d.figure(f"scores-{min(cliffs)}", d.against(name), caption, data, *axes, shapes=shapes)


def _traces(index: int, cliff: Cliff, up: Scale) -> Iterator[Json]:
    letter, points, style = LETTERS[index], cliff.points(), d.nth_stroke(index)
    look = {"mode": "lines+markers", "legendgroup": letter}
    yield d.curve(letter, list(points), list(points.values()), up, style, **look)
    if cliff.recommended and cliff.at_recommended is not None:
        star, y = d.STAR | {"color": style["color"]}, up.drawn([cliff.at_recommended])
        yield d.dots(letter, [cliff.recommended], y, star, legendgroup=letter, showlegend=False)
