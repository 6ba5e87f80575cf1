import json
import os
import shutil
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from halfstep.studies.runners.command.output import LossReader
from halfstep.studies.runners.command.reading import files
from halfstep.studies.search.tasks import Task
from halfstep.studies.settings.code import Metric

CAPTURED = Path(__file__).parent / "captured"
BOTH = json.loads((CAPTURED / "both_losses.json").read_text())
RUNS = {
    "lightning_csv": "lightning",
    "lightning_events": "lightning",
    "tensors": "lightning",
    "keras_csv": "keras_evaluate",
}
OLD = "epoch,loss\n1,9.0\n2,8.0\n"


@pytest.fixture(autouse=True, scope="module")
def eager():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "POLL_SECONDS", 0)
        patch.setattr(files, "IDLE", 0)
        yield


def watching(folder, metric=None, **task):
    reader = LossReader(Task(0, 0.1, 0, 100, **task), Metric(metric))
    reader.watch(folder)
    return reader


def ended(reader):
    reader.close()
    return reader.stream.losses()


def append(path, data):
    with path.open("ab") as file:
        file.write(data.encode() if isinstance(data, str) else data)


@given(st.sampled_from(sorted(RUNS)), st.integers(30, 3000))
def test_real_logs_give_the_recorded_losses_however_they_grow(name, chunk):
    with tempfile.TemporaryDirectory() as folder:
        reader = watching(Path(folder))
        for real in filter(Path.is_file, (CAPTURED / name).rglob("*")):
            path, data = Path(folder, real.relative_to(CAPTURED)), real.read_bytes()
            path.parent.mkdir(parents=True)
            for start in range(0, len(data), chunk):
                append(path, data[start : start + chunk])
                reader.feed(b"")
        losses, truth = ended(reader), BOTH[RUNS[name]]
    for found, recorded in [(losses, truth["training"]), (losses.score, truth["validation"])]:
        assert found.count == len(recorded)
        assert [*found.head, found.final] == pytest.approx([*recorded[:4], recorded[-1]], rel=1e-5)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "\ufeffEpoch;Train Loss;Val Loss\r\n1;0,5;\r\n2;0,4;0,9"),
        ("a.csv", "# run 7\n\nstep,loss,val_loss,\n1,0.5,,\n\n2,0.4,0.9,\n"),
        ("a.tsv", "  epoch\t  train/box_loss\t  val/box_loss\n1\t0.5\t\n2\t0.4\t0.9\n"),
        ("a.csv", "epoch,phase,loss\n1,train,0.5\n2,train,0.4\n2,val,0.9\n"),
        ("a.csv", "step,tag,value\n1,Loss/train,0.5\n2,Loss/train,0.4\n2,Loss/val,0.9\n"),
        ("a.csv", 'step,loss\n1,"tensor(0.5, grad_fn=<X>)"\nstep,loss,val_loss\n2,0.4,0.9\n'),
        ("a.csv", "step,rank,loss,val_loss\n1,1,7,\n1,0,0.5,\n2,0,0.4,0.9\n2,1,7,7\n"),
        ("losses.csv", ",loss,val_loss\n0,0.5,\n1,0.4,0.9\n"),
        ("log.txt", '{"train_loss": 0.5}\n{"train_loss": 0.4, "val_loss": 0.9}\n'),
        (
            "a.jsonl",
            '{"lr": 1}\n{"train": {"loss": 0.5}}\n{"train": {"loss": 0.4}, "val": {"loss": 0.9}}',
        ),
        ("metrics.json", '{"loss": 0.5}\noops\n{"loss": "0.4"}\n{"mode": "val", "loss": 0.9}\n'),
    ],
)
def test_logs_are_read_as_scripts_write_them(tmp_path, name, text):
    reader = watching(tmp_path)
    append(tmp_path / name, text)
    losses = ended(reader)
    assert (losses.head, losses.score.head) == ((0.5, 0.4), (0.9,))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("train.csv", "id,age,loss,cost\n1,30,2213.18,5.5\n2,40,1283.6,6.5\n"),
        ("predictions.csv", "id,error,loss\n1,0.1,0.01\n"),
        ("config.json", '{"epochs": 3, "kl_loss": 0.1}'),
        ("trainer_state.json", json.dumps({"log": [{"step": 1, "loss": 0.5}]}, indent=1)),
        ("train.log", "[03:04:05,678][INFO] - began, loss\n[03:04:06,678][INFO] - 0.5\n"),
        ("events.out.tfevents.1", bytes(range(256))),
        ("metrics.csv", bytes(range(256))),
        ("metrics.jsonl", "[" * 10**5),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_other_files_that_the_trial_writes_give_no_loss(tmp_path, name, data):
    reader = watching(tmp_path)
    append(tmp_path / name, data)
    assert ended(reader).count == 0
    assert "TensorBoard, CSV or JSON Lines" in reader.missing


@given(st.sampled_from(["a.csv", "a.jsonl", "a.log", "tfevents"]), st.data())
def test_any_file_is_read_without_an_error(name, data):
    pieces = ["step", "loss", "value", "tag", "1", "nan", "null", *'{}[]":,;.\n\r\t\0 ']
    text = st.lists(st.sampled_from(pieces), max_size=40).map("".join)
    with tempfile.TemporaryDirectory() as folder:
        reader = watching(Path(folder))
        append(Path(folder, name), data.draw(st.binary() | text))
        assert ended(reader).ending in ("complete", "not_finite")


