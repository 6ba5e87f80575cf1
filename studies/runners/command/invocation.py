"""What a trial's program is told: its words with the placeholders filled in, and its variables."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from halfstep.studies.runners.command.placeholders import PLACEHOLDERS, filled
from halfstep.studies.settings.code import Command

SECRETS = ("HALFSTEP_TOKEN", "HALFSTEP_DATABASE_URL", "PGPASSWORD")


@dataclass(frozen=True)
class Invocation:
    """`command` as run in `cwd`, a copy of `root`, with `values` for the placeholders."""

    command: Command
    root: Path
    cwd: Path
    values: dict[str, str]

    @property
    def argv(self) -> list[str]:
        return [self._filled(word) for word in self.command.argv]

    def environment(self, threads: int | None) -> dict[str, str]:
        env = {name: value for name, value in os.environ.items() if name not in SECRETS}
        if "PYTHONPATH" in env:
            env["PYTHONPATH"] = self._filled(env["PYTHONPATH"])
        if threads:
            env.setdefault("OMP_NUM_THREADS", str(threads))
        if (self.cwd / ".venv").is_symlink():
            env.setdefault("UV_NO_SYNC", "1")  # Or `uv run` would install the copy into it.
        # Otherwise Python holds its output back, and Rich draws no progress bar into a pipe.
        env |= {"PWD": str(self.cwd), "PYTHONUNBUFFERED": "1", "TTY_COMPATIBLE": "1"}
        env |= {"TTY_INTERACTIVE": "1", "COLUMNS": "200"}
        env |= {name: self._filled(value) for name, value in self.command.env.items()}
        if self.values["device"]:
            env["CUDA_VISIBLE_DEVICES"] = self.values["device"]
        return env | {f"HALFSTEP_{name.upper()}": self.values[name] for name in PLACEHOLDERS}

    def _filled(self, word: str) -> str:
        """Fill in the placeholders, and point a path inside the working folder at its copy."""
        names = {str(self.root), self.command.cwd or str(self.root)}
        inside = rf"""(?<![^=:,\s"'])(?:{"|".join(map(re.escape, names))})(?![^/\\:,\s"'])"""
        word = re.sub(inside, lambda _: str(self.cwd), word)
        return filled(word, self.values)
