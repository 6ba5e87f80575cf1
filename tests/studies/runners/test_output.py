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


BOTH = json.loads((CAPTURED / "both_losses.json").read_text())


@pytest.mark.parametrize(
    ("name", "score"),
    [
        ("xgboost", "eval-rmse"),
        ("lightgbm", "valid_1's l2"),
        ("sklearn", None),
        ("tqdm_batch", "val loss"),
        ("keras_evaluate", "val_loss"),
    ],
)
def test_real_output_gives_both_series(name, score):
    losses, truth = read((CAPTURED / f"{name}.out").read_bytes()), BOTH[name]
    again = name == "lightgbm"  # It ends by printing its best round once more.
    assert (losses.score and losses.score.name) == score
    for found, recorded in [(losses, truth["training"]), (losses.score, truth["validation"])]:
        if recorded:
            assert found.count == len(recorded) + again
            assert [*found.head[:2], found.final] == pytest.approx(
                [*recorded[:2], recorded[-1]], rel=1e-3
            )


@pytest.mark.parametrize(
    ("name", "score", "count"),
    [
        ("keras", "val_loss", 4),
        ("keras_epochs", "val_loss", 4),
        ("lightning_tqdm", "val_loss", 3),
        ("trainer", "eval_loss", 2),
        ("pytorch", "test average loss", 3),
    ],
)
def test_each_validation_is_counted_once(name, score, count):
    found = read((CAPTURED / f"{name}.out").read_bytes()).score
    assert (found.name, found.count) == (score, count)


@pytest.mark.parametrize(
    ("output", "name"),
    [
        ("step 250: train loss 0.4000, val loss 0.9000", "val loss"),
        ("loss: 0.4 - val_mae: 0.1 - val_kl_loss: 0.2 - val_loss: 0.9", "val_loss"),
        ("loss 0.4 test loss 0.7 validation loss 0.9\ntest loss 0.6", "validation loss"),
        ("LOSS train 0.4 valid 0.9", "valid loss"),
        ("loss 0.4 (train), loss 0.9 (val)", "val loss"),
        ("tr_loss 0.4 te_loss 0.7 holdout_loss 0.9", "holdout_loss"),
        ("Epoch 3 loss: train=0.4 val=0.9", "val loss"),
        ("Loss/train: 0.4, Loss/val: 0.9", "loss/val"),
        ("loss 0.4\nValidation:\n  accuracy: 0.5\n  loss: 0.9", "validation loss"),
        ("Train: mse 0.4\nVal: nll 0.9 mse 0.8", "val nll"),
        ("  epoch    train_loss    valid_loss\n  1  0.4  0.9", "valid_loss"),
        ("epoch train loss val loss\n1 0.4 0.9", "val loss"),
        ("epoch split loss\n1 train 0.4\n1 val 0.9", "val loss"),
        ("| train/ |  |\n|   loss | 0.4 |\n| eval/ |  |\n|   loss | 0.9 |", "eval loss"),
        ("loss=0.4\n│     test_loss     │    0.9    │", "test_loss"),
        ("0:\tlearn: 0.4\ttest: 0.9\tbest: 0.8 (0)\ttotal: 50ms", "test objective"),
        (
            "[0]\ttrain-logloss:0.4\tvalidation_0-logloss:0.5\tvalidation_1-logloss:0.9",
            "validation_1-logloss",
        ),
        ("loss 0.4\nval batch 1 loss 0.7\nepoch 1 val loss 0.9", "val loss"),
        ("train loss per token: 0.4, val loss per token: 0.9", "val loss per token"),
        ("loss 0.4 val_loss 0.9\nval_loss improved from 1.1 to 0.8\nbest val_loss 0.7", "val_loss"),
    ],
)
def test_the_validation_loss_is_kept_apart_under_its_own_name(output, name):
    losses = read(output)
    assert (losses.count, losses.final) == (1, 0.4)
    assert (losses.score.name, losses.score.count, losses.score.final) == (name, 1, 0.9)


@pytest.mark.parametrize(
    ("metric", "output"),
    [
        ("acc", "train acc 0.4 | val acc 0.9"),
        ("val_acc", "train acc 0.4 | val acc 0.9"),
        ("valid_1", "[1]\ttraining's tweedie: 0.4\tvalid_1's tweedie: 0.9"),
        ("ep_rew_mean", "| rollout/ |  |\n|    ep_rew_mean | 0.9 |"),
        ("mAP50", "Class  Images  mAP50  mAP50-95\n  all     128    0.9       0.4"),
    ],
)
def test_a_named_metric_is_found_as_people_print_it(metric, output):
    losses = read(output, metric)
    assert (losses.count, losses.shown(losses.final)) == (1, 0.9)


def test_an_epochs_mean_does_not_enter_the_steps_losses_of_the_same_name():
    epoch = "epoch {0} step 1 loss 3.0\nepoch {0} step 2 loss 1.0\nepoch {0} loss 2.0\n"
    losses = read(epoch.format(1) + epoch.format(2))
    assert losses.head == (3, 1, 3, 1)


def test_the_batches_of_an_epoch_count_singly_even_if_they_are_not_numbered():
    assert read("epoch 1 loss 0.5\n" * 50 + "epoch 2 loss 0.4\n" * 50).count == 100


SUMMARY = (
    "{'train_runtime': '3.9', 'train_loss': '2.0'}\n*** train metrics ***\n  train_loss = 2.0\n"
)


