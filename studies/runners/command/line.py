"""How to train with an answer: the line to run, and the keys to set."""

import shlex
from typing import Any

from halfstep.studies.runners.command.placeholders import VARIABLE, filled
from halfstep.studies.runners.command.script import Script
from halfstep.studies.search.tasks import Setting
from halfstep.studies.settings.code import Command
from halfstep.studies.settings.notation import text_of
from halfstep.studies.spec import Spec
from halfstep.studies.storage.masking import masked


def to_run(
    script: Script, spec: Spec, step_size: float, setting: Setting, *, scaled: bool
) -> dict[str, Any]:
    """`line` and `edits`. The line does not set a rate that was `scaled`."""
    command, delivery, rate = script.command, script.delivery, float(f"{step_size:.4g}")
    edits = [
        {"file": str(edit.file), "key": edit.key, "value": value}
        for edit, value in delivery.edits(rate, setting)
    ]
    if isinstance(spec.problem, Command) and spec.problem.command:
        return {"edits": edits}  # A server's commands are its operator's to show.
    values = {"step_size": text_of(rate), "seed": str(spec.seed), "steps": str(spec.steps)}
    values |= {"trial_dir": "OUTPUT_DIR", "device": "0"} | delivery.texts(setting)
    shown = masked({"problem": command.model_dump(include={"argv", "env"})})["problem"]
    env = {name: filled(word, values) for name, word in shown["env"].items()}
    if not (scaled or delivery.edit or command.uses("step_size")):
        env[VARIABLE] = values["step_size"]
    assignments = [f"{name}={value}" for name, value in env.items()]
    words = [*["env"] * bool(env), *assignments, *(filled(w, values) for w in shown["argv"])]
    return {"line": shlex.join(words), "edits": edits}
