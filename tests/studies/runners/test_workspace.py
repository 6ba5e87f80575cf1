import os
from dataclasses import replace
from pathlib import Path

import pytest
from scripts import EDGE, PYTHON

from halfstep.optimizers.errors import InputError
from halfstep.studies.kinds.jobs import check, runner_of
from halfstep.studies.runners import landlock
from halfstep.studies.runners.command import workspace
from halfstep.studies.runners.command.scratch import scratch
from halfstep.studies.runners.process import guarded
from halfstep.studies.search.tasks import Task

RESUMES = """
    x = float(open({path}).read()) if os.path.exists({path}) else 1.0
    for _ in range(100):
        print("loss", 5 * x * x)
        x -= lr * 10 * x
        open({path}, "w").write(repr(x))
"""


needs_landlock = pytest.mark.skipif(not landlock.available(), reason="this system has no Landlock")


@pytest.fixture
def no_landlock(monkeypatch):
    monkeypatch.setattr(landlock, "available", lambda: False)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("own", [None, "3.0"])
def test_a_script_that_resumes_gets_the_right_edge_and_harms_nothing(project, own):
    body = RESUMES.format(path="'model.pt'")
    project.spec(body)
    if own:
        (project.path / "model.pt").write_text(own)
    before = contents(project.path)
    result = project.tune(body)
    assert result.largest_stable <= EDGE <= result.gamma_div <= 2 * EDGE
    assert result.loss.start == pytest.approx(45 if own else 5)
    assert contents(project.path) == before
    assert not list((project.context.home / "scratch").iterdir())


@pytest.mark.parametrize(
    "path",
    [
        "'../checkpoints/model.pt'",
        "'linked_folder/model.pt'",
        "'linked_file'",
        "'link_inside'",
        "os.path.dirname(os.path.abspath(__file__)) + '/model.pt'",
        "sys.argv[2].removeprefix('--out=')",
        "os.environ['PWD'] + '/model.pt'",
    ],
)
def test_other_ways_to_reach_a_checkpoint_are_safe(project, path):
    outside = project.path.parent / "checkpoints"
    outside.mkdir()
    for folder in (outside, project.path):
        (folder / "model.pt").write_text("3.0")
    (project.path / "linked_folder").symlink_to(outside)
    (project.path / "linked_file").symlink_to(outside / "model.pt")
    (project.path / "link_inside").symlink_to(project.path / "model.pt")
    argv = [*PYTHON, f"{project.path}/train.py", "{step_size}", f"--out={project.path}/model.pt"]
    assert project.trial(RESUMES.format(path=path), argv=argv).peak == 45
    assert (outside / "model.pt").read_text() == (project.path / "model.pt").read_text() == "3.0"


@needs_landlock
@pytest.mark.parametrize(
    "write",
    [
        "open(os.path.join('..', 'ckpt', 'model.pt'), 'w')",
        "(Path(__file__).resolve().parent.parent / 'ckpt' / 'model.pt').write_text('')",
        "open(os.path.expanduser('~/ckpt/model.pt'), 'a')",
        "open('new', 'w').close(); os.replace('new', ORIGINAL)",
        "os.remove(ORIGINAL)",
        "os.system(f'echo 1 > {ORIGINAL}')",
        "os.system(f'LC_ALL=C cp train.py {ORIGINAL}')",
        "open('linked/model.pt', 'w')",
    ],
)
def test_a_write_outside_the_copy_is_refused_and_ends_the_study(project, monkeypatch, write):
    folder = project.path.parent / "ckpt"
    folder.mkdir()
    (folder / "model.pt").write_text("mine")
    (project.path / "linked").symlink_to(folder)
    monkeypatch.setenv("HOME", str(folder.parent))
    body = f"from pathlib import Path; ORIGINAL = {str(folder / 'model.pt')!r}; {write}"
    body += "\nreport(descend())"
    with pytest.raises(InputError, match=f"write to {folder}/model.pt.* --allow-write {folder}\\b"):
        project.tune(body, link=["linked"])
    assert contents(folder) == {folder / "model.pt": b"mine"}
    assert len(list((project.job / "logs").iterdir())) == 1

    assert project.trial(body, link=["linked"], allow_write=["../ckpt"]).ending == "complete"


@needs_landlock
def test_a_trial_can_write_to_temporary_folders_devices_and_caches(project, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "models"))
    body = """
        import multiprocessing, tempfile
        multiprocessing.Lock(), multiprocessing.Manager().shutdown()
        open(os.devnull, "w")
        names = ["HF_HOME", "TRITON_CACHE_DIR", "HALFSTEP_TRIAL_DIR"]
        for folder in [None, os.path.expanduser("~/.cache"), *map(os.environ.get, names)]:
            with tempfile.TemporaryDirectory(dir=folder) as made:
                open(made + "/a", "w").close()
                os.rename(made + "/a", made + "~")
                os.remove(made + "~")
        print("cannot read 'train.py': Permission denied")
        report([1])
    """
    assert project.trial(body).ending == "complete"
    (tmp_path / "still_ours").touch()


