"""Weight decay, cosine decay and clipping, step for step against PyTorch."""

import pytest
from engine_cases import runner, table

from halfstep.studies import tune
from halfstep.studies.runners.builtin.single_run import run_once

torch = pytest.importorskip("torch")

STEPS = 200


@pytest.mark.parametrize(
    ("optimizer", "theirs", "settings"),
    [
        ({"name": "adamw"}, "AdamW", {}),
        ({"name": "adamw", "weight_decay": 0.3}, "AdamW", {"weight_decay": 0.3}),
        ({"name": "momentum"}, "SGD", {"momentum": 0.9}),
        ({"name": "rmsprop"}, "RMSprop", {"alpha": 0.9}),
    ],
)
@pytest.mark.parametrize("warmup", [0, 20])
def test_a_network_trains_as_in_pytorch_with_cosine_decay_and_clipping(
    optimizer, theirs, settings, warmup
):
    data = table("class")
    chosen = {**optimizer, "step_size": 0.02, "decay": "cosine", "clip_norm": 0.2, "warmup": warmup}
    problem = {"name": "mlp", "hidden": [6], "activation": "tanh"}
    ours = runner(problem, data, kind="run", optimizer=chosen, steps=STEPS)

    x = torch.tensor(ours.training.start, requires_grad=True)
    features, target = torch.tensor(data[0]), torch.tensor(data[1]).long()
    stepper = getattr(torch.optim, theirs)([x], lr=0.02, **settings)
    cosine = torch.optim.lr_scheduler.CosineAnnealingLR(stepper, STEPS - warmup)
    norms = []
    for step in range(1, STEPS + 1):
        if step <= warmup:
            stepper.param_groups[0]["lr"] = 0.02 * step / warmup
        first, second = x[:30].view(6, 5), x[30:].view(3, 7)
        hidden = torch.tanh(features @ first[:, :-1].T + first[:, -1])
        scores = hidden @ second[:, :-1].T + second[:, -1]
        stepper.zero_grad()
        torch.nn.functional.cross_entropy(scores, target).backward()
        norms.append(torch.nn.utils.clip_grad_norm_([x], 0.2))
        stepper.step()
        if step > warmup:
            cosine.step()

    assert min(norms) < 0.2 < max(norms)
    assert run_once(ours).x == pytest.approx(x.tolist(), abs=1e-9, rel=0)


def test_a_cosine_spans_the_steps_of_every_kind_of_job():
    optimizer = {"name": "gd", "decay": "cosine"}
    study = tune("rosenbrock", optimizer=optimizer, steps=50)
    optimizer["step_size"] = study.recommended
    alone = tune("rosenbrock", kind="run", optimizer=optimizer, steps=50)
    compared = tune("rosenbrock", kind="compare", optimizers=[optimizer], steps=50)
    assert alone.trace.step_size[25] == pytest.approx(study.recommended / 2)
    assert alone.loss == pytest.approx(study.loss.at_recommended)
    assert alone.loss == compared.ranking[0].run.loss
