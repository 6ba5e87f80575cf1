"""From a spec's command to its runner, refusing what can be refused before any trial."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import Any, Self

from halfstep.optimizers.cores import usable_cores
from halfstep.optimizers.errors import InputError
from halfstep.studies.results import StudyResult
from halfstep.studies.runners import landlock
from halfstep.studies.runners.code import Outputs, PortableRunner, RunOutput
from halfstep.studies.runners.command.delivery import Delivery
from halfstep.studies.runners.command.line import to_run
from halfstep.studies.runners.command.permission import permitted
from halfstep.studies.runners.command.placeholders import check_passable, check_placeholders
from halfstep.studies.runners.command.response import Response
from halfstep.studies.runners.command.script import Script, ScriptOutput, cleared_trial_dir
from halfstep.studies.runners.command.workspace import Workspace, source_files, survey
from halfstep.studies.runners.devices import DevicePool, visible_devices
from halfstep.studies.runners.interface import Monitor, Work
from halfstep.studies.runners.log import trial_name
from halfstep.studies.runners.site import Site
from halfstep.studies.search.tasks import Setting, Task, Traits
from halfstep.studies.settings.code import Command
from halfstep.studies.spec import Spec
from halfstep.studies.storage.masking import secrets_of, without


class CommandRunner(PortableRunner):
    """Runs `search.width` trials of a command at once."""

    def __init__(self, spec: Spec, site: Site) -> None:
        command, usual = permitted(spec, site)
        command, names = _located(command), [*spec.varied, *usual]
        width = self._width = spec.search.width or 1
        check_placeholders(command, names)
        for name, allowed in (spec.hyperparameters.space if spec.hyperparameters else {}).items():
            check_passable(command, name, allowed.extremes)
        if not site.cluster:
            _check_program(command)
        workspace = _workspace(command, names, site)
        delivery = Delivery.of(command, workspace, spec.varied, usual)
        if delivery.may_scale and spec.search.current and width > 1:
            rule = "the script's first run shows its rate, so with --parallel, drop --current"
            raise InputError(rule, "search.current")
        self._script = Script(
            command,
            workspace,
            delivery,
            _home(site) / "scratch",
            site.folder,
            _pool(command, site, width),
            threads=max(usable_cores() // width, 1) if width > 1 else None,
            is_cut_short=spec.fixes_steps and not command.uses("steps"),
            size=site.size,
        )
        self._current = delivery.edit.current if delivery.edit else None
        # The script's own rate, for one, may follow from the setting.
        self._responses: dict[str, Response] = defaultdict(
            lambda: Response(self._script, spec.search)
        )
        self._watches_folder = not site.cluster  # A cluster gets the files once.
        super().__init__(self._script, spec, site)

    @property
    def traits(self) -> Traits:
        return replace(
            super().traits,
            may_drop_step_size=True,
            current=self._current,
            sees_current=self._script.delivery.may_scale,
        )

    @property
    def source(self) -> str:
        command, digest = self._script.command, hashlib.sha256()
        # A new token makes no other training.
        given = command.model_dump(include={"argv", "env"})
        digest.update(json.dumps(without(secrets_of(given), given)).encode())
        delivery = self._script.delivery
        edited = [str(edit.file) for edit in (delivery.edit, *delivery.keys.values()) if edit]
        for path in source_files(self._script.workspace, command.words + edited):
            digest.update(path.read_bytes())
        return digest.hexdigest()

    @property
    def setting_in_use(self) -> Setting:
        delivery = self._script.delivery
        seen = {name: key.value for name, key in delivery.keys.items()} | delivery.usual
        return {name: seen[name] for name in self.spec.varied if name in seen}

    def variant(self, spec: Spec, site: Site) -> Self:
        return type(self)(spec, site)

    def outputs(self, tasks: Sequence[Task], monitor: Monitor) -> Outputs:
        closed, pool = Event(), ThreadPoolExecutor(self._width)
        watched = replace(monitor, cancelled=lambda: closed.is_set() or monitor.cancelled())
        try:
            futures = {pool.submit(self._script, task, watched): task for task in tasks}
            for future in as_completed(futures):
                self.receive(futures[future], future.result())
                yield futures[future], future.result()
        finally:
            closed.set()
            pool.shutdown(cancel_futures=True)

    @cached_property
    def portable(self) -> Work:
        from halfstep.studies.runners.command.remote import RemoteScript

        return RemoteScript.of(self._script)

    def receive(self, task: Task, output: RunOutput) -> None:
        if not isinstance(output, ScriptOutput):
            return
        if output.files and self.site.folder:
            cleared_trial_dir(self.site.folder, trial_name(task.number, self.site.size))
            output.files.write(self.site.folder)
        self.last_output = output.output
        self._response(task.setting).check(task, output)
        if self._watches_folder and (changed := _changes(self._script.workspace)):
            self._watches_folder = False
            self.site.note(changed)
        if output.reading and not self.site.reading:
            self.site.reading.append(output.reading)

    def details(self, result: StudyResult) -> dict[str, Any]:
        if not result.recommended:
            return {}
        ran = (trial.setting for trial in result.history)
        setting = result.details.get("setting") or next(ran, {})
        details = self._response(setting).details(result.recommended)
        if self.spec.varied:
            details |= to_run(
                self._script, self.spec, result.recommended, setting, scaled=bool(details)
            )
        return details

    def _response(self, setting: Setting) -> Response:
        return self._responses[json.dumps(setting, sort_keys=True)]


def _changes(workspace: Workspace) -> str | None:
    """Where trials cannot write there, only an edit of the code or its settings matters."""
    protected = landlock.available()
    if not (changed := workspace.changed(sources_only=protected)):
        return None
    lead = f"{', '.join(map(str, changed[:3]))} changed in the working folder during the study"
    if protected:
        return f"{lead}, and later trials used the change. If it affects training, tune again."
    return (
        f"{lead}. If the script writes there by an absolute path, its trials may have started "
        "from each other's checkpoints: have it write to {trial_dir}."
    )


def _located(command: Command) -> Command:
    cwd = Path(command.cwd or "").expanduser().absolute()
    if not cwd.is_dir():
        raise InputError(f"there is no folder {cwd}", "problem.cwd")
    return command.model_copy(update={"cwd": str(cwd)})


def _check_program(command: Command) -> None:
    program, cwd = command.argv[0], Path(command.cwd or "")
    path = command.env.get("PATH", os.environ.get("PATH", os.defpath))
    folders = os.pathsep.join(str(cwd / folder) for folder in path.split(os.pathsep))
    if shutil.which(cwd / program if os.sep in program else program, path=folders):
        return
    hint = ""
    if os.path.isfile(cwd / program):  # noqa: PTH113
        hint = f"; name its interpreter too, as in: python {program}"
    elif re.fullmatch(r"\w+=\S*", program):
        hint = f"; no shell reads the command, so set a variable with: env {program}"
    elif " " in program:
        hint = "; no shell reads the command, so give each word apart, or use sh -c"
    raise InputError(f"cannot find a program {program!r} to run{hint}", "problem.argv")


def _workspace(command: Command, names: Sequence[str], site: Site) -> Workspace:
    root = Path(command.cwd or "").resolve()
    if command.in_place:
        return Workspace(root)
    allowed = command.writable(root)
    if not site.cluster and (missing := [path for path in allowed if not path.exists()]):
        raise InputError(f"there is no folder {missing[0]}", "problem.allow_write")
    shared = [*command.link, *(str(path) for path in allowed if path.exists())]
    words = [*command.words, *command.link, command.edit or "", *names]
    return survey(root, words, shared, filter(None, [_home(site), site.folder]))


def _home(site: Site) -> Path:
    return site.home or Path(tempfile.gettempdir(), f"halfstep-{Path.home().name}")


def _pool(command: Command, site: Site, width: int) -> DevicePool | None:
    """A lone trial sees every GPU, as it does by hand, unless some were listed for the pool."""
    if site.cluster:
        return None
    listed = command.devices or [str(name) for name in (site.config or {}).get("devices", ())]
    devices = listed or (visible_devices() if width > 1 else [])
    if not devices:
        if command.uses("device"):
            raise InputError("the command uses {device}; list some", "problem.devices")
        return None
    if len(devices) < width:
        site.notes.append(
            f"At most {len(devices)} trials ran at once, one to a device. "
            "To share a device, list it twice, as in --devices 0,0."
        )
    return DevicePool(devices, _home(site) / "devices")
