import json
import math
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from halfstep.studies.runners.command.output import LossReader
from halfstep.studies.runners.series import Series
from halfstep.studies.search.tasks import Task
from halfstep.studies.settings.code import Metric

CAPTURED = Path(__file__).parent / "captured"
RECORDED = json.loads((CAPTURED / "losses.json").read_text())


def read(output, metric=None, *, chunk=10**9, ceiling=None):
    data = output.encode() if isinstance(output, str) else output
    reader = LossReader(Task(0, 0.1, 0, 100, ceiling), Metric(metric))
    for start in range(0, len(data), chunk):
        reader.feed(data[start : start + chunk])
    reader.close()
    return reader.stream.losses()


@pytest.mark.parametrize("number", ["3.2e-07", "1.e-05", "4E+30", ".5", "-12", "+3.", "0"])
def test_numbers_are_read_exactly(number):
    assert read(f"loss={number}").final == float(number)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0,693", 0.693),
        ("2,303 acc: 0,1", 2.303),
        ("2,3026E-05", 2.3026e-5),
        ("2,303 acc: 0.1", 2303),
        ("1,234,567", 1234567),
        ("1,234.5", 1234.5),
        ("3,0.25", 3),
        ("3, 4", 3),
    ],
)
def test_a_comma_is_a_decimal_mark_or_parts_thousands(text, value):
    assert read(f"loss: {text}").final == value


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["{!r}", "{:.17e}"]))
def test_any_printed_float_is_read_back(value, form):
    assert read(f"step 3 | loss: {form.format(value)} | lr: 0.1").final == value


@pytest.mark.parametrize(
    "line",
    ["loss=nan", "loss=inf", "loss: -inf", '{"loss": NaN}', "loss=tensor(nan)", "Loss is Infinity"],
)
def test_a_loss_that_is_not_finite_ends_the_run_unless_it_is_one_bad_batch(line):
    assert read(f"loss=1\n{line}").ending == "not_finite"
    assert read(f"loss=1\n{line}\n{line}\nloss=0.5").ending == "not_finite"
    skipped = read(f"loss=1\n{line}\nloss=0.5")
    assert (skipped.ending, skipped.steps, skipped.final) == ("complete", 3, 0.5)


@pytest.mark.parametrize(
    "output",
    [
        "Loss: 0.4 - val_loss: 0.9",
        "val_loss: 0.9 - loss: 0.4",
        "loss=tensor(0.4000, grad_fn=<MseLossBackward0>)",
        "loss tensor([0.4], device='cuda:0')",
        "loss: tf.Tensor(0.4, shape=(), dtype=float32)",
        "{'loss': np.float64(0.4), 'epoch': 1.0}",
        "{'loss': '0.4', 'grad_norm': 'inf'}",
        '{"step": 7, "eval_loss": 0.9, "train/loss": 0.4}',
        '{"val": {"loss": 0.9}, "train": {"loss": 0.4}}',
        "\x1b[1;32mloss\x1b[0m: \x1b[36m0.4\x1b[0m",
        "step 250: train loss 0.4000, val loss 0.9000",
        "Valid Loss: 0.9 | Train Loss: 0.4",
        "Train Epoch: 1 [640/60000 (1%)]\tLoss: 0.400000\nTest set: Average loss: 0.9",
        "Epoch: [0][10/500]\tTime 0.2 (0.3)\tLoss 4.0000e-01 (9.0000e-01)",
        "[1,  2000] loss: 0.400",
        "2026-01-02 03:04:05,678 - INFO - trainLoss=0.4, testLoss=0.9",
        "Training loss (for one batch) at step 200: 0.4000",
        "Cost after iteration 100: 0.4",
        "Loss on the test set: 0.9\nLoss on the training set: 0.4",
        "recon_loss=0.3 kl_loss=0.1 total_loss=0.4",
        "best_loss=inf loss_scale=65536 loss=0.4",
        "Namespace(loss='l1', loss_weight=2.0)\nmse 0.4",
        "initial loss: 2.3\nfinal loss: 0.4",
        "Iteration 9, loss = 0.40000000",
        "The loss is 0.4.",
        "  epoch    train_loss    valid_loss\n-------  ------------  ------------\n  1  0.4  0.9",
        "step,loss,lr\n1,0.4,0.01",
        "starting\n12\n0.4",
        "val_loss=0.4",
        "Loss 3: 0.4",
        "Loss 1/10: 0.4",
        "loss step 3 = 0.4",
        "Loss for epoch 3 is 0.4 acc: 0.9",
        "loss value: 0.4",
        "the loss was 0.4",
        "loss - 0.4",
        "LOSS train 0.4 valid 0.9",
        "Epoch 3 loss: train=0.4 val=0.9",
        "loss: <tf.Tensor: shape=(), dtype=float32, numpy=0.4>",
        "Validation:\n  loss: 0.9\nTraining:\n  loss: 0.4",
        "Test Error: \n Accuracy: 44.0%, Avg loss: 0.9 \nloss: 0.4  [   64/60000]",
        "Saved epoch=3-loss=0.90.ckpt\nloss=0.4",
        "test.py:12 loss 0.4\nval loss 0.9",
        "| Epoch | Val Loss | Train Loss |\n|---|---|---|\n| 1 | 0.9 | 0.4 |",
        "Epoch  Training Loss  Validation Loss\n1  0.4  0.9",
        "epoch,train loss,val loss\n1,0.4,0.9",
        "loss=0.4\nt.py:9: RuntimeWarning: overflow in square\n  loss = 0.5 * np.mean(r**2)",
        'loss=0.4\n  File "t.py", line 9, in f\n    loss = 2 * g(x)\nOverflowError: 34',
    ],
)
def test_the_training_loss_is_read_with_no_setting(output):
    losses = read(output)
    assert (losses.count, losses.final) == (1, 0.4)