@pytest.mark.parametrize("handle", [lambda old, new: None, os.rename, shutil.copy2])
def test_logs_from_before_the_trial_are_never_read(tmp_path, handle):
    shutil.copytree(CAPTURED / "tensors", tmp_path / "runs")
    append(tmp_path / "metrics.csv", OLD)
    reader = watching(tmp_path)
    handle(tmp_path / "metrics.csv", tmp_path / "metrics.old.csv")
    assert ended(reader).count == 0


def test_of_an_old_log_only_what_the_trial_appends_is_read(tmp_path):
    append(path := tmp_path / "metrics.csv", OLD)
    reader = watching(tmp_path)
    os.utime(path, (1, 1))
    reader.feed(b"")
    append(path, "1,0.5\n2,0.4\n")
    assert ended(reader).head == (0.5, 0.4)


@pytest.mark.parametrize("values", [(0.5,), (0.5, 0.4, 0.3), (9.0, 8.0)])
def test_an_old_log_that_the_trial_replaces_is_read_whole(tmp_path, values):
    append(path := tmp_path / "metrics.csv", OLD)
    os.utime(path, (1, 1))
    reader = watching(tmp_path)
    path.write_text("epoch,loss\n" + "".join(f"{n},{v}\n" for n, v in enumerate(values, 1)))
    assert ended(reader).head == values


@pytest.mark.parametrize("kept", [1, 9])
def test_a_file_that_is_written_anew_each_epoch_gives_each_loss_once(tmp_path, kept):
    reader, rows, path = watching(tmp_path), [], tmp_path / "history.csv"
    for epoch, loss in enumerate([0.5, 0.25, 0.125]):
        rows.append({"epoch": epoch, "loss": loss, f"extra{epoch}": 1})
        path.write_text("")
        reader.feed(b"")
        pd.DataFrame(rows[-kept:]).to_csv(path)
        reader.feed(b"")
    assert ended(reader).head == (0.5, 0.25, 0.125)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_the_blank_that_pandas_writes_for_nan_is_divergence(tmp_path, name):
    reader, path = watching(tmp_path), tmp_path / name
    table = pd.DataFrame({"step": [1, 2, 3], "loss": [0.5, None, None]})
    table.to_csv(path) if name == "a.csv" else table.to_json(path, orient="records", lines=True)
    assert ended(reader).ending == "not_finite"


def test_a_file_stops_a_run_while_it_grows(tmp_path):
    reader = watching(tmp_path, ceiling=100)
    append(tmp_path / "a.csv", "step,loss\n1,0.5\n2,1000")
    assert reader.feed(b"")
    append(tmp_path / "a.csv", "e3\n3,0.1\n")
    assert not reader.feed(b"")
    assert reader.stream.losses().head == (0.5, 1e6)


@pytest.mark.parametrize(
    ("printed", "reading"),
    [
        (b"", "loss in a.csv, and val_loss in a.csv"),
        (b"loss=3.0\nloss=2.0\n", "loss, and val_loss in a.csv"),
        (b"val loss 3.0\nval loss 2.0\n", "loss in a.csv, and val loss"),
        (b"{'train_runtime': 1, 'train_loss': 3.0}\n", "loss in a.csv, and val_loss in a.csv"),
    ],
)
@pytest.mark.parametrize("file_first", [False, True])
def test_files_supply_what_the_output_lacks(tmp_path, printed, reading, file_first):
    reader = watching(tmp_path)
    reader.feed(b"" if file_first else printed)
    append(tmp_path / "a.csv", "step,loss,val_loss\n1,0.5,0.9\n2,0.4,0.8\n3,0.3,0.7\n")
    reader.feed(b"")
    reader.feed(printed if file_first else b"")
    reader.close()
    assert reader.reading == reading


def test_a_named_metric_is_read_from_a_file(tmp_path):
    reader = watching(tmp_path, "acc")
    append(tmp_path / "a.csv", "step,loss,train/acc,val/acc\n1,0.5,0.9,0.8\n")
    assert ended(reader).score.final == 0.8


@pytest.mark.parametrize(
    ("output", "first"),
    [
        ("aux_loss: 7.0\nloss 0.5\nloss 0.4\n", 0.5),
        ("loss 4,600\nloss 0,980\n", 4.6),
        ("[rank 1] loss 7.0\n" * 9 + "[rank 0] loss 0.5\n" * 9, 0.5),
    ],
)
def test_a_run_that_is_cut_short_reads_what_the_full_run_read(tmp_path, output, first):
    def run(**task):
        reader = watching(tmp_path, **task)
        (tmp_path / f"{len(task)}.csv").write_text("step,loss\n1,9.0\n2,8.0\n")
        return (
            ended(reader)
            if reader.feed(b"") and reader.feed(output.encode())
            else reader.stream.losses()
        )

    assert run(max_losses=1, sources=(run().source, "")).head == (first,)
