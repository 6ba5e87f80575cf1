"""The folder that holds halfstep's state, its configuration and its token."""

import os
import re
import secrets
import tempfile
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from halfstep.optimizers.errors import InputError
from halfstep.service.config import Config

_OURS = re.compile(
    r"config\.toml|token|reserve|datasets|jobs|cache|devices|(halfstep|optuna)\.db.*"
)


def _default_path() -> Path:
    if chosen := os.environ.get("HALFSTEP_HOME"):
        return Path(chosen)
    from platformdirs import user_data_path

    return user_data_path("halfstep", appauthor=False)


@dataclass(frozen=True)
class Home:
    """One folder of state."""

    path: Path

    @classmethod
    def at(cls, path: Path | None = None) -> "Home":
        """The home at `path`; by default `HALFSTEP_HOME`, or else the user's data folder."""
        return cls((path or _default_path()).expanduser().absolute())

    def create(self) -> None:
        """Make the folder, and keep it for its owner alone: training machines are shared."""
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            entries = list(self.path.iterdir())
        except OSError as error:
            raise InputError(f"cannot use {self.path}: {error.strerror}", "HALFSTEP_HOME") from None
        ours = [entry for entry in entries if _OURS.fullmatch(entry.name)]
        # A folder with other things in it, such as /tmp or a team's project, is not ours to close.
        for path in [*ours, self.path] if ours == entries else ours:
            # What another user owns, or a read-only mount holds, stays as it was given.
            with suppress(OSError):
                if (mode := path.stat().st_mode) & 0o077:
                    path.chmod(mode & ~0o077)

    @cached_property
    def config(self) -> Config:
        """The checked contents of `config.toml`, read once."""
        path = self.path / "config.toml"
        try:
            return Config.parse(tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {})
        except (OSError, ValueError) as error:
            raise InputError(str(error), str(path)) from None

    @property
    def shared_database(self) -> str | None:
        """The URL of the PostgreSQL database, if one is named."""
        named = self.config.database.get_secret_value() if self.config.database else None
        return os.environ.get("HALFSTEP_DATABASE_URL") or named

    def stored_token(self) -> str | None:
        """The token, if there is one yet."""
        path = self.path / "token"
        token = os.environ.get("HALFSTEP_TOKEN") or (path.read_text() if path.exists() else None)
        if token is not None and not re.fullmatch(r"[!-~]+", token.strip()):
            raise InputError(f"must be ASCII with no spaces, in HALFSTEP_TOKEN or {path}", "token")
        return token and token.strip()

    def token(self) -> str:
        """The token, which is made at its first use."""
        while not (token := self.stored_token()):
            self.create()
            # A link appears whole and never replaces, so two first starts agree.
            with tempfile.NamedTemporaryFile("w", dir=self.path) as draft:
                print(secrets.token_urlsafe(32), file=draft, flush=True)
                os.fsync(draft.fileno())
                try:
                    os.link(draft.name, self.path / "token")
                except FileExistsError:
                    continue
        return token
