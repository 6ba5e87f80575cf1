"""Runs a study at each size, the smallest first, and predicts the step size at the target."""

import numpy as np

from halfstep.studies.driver.context import Context
from halfstep.studies.driver.loop import run_study
from halfstep.studies.kinds.scale.result import LeftOut, ScaleResult, SizeStudy, TrendPoint
from halfstep.studies.kinds.scale.sizes import check_sizes, runner_at
from halfstep.studies.runners.interface import Runner


def scale(runner: Runner, context: Context) -> ScaleResult:
    """The prediction that the runner's spec asks for."""
    check_sizes(runner)
    ladder = runner.spec.scale
    assert ladder is not None
    studies: list[SizeStudy] = []

    def study(size: float, start: float | None) -> SizeStudy:
        part = context.part(f"{ladder.over}={size}", len(studies), len(ladder.sizes) + ladder.check)
        sized = runner_at(runner, size, {"start": start} if start else {}, part)
        found = run_study(sized, part, setting=dict.fromkeys(sized.spec.varied, size))
        whole = [t for t in found.history if t.verdict == "stable" and t.purpose != "baseline"]
        curve = sorted((t.step_size, s) for t in whole if (s := t.score or t.loss) is not None)
        return SizeStudy(**dict(found), size=size, minimum=found.recommended, curve=curve)

    def result(**fields: object) -> ScaleResult:
        totals = {
            name: sum(getattr(each, name) or 0 for each in studies)
            for name in ("trials", "total_steps", "runs")
        }
        shared = {"over": ladder.over, "to": ladder.to, "sizes": studies[: len(ladder.sizes)]}
        return ScaleResult.model_validate(totals | shared | fields)

    for size in ladder.sizes:
        studies.append(study(size, studies[-1].recommended if studies else None))
        if studies[-1].recommended is None:
            reason = f"There is no answer at {ladder.label(size)}. {studies[-1].reason}"
            return result(outcome="unanswered", reason=reason, complete=False)
    x, y = np.log(ladder.sizes), np.log([each.recommended or 0.0 for each in studies])
    line, other = np.polyfit(x, y, 1), np.polyfit(x[:-1], y[:-1], 1)
    error = float(np.exp(abs(np.polyval(other, x[-1]) - y[-1])))
    rates = {size: np.exp(np.polyval(line, np.log(size))) for size in (*ladder.sizes, ladder.to)}
    trend = [TrendPoint(size=s, step_size=r, low=r / 2, high=r * 2) for s, r in rates.items()]
    if ladder.check:
        studies.append(study(ladder.to, trend[-1].step_size))
    return result(
        outcome="predicted",
        predicted=trend[-1].step_size,
        low=trend[-1].low,
        high=trend[-1].high,
        exponent=line[0],
        reason=f"The best step size goes as {ladder.over} to the power {line[0]:.2f}.",
        left_out=LeftOut(
            size=ladder.sizes[-1],
            predicted=np.exp(np.polyval(other, x[-1])),
            measured=np.exp(y[-1]),
            factor=error,
        ),
        trend=trend,
        checked=studies[-1] if ladder.check else None,
        recommended=studies[-1].recommended if ladder.check else None,
        complete=True,
    )
