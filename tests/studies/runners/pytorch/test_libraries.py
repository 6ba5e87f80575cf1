"""Models, optimizers and loaders as torch.compile, Hugging Face's libraries and PEFT leave them."""

import pytest
from networks import (
    curves,
    mse,
    network,
    nn,
    on_each_device,
    on_grid,
    sgd,
    shuffled,
    table,
    torch,
)

from halfstep.studies import tune_model

X, Y = table()


@pytest.mark.parametrize("width", [1, 4])
@pytest.mark.parametrize("in_place", [False, True])
def test_a_compiled_model_is_compiled_once_and_stays_compiled(in_place, width):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = network(nn.Dropout(0.2))

        def forward(self, x):
            return self.layers(x)

    graphs, runs = [], []

    def backend(graph, inputs):
        graphs.append(graph)
        return lambda *given: (runs.append(1), graph(*given))[1]

    torch.compiler.reset()
    model = Model()
    if in_place:
        model.compile(backend=backend)
    else:
        model = torch.compile(model, backend=backend)
    for lanes in (1, None):
        result = tune_model(
            model, sgd(model), mse, [(X, Y)], steps=20, search={"width": width}, lanes=lanes
        )
    assert (len(graphs), result.details["lanes"] > 1) == (1, width > 1)
    runs.clear()
    model(X)
    assert runs == [1]


def bert():
    transformers = pytest.importorskip("transformers")
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "vocab_size": 10}
    config = transformers.BertConfig(num_hidden_layers=1, num_attention_heads=2, **sizes)
    # As `from_pretrained` leaves it.
    return transformers.BertForSequenceClassification(config).eval()


def encoded():
    tokens = torch.arange(24).reshape(4, 6) % 10
    batch = {"input_ids": tokens, "labels": tokens[:, 0] // 5}
    return pytest.importorskip("transformers").BatchEncoding(batch)


def dropouts_in_training(model, batch_loss):
    """The modes that the model's dropout layers were in, during a study."""
    modes, layers = set(), [part for part in model.modules() if isinstance(part, nn.Dropout)]
    before = [part.training for part in model.modules()]

    def watched(model, batch):
        modes.update(layer.training for layer in layers)
        return batch_loss(model, batch)

    on_grid(model, sgd(model), None, [encoded()], batch_loss=watched, steps=2, lanes=1)
    assert [part.training for part in model.modules()] == before
    return modes


def test_a_peft_model_trains_with_all_its_dropout():
    peft = pytest.importorskip("peft")
    model = peft.get_peft_model(bert(), peft.LoraConfig(task_type="SEQ_CLS", lora_dropout=0.1))
    assert dropouts_in_training(model, lambda model, batch: model(**batch).loss) == {True}


@pytest.mark.parametrize("frozen", [False, True])
def test_a_loaded_backbone_stays_in_eval_mode_only_if_it_is_frozen(frozen):
    model = nn.ModuleList([bert().requires_grad_(not frozen), nn.Linear(2, 2)])

    def batch_loss(model, batch):
        return nn.functional.cross_entropy(model[1](model[0](batch.input_ids).logits), batch.labels)

    assert dropouts_in_training(model, batch_loss) == {not frozen}


def test_a_hugging_face_schedule_gives_the_length():
    model = bert()
    optimizer = torch.optim.AdamW(model.parameters(), 3e-3)
    floor = {"scheduler_specific_kwargs": {"min_lr_rate": 0.1}}
    get_scheduler = pytest.importorskip("transformers").get_scheduler
    scheduler = get_scheduler("cosine_with_min_lr", optimizer, 2, 12, **floor)
    given = {"scheduler": scheduler, "validation": [encoded()], "search": {"max_trials": 1}}
    trial = tune_model(model, optimizer, None, [encoded()], **given).history[0]
    assert (trial.step_size, trial.steps, len(trial.score_curve)) == (3e-3, 12, 10)


@pytest.fixture
def accelerate():
    accelerate = pytest.importorskip("accelerate")
    yield accelerate
    accelerate.state.AcceleratorState._reset_state(reset_partial_state=True)
    accelerate.state.GradientState._reset_state()


@on_each_device
@pytest.mark.parametrize("lanes", [1, 3])
def test_what_accelerate_has_prepared_trains_as_in_its_own_loop(accelerate, lanes, device):
    accelerator = accelerate.Accelerator(cpu=device == "cpu", gradient_accumulation_steps=2)
    model = network()
    optimizer = sgd(model, lr=0.1, momentum=0.5)
    loader = torch.utils.data.DataLoader(shuffled().dataset, batch_size=8)
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.7)
    model, optimizer, loader, scheduler = accelerator.prepare(model, optimizer, loader, scheduler)
    given = {"scheduler": scheduler, "validation": loader, "lanes": lanes, "steps": 3}
    result = on_grid(model, optimizer, mse, loader, **given)
    assert (result.details["lanes"], accelerator.gradient_state.in_dataloader) == (lanes, False)
    losses = []
    for _ in range(2):
        for x, y in loader:
            with accelerator.accumulate(model):
                accelerator.backward(loss := mse(model(x), y))
                optimizer.step()
                scheduler.step()
                optimizer.zero_grad()
            losses.append(loss.detach())
    assert curves(result)[0.1] == pytest.approx(
        torch.stack(losses).reshape(4, 2).mean(1)[:3].tolist()
    )