@pytest.mark.parametrize(
    "output",
    ["accuracy=0.9", "HTTP error: 404", "loss: information", "loss=2d", "42", "terrain 0.5"],
)
def test_other_numbers_are_no_loss(output):
    assert read(output).count == 0


@pytest.mark.parametrize(
    ("metric", "expected"),
    [("acc", 0.7), ("val_acc", 0.6), ("val_loss", 0.9), ("Top-1 (%)", 55.5), ("F1 score", 0.1)],
)
def test_a_metric_is_matched_as_a_whole_name(metric, expected):
    line = "val_acc=0.6 acc=0.7 acc5=0.8 loss=0.4 val_loss=0.9 top-1 (%): 55.5, f1 score 0.1"
    losses = read(line, metric)
    assert (losses.final, losses.score.count, losses.score.shown(losses.score.final)) == (
        0.4,
        1,
        expected,
    )


def test_a_summary_does_not_enter_the_steps_losses():
    losses = read("loss: 3\nloss: 2\nloss: 1\naverage loss: 2\n")
    assert (losses.count, losses.final) == (3, 1)


@pytest.mark.parametrize("name", ["pytorch", "keras", "keras_epochs", "lightning_tqdm", "trainer"])
def test_real_output_gives_the_losses_that_the_run_recorded(name):
    losses, recorded = read((CAPTURED / f"{name}.out").read_bytes()), RECORDED[name]
    assert abs(losses.count - len(recorded)) <= 3
    assert losses.final == pytest.approx(recorded[-1], rel=5e-3, abs=1e-4)
    assert losses.peak == pytest.approx(max(recorded), rel=5e-3)
    assert losses.mean == pytest.approx(sum(recorded) / len(recorded), rel=0.05)


def test_lightnings_rich_bar_gives_a_sample_of_the_losses():
    losses = read((CAPTURED / "lightning_rich.out").read_bytes())
    recorded = [round(loss, 3) for loss in RECORDED["lightning_rich"]]
    # The bar is drawn by the clock, and this quick run showed four of its losses.
    assert [loss for _, loss in losses.curve] == [recorded[step] for step in (7, 15, 20, 23)]


def test_the_zero_that_trainer_prints_for_nan_is_divergence():
    assert read((CAPTURED / "trainer_nan.out").read_bytes()).ending == "not_finite"


@pytest.mark.parametrize(("value", "ending"), [("nan", "not_finite"), ("1e9", "stopped")])
def test_keras_is_stopped_within_an_epoch(value, ending):
    assert read(f" 3/24 ━━ 0s 1ms/step - loss: {value}", ceiling=1e6).ending == ending


@given(st.sampled_from(sorted(RECORDED)), st.integers(1, 300))
def test_how_output_is_cut_into_chunks_changes_nothing(name, chunk):
    output = (CAPTURED / f"{name}.out").read_bytes()
    assert read(output, chunk=chunk) == read(output)


@given(st.binary() | st.text("loss=:.e-+1, nanif\n\r[(t/").map(str.encode))
def test_any_output_gives_a_finite_summary(output):
    assert math.isfinite(read(output).final or 0)


@pytest.mark.parametrize("filler", [b"x", b" ", b"1", b"loss", b"loss ", b"\x1b[", b"\xff"])
def test_a_line_without_end_takes_bounded_memory(filler):
    flood = filler * (2**22 // len(filler)) + b"\nloss=0.4"
    tracemalloc.start()
    losses = read(flood, chunk=2**14)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert losses.final == 0.4
    assert peak < 2**21


def test_a_given_training_series_replaces_the_printed_one():
    reader, given = LossReader(Task(0, 0.1, 0, 100, None)), Series()
    reader.feed(b"loss=9\n")
    reader.use_training(given)
    given.add(0.4)
    reader.feed(b"loss=8 val_loss=0.9\n")
    losses = reader.stream.losses()
    assert (losses.count, losses.final, losses.score.final) == (1, 0.4, 0.9)
    assert reader.reading == "loss, and val_loss"
