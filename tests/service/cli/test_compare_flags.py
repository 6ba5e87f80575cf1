import json

import pytest
from click.testing import CliRunner

from halfstep.service.cli import main


@pytest.fixture
def compare(tmp_path):
    command = ["compare", "quadratic", "--steps", "10", "--json"]
    return lambda *flags: CliRunner(env={"HALFSTEP_HOME": str(tmp_path)}).invoke(
        main, [*command, *flags]
    )


def test_a_setting_goes_to_each_optimizer_that_has_it(compare):
    flags = ["--decay", "cosine", "--clip-norm", "2", "--weight-decay", "0.5"]
    ranking = json.loads(compare("--optimizers", "gd,adamw,bfgs", *flags).stdout)["ranking"]
    keys = "decay", "clip_norm", "weight_decay"
    assert {entry["label"]: [*map(entry["optimizer"].get, keys)] for entry in ranking} == {
        "gd": ["cosine", 2, None],
        "adamw": ["cosine", 2, 0.5],
        "bfgs": [None, None, None],
    }


def test_a_setting_that_none_has_is_refused(compare):
    ran = compare("--optimizers", "gd", "--weight-decay", "0.5")
    assert ran.exit_code != 0
    assert "--weight-decay: list an optimizer" in ran.output
