import pytest
from samples import QUICK, on_table, write_table

from halfstep.service.titles import file_stem, subject_of


@pytest.mark.parametrize(
    ("command", "subject"),
    [
        ("/opt/env/bin/python -u src/train.py --config base.py", "train.py"),
        ("python -m pkg.train --lr {step_size}", "pkg.train"),
        ("python -m torch.distributed.run --nproc 2 main.py", "main.py"),
        ("accelerate launch --config=a.py run.sh", "run.sh"),
        ("./build/trainer --lr {step_size}", "trainer"),
    ],
)
def test_a_command_goes_by_its_script(command, subject):
    for argv in (command.split(), ["sh", "-c", command]):
        expected = "sh" if argv[0] == "sh" and subject == "trainer" else subject
        assert subject_of({"problem": {"name": "command", "argv": argv}}) == expected


def test_a_file_name_holds_only_plain_letters():
    assert file_stem('Überprüfung "2"/\r\n..') == "Uberprufung-2"
    assert file_stem("检查") == "halfstep"


def test_a_job_is_found_by_what_the_list_shows_and_by_its_new_name(service, tmp_path):
    write_table(tmp_path / "t.csv")
    service.datasets.put("wine", tmp_path / "t.csv")
    script = {"name": "command", "argv": ["python", "train.py", "--token=hunter2-secret"]}
    specs = {
        "überprüfung": {**QUICK, "name": "Überprüfung"},
        "least_squares on wine": on_table("wine"),
        "X1^2 +": {"problem": {"name": "formula", "expression": "x1^2 + 1"}},
    }
    made = {text: service.jobs.submit(spec).id for text, spec in specs.items()}
    with service.db.write() as connection:
        made["train.py"] = service.jobs.add(connection, {"problem": script}, None).id
        named = {"problem": {"name": "command", "command": "resnet"}}
        made["resnet"] = service.jobs.add(connection, named, None).id

    def found(text):
        return [job.id for job in service.jobs.list(text=text).jobs]

    assert {text: found(text) for text in made} == {text: [one] for text, one in made.items()}
    assert found("hunter2") == found("%") == []
    assert service.jobs.rename(made["überprüfung"], "Straße").title == "Straße"
    assert (found("STRASSE"), found("überprüfung")) == ([made["überprüfung"]], [])
    assert service.jobs.rename(made["überprüfung"], "").title == "quadratic"