def test_trainers_closing_mean_is_read_only_for_want_of_a_curve():
    assert read("{'loss': 0.4}\n" + SUMMARY).head == (0.4,)
    validated = read("{'eval_loss': 0.9}\n{'eval_loss': 0.8}\n" + SUMMARY)
    assert (validated.name, validated.head, validated.held_out) == ("eval_loss", (0.9, 0.8), True)
    assert read(SUMMARY).final == 2


@pytest.mark.parametrize("setting", ["FED_LOSS_NUM_CLASSES: 50", "aux_loss: 0.5", "loss: 1"])
def test_a_setting_is_no_loss(setting):
    losses = read(f"MODEL:\n  {setting}\niter 1 loss_cls: 0.5\niter 2 loss_cls: 0.4\n")
    assert losses.head == (0.5, 0.4)


def test_rows_go_to_their_own_table():
    bar = ": 100%|██████████| 5/5 [00:01<00:00,  2.78it/s]"
    epoch = [
        f"{'Epoch':>11}{'GPU_mem':>11}{'box_loss':>11}{'Size':>11}",
        f"{'{0}/2':>13}{'1.2G':>11}{'0.{0}':>13}{640:>11}{bar}",
        f"{'Class':>11}{'Images':>11}{'Instances':>11}{'R':>11}{bar}",
        f"{0:>11}{128:>11}{929:>11}{0.5:>11}",
    ]
    assert read("\n".join(line.format(n) for n in (4, 3) for line in epoch)).head == (0.4, 0.3)


def test_words_between_rows_do_not_end_a_table():
    assert read("epoch loss lr\n1 0.5 0.1\nsaving the model\n2 0.4 0.1").head == (0.5, 0.4)


@given(
    st.lists(st.tuples(st.floats(0, 1e12), st.floats(0, 1e12)), min_size=2, max_size=4),
    st.sampled_from("<>"),
)
def test_columns_that_run_together_are_parted(rows, side):
    rows = [(1.0, 2.0), *rows[1:]]
    lines = [f"{'step':{side}6}{'loss':{side}10}{'val_loss':{side}10}"]
    lines += [f"{n:{side}6}{a:{side}10.4f}{b:{side}10.4f}" for n, (a, b) in enumerate(rows)]
    losses = read("\n".join(lines))
    assert losses.head == tuple(float(f"{a:.4f}") for a, _ in rows)
    assert losses.score.head == tuple(float(f"{b:.4f}") for _, b in rows)


def test_a_first_row_that_runs_together_is_parted_by_its_header():
    assert (
        read(f"{'step':>6}{'loss':>10}{'acc':>8}\n{1:6}{123456.75:10.4f}{0.5:8.4f}").final
        == 123456.75
    )


@pytest.mark.parametrize(
    ("printed", "values"),
    [
        ("12,500 4,600 980", (12500, 4600, 980)),
        ("4,600 4,500", (4600, 4500)),
        ("4,600 1,234,567", (4600, 1234567)),
        ("4,600 1,250 0,980 1,100", (4.6, 1.25, 0.98, 1.1)),
    ],
)
def test_the_whole_log_says_what_a_comma_is(printed, values):
    lines = (f"03:04:05,678 loss={number}\n" for number in printed.split())
    assert read("".join(lines)).head == values


def trainer(*steps):
    return read("\n".join(str({"loss": loss, "grad_norm": norm}) for loss, norm in steps))


def test_trainers_mean_of_a_window_that_ends_in_nan_is_divergence():
    assert trainer((3.0, 1.0), (2.0, 1.0), (1.9, math.nan)).ending == "not_finite"


def test_steps_that_mixed_precision_skips_are_no_divergence():
    losses = trainer((3.0, math.nan), (2.9, math.nan), (2.8, math.nan), (2.0, 1.0))
    assert (losses.ending, losses.head) == ("complete", (3.0, 2.9, 2.8, 2.0))


def test_a_run_that_ends_in_skipped_steps_has_diverged():
    skipped = "iteration 2 | loss scale: 1.0 | grad norm: nan\n"
    assert read("iteration 1 | lm loss: 0.5\n" + 3 * skipped).ending == "not_finite"


@given(st.randoms(), st.sampled_from(["", "[rank {}] "]), st.sampled_from([1, 3, None]))
def test_the_order_in_which_ranks_print_changes_nothing(random, prefix, most):
    output = ""
    for step in range(4):
        lines = [f"{prefix.format(r)}step {step} loss {8 - step + r:.1f}" for r in range(3)]
        random.shuffle(lines)
        output += "".join(line + random.choice(["", "\n"]) for line in lines) + "\n"
    reader = LossReader(Task(0, 0.1, 0, 100, max_losses=most))
    if reader.feed(output.encode()):
        reader.close()
    first = 8 if prefix else 9  # Rank 0's loss, or else the mean.
    assert reader.stream.losses().head == pytest.approx([first - n for n in range(most or 4)])


def test_a_run_whose_last_rank_alone_prints_is_read():
    assert read("[rank 3] step 1 loss 0.5\n[rank 3] step 2 loss 0.4").head == (0.5, 0.4)


@pytest.mark.parametrize("in_place", [False, True])
def test_a_loss_that_has_converged_on_a_bar_still_counts_each_step(in_place):
    values, output = [3.0, 2.0, 1.0, 1.0, 1.0, 1.0], ""
    for step, value in enumerate(values):
        bar = f"\r 10%|█  | {step + 1}/9 [00:01<00:02,  1.20s/batch"
        stale = f", loss={values[step - 1]}" if step else ""
        output += in_place * f"{bar}{stale}]" + f"{bar}, loss={value}]"
    assert read(output).count == len(values)
