"""Runs a study at each size, the smallest first, and predicts the step size at the target."""

import math
from dataclasses import replace
from typing import Any

from halfstep.optimizers.errors import InputError
from halfstep.studies.driver.context import Context
from halfstep.studies.driver.loop import run_study
from halfstep.studies.kinds.scale.conclusion import check_reach, prediction
from halfstep.studies.kinds.scale.curves import curve_of, has_bottom
from halfstep.studies.kinds.scale.forecast import Forecast
from halfstep.studies.kinds.scale.result import NoPrediction, ScaleResult, SizeStudy
from halfstep.studies.kinds.scale.sizes import check_sizes, refuse_if_ignored, runner_at
from halfstep.studies.runners.interface import Runner
from halfstep.studies.search.settings import Aimed, Search
from halfstep.studies.settings.scale import FEWEST_RUNS

WITH_EDGE = FEWEST_RUNS + 0.5
"""The runs within which an aimed study also looks for the edge, as runs that diverge are short."""
AMPLE = 10
"""The runs within which nearly every ordinary study ends."""


def scale(runner: Runner, context: Context) -> ScaleResult:
    """The prediction that the runner's spec asks for."""
    check_sizes(runner)
    return _Job(runner, context).result()


class _Job:
    def __init__(self, runner: Runner, context: Context) -> None:
        assert runner.spec.scale is not None
        self._runner, self._context = runner, context
        self._scale, self._search = runner.spec.scale, runner.spec.search
        self._sizes: list[SizeStudy] = []
        self._checked: SizeStudy | None = None
        self._found: dict[str, Any] = {}

    def result(self) -> ScaleResult:
        try:
            self._predict()
        except NoPrediction as refusal:
            self._found |= {"outcome": refusal.outcome, "reason": refusal.reason}
        notes = [*self._context.notes, *self._found.pop("notes", [])]
        complete = self._found["outcome"] not in ("unanswered", "budget")
        if complete and self._scale.check and self._sizes:
            notes += self._check()
            complete = bool(self._checked and self._checked.complete)
        studies = [*self._sizes, *filter(None, [self._checked])]
        return ScaleResult(
            over=self._scale.over,
            to=self._scale.to,
            sizes=self._sizes,
            checked=self._checked,
            recommended=self._checked and self._checked.recommended,
            trials=sum(study.trials for study in studies),
            total_steps=sum(study.total_steps for study in studies),
            runs=sum(study.runs or 0.0 for study in studies),
            complete=complete,
            notes=notes,
            **self._found,
        )

    def _predict(self) -> None:
        check_reach(self._scale)
        for size in self._scale.sizes:
            # The edges at the two ends are those that say how it moves.
            outline = WITH_EDGE if size == self._scale.sizes[-1] else FEWEST_RUNS
            search = self._aimed(self._aim(size), outline) if self._sizes else self._first()
            self._sizes.append(self._study(size, search))
            self._require_answer(self._sizes[-1])
            refuse_if_ignored(self._scale, self._sizes)
        forecast = Forecast(self._sizes, self._scale.over)
        self._sizes = [
            study.model_copy(update={"minimum": 2**bottom.place})
            for study, bottom in zip(self._sizes, forecast.bottoms, strict=True)
        ]
        self._found["left_out"] = forecast.left_out()
        self._found |= prediction(self._runner.spec, self._scale, forecast)

    def _require_answer(self, study: SizeStudy) -> None:
        if has_bottom(study):
            return
        lead = f"The study at {self._scale.label(study.size)}"
        if study.ended_by == "budget":
            raise NoPrediction("budget", f"{lead} ran out of budget before it found the best.")
        if study.recommended is None:
            raise NoPrediction("unanswered", f"{lead} has no answer. {study.reason}")
        raise NoPrediction(
            "unanswered",
            f"{lead} did best at {study.recommended:.2g}, and tried nothing beyond that, so the"
            " best step size may lie further out. Let the search go further.",
        )

    def _check(self) -> list[str]:
        """Search at the target, and say what the user should know of how that went."""
        start = self._found.get("predicted") or self._sizes[-1].recommended
        assert start is not None
        try:
            self._checked = self._study(self._scale.to, self._aimed(start))
        except NoPrediction as refusal:
            return [f"The check was not made. {refusal.reason}"]
        return []

    def _aim(self, size: float) -> float:
        """Whole octaves from an earlier run, so that runs at different sizes can be compared."""
        last = self._sizes[-1].recommended
        assert last is not None
        if len(self._sizes) == 1:
            return last
        expected = Forecast(self._sizes, self._scale.over).point(size).step_size
        return math.ldexp(last, round(math.log2(expected / last)))

    def _first(self) -> Search:
        """Once it has its answer, it leaves enough of a tight budget for the later studies."""
        own = (self._search.max_runs or math.inf) - WITH_EDGE * (len(self._scale.tuned) - 1)
        return self._outlined(max(own, FEWEST_RUNS)) if own < AMPLE else self._search

    def _aimed(self, start: float, outline: float | None = None) -> Search:
        """The step size in use is compared with the answer only at the target."""
        low, high = self._search.bounds
        changes = {"current": None} if outline else {}
        return self._outlined(outline, start=min(max(start, low), high), **changes)

    def _outlined(self, outline: float | None, **changes: Any) -> Search:
        if self._search.name != "edge" or not self._search.refine:
            return self._search.model_copy(update=changes)
        return Aimed(**dict(self._search) | changes, outline=outline)

    def _study(self, size: float, search: Search) -> SizeStudy:
        ladder, label = self._scale, self._scale.label(size)
        if self._context.budget.spent(search):
            raise NoPrediction("budget", f"The budget was spent before the study at {label}.")
        context = self._context if size == ladder.to else _without_answers(self._context)
        part = context.part(f"{ladder.over}={size}", ladder.tuned.index(size), len(ladder.tuned))
        try:
            runner = runner_at(self._runner, size, search, part)
            found = run_study(runner, part, setting=dict.fromkeys(runner.spec.varied, size))
        except InputError as error:
            if not self._sizes:
                raise InputError(f"at {label}, {error}") from None
            raise NoPrediction("unanswered", f"The study at {label} failed: {error}") from None
        fields = dict(found) | {"holds_for": f"This holds at {label}."}
        return SizeStudy(**fields, size=size, curve=curve_of(found))


def _without_answers(context: Context) -> Context:
    """A small size's step size must not be shown on the way as the one to use."""
    hidden = {"recommended": None}
    return replace(context, on_progress=lambda p: context.on_progress(p.model_copy(update=hidden)))