def test_without_landlock_no_neighbour_is_linked_unasked(project, no_landlock):
    (project.path.parent / "data.txt").write_text("7")
    body = "report([open(os.path.join(os.pardir, 'data.txt')).read()])"
    assert project.trial(body).ending == "failed"
    assert "cannot limit where a trial writes" in project.context.notes[0]
    assert project.trial(body, link=["../data.txt"]).final == 7


def test_without_the_right_to_make_links_only_linked_data_is_refused(project, monkeypatch):
    for name in (".git/HEAD", "data/a"):
        (project.path / name).parent.mkdir()
        (project.path / name).write_text("4")
    (project.path / "alias").symlink_to("data")

    def refuse(*_, **__):
        raise OSError(22, "A required privilege is not held by the client")

    monkeypatch.setattr(Path, "symlink_to", refuse)
    assert project.trial("report([open('alias/a').read()])").final == 4
    with pytest.raises(InputError, match="Developer Mode"):
        project.trial(link=["data"])


def test_a_scratch_folder_that_nobody_holds_is_removed_by_the_next_trial(project):
    within = project.context.home / "scratch"
    with guarded() as guard, scratch(within, guard) as held:
        left = held.with_name(f"{held.name}0")
        left.mkdir()
        left.with_name(f"{left.name}.lock").touch()
        project.trial()
        assert (held.exists(), left.exists()) == (True, False)


def test_without_landlock_a_write_by_an_absolute_path_is_pointed_out(project, no_landlock):
    (project.path / "model.pt").write_text("3.0")
    project.trial(RESUMES.format(path=repr(str(project.path / "model.pt"))))
    assert any("model.pt changed" in note for note in project.context.notes)


def test_an_edit_during_the_study_is_pointed_out_once(project):
    (project.path / "a.yaml").touch()
    runner = runner_of(project.spec(), project.context)
    for number, name in enumerate(["a.yaml", "train.py"]):
        with (project.path / name).open("a") as file:
            file.write("# edited\n")
        list(runner.run([Task(number, 0.05, 0, 1000)]))
    [note] = [note for note in project.context.notes if "changed in the working folder" in note]
    assert note.startswith("a.yaml changed")


@pytest.mark.parametrize("way", ["absolute path", "in place"])
def test_a_checkpoint_that_no_copy_can_protect_does_not_pass_unnoticed(project, way):
    path = "model.pt" if way == "in place" else str(project.outside / "model.pt")
    # A trial that is stopped may be killed as it saves, so this script saves atomically.
    save = f"open({path!r} + '~', 'w').write(repr(x)); os.replace({path!r} + '~', {path!r})"
    body = RESUMES.replace('    open({path}, "w").write(repr(x))', save).format(path=repr(path))
    with pytest.raises(InputError, match="started where an earlier one ended"):
        project.tune(body, in_place=way == "in place")


@needs_landlock
def test_a_neighbour_that_no_source_names_is_still_found(project):
    (project.path.parent / "data.txt").write_text("7")
    assert project.trial("report([open(os.path.join(os.pardir, 'data.txt')).read()])").final == 7


def test_a_trial_that_runs_again_finds_its_output_folder_empty(project):
    body = RESUMES.format(path="sys.argv[2] + '/model.pt'")
    runs = [project.trial(body, more=["{trial_dir}"], task=Task(4, 0.01, 0, 1000)) for _ in "ab"]
    assert runs[0] == runs[1]


def test_environments_are_linked_and_the_home_is_left_out(project):
    for name in (".git/HEAD", "env/pyvenv.cfg", "state/halfstep.db", "source/model.py"):
        (project.path / name).parent.mkdir()
        (project.path / name).touch()
    os.mkfifo(project.path / "pipe")
    (project.path / "broken").symlink_to("nowhere")
    (project.path / "source" / "loop").symlink_to(project.path.parent)
    home = project.path / "state"
    project.job = home / "jobs" / "1"
    project.context = replace(project.context, home=home, folder=project.job)
    project.trial("print(sorted((e.name, e.is_symlink()) for e in os.scandir()), '\\nloss=1')")
    listed = [(".git", True), ("env", True), ("source", False), ("train.py", False)]
    assert project.log().startswith(str(listed))


@pytest.mark.parametrize(("limit", "value"), [("MOST_BYTES", 5000), ("MOST_FILES", 5)])
def test_a_large_folder_is_refused_with_two_ways_on(project, monkeypatch, limit, value):
    monkeypatch.setattr(workspace, limit, value)
    (project.path / "data").mkdir()
    for name in "abcdefgh":
        (project.path / "data" / name).write_text("4" + " " * 1000)
    with pytest.raises(InputError, match=r"--link data; .*--in-place"):
        check(project.spec(), project.context)
    body = "report([open('data/a').read()]); open('made', 'w').close()"
    assert project.trial(body, link=["data/"]).final == 4
    assert not (project.path / "made").exists()
    assert project.trial(body, in_place=True).final == 4
    assert (project.path / "made").exists()
