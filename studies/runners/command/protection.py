"""Where a trial may write, and how to tell from its output that it was refused."""

import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from halfstep.optimizers.errors import InputError
from halfstep.studies.runners.log import COLOUR

# CUDA names its threads through /proc.
DEVICES = ("/dev", "/proc")
TEMPORARY = ("/tmp", "/var/tmp")
# Each cache's variable, with its place when that is unset, unless it lies in ~/.cache.
CACHES = {
    "CUDA_CACHE_PATH": "~/.nv",
    "CUPY_CACHE_DIR": "~/.cupy",
    "KERAS_HOME": "~/.keras",
    "MPLCONFIGDIR": "~/.config/matplotlib",
    "NLTK_DATA": "~/nltk_data",
    "SCIKIT_LEARN_DATA": "~/scikit_learn_data",
    "TFDS_DATA_DIR": "~/tensorflow_datasets",
    "TRITON_CACHE_DIR": "~/.triton",
    "WANDB_CONFIG_DIR": "~/.config/wandb",
    "WANDB_DATA_DIR": "~/.local/share/wandb",
    "YOLO_CONFIG_DIR": "~/.config/Ultralytics",
    **dict.fromkeys(["HF_HOME", "HF_HUB_CACHE", "HF_DATASETS_CACHE", "HF_XET_CACHE"]),
    **dict.fromkeys(["TORCH_HOME", "TORCH_EXTENSIONS_DIR", "TORCHINDUCTOR_CACHE_DIR"]),
    **dict.fromkeys(["JAX_COMPILATION_CACHE_DIR", "NUMBA_CACHE_DIR", "WANDB_CACHE_DIR"]),
    **dict.fromkeys(["PIP_CACHE_DIR", "UV_CACHE_DIR", "XDG_RUNTIME_DIR"]),
}
LONGEST_LINE = 2**13
UNPROTECTED = (
    "This system cannot limit where a trial writes, as Linux 5.19 and later can. The working "
    "folder is copied, but a trial can overwrite what it reaches by an absolute path, by ~ or "
    "through --link. It finds a neighbour such as ../data only if the code spells that out, or "
    "with --link."
)

_DENIED = re.compile(r"ermission denied|EACCES")
_PATH = re.compile(r"""'([^']+)'|"([^"]+)"|‘([^’]+)’|([^\s'"():,]*/[^\s'"():,]*)""")  # noqa: RUF001


@dataclass
class Protection:
    """The places that a trial may write to. `root` is the user's working folder."""

    root: Path
    writable: list[Path] = field(default_factory=list)
    _unfinished: bytes = b""

    def allow(self, paths: Iterable[Path]) -> None:
        self.writable += [path.resolve() for path in paths if path.exists()]

    def allow_the_usual(self, env: Mapping[str, str]) -> dict[str, str]:
        """Allow devices, temporary folders and caches. Returns variables for caches yet unmade."""
        home = Path(env.get("HOME") or Path.home())
        cache = Path(env.get("XDG_CACHE_HOME") or home / ".cache")
        caches, moved = [cache], {}
        for variable, usual in CACHES.items():
            if env.get(variable):
                caches.append(Path(env[variable]).expanduser())
            elif usual and (place := home / usual.removeprefix("~/")).exists():
                caches.append(place)
            elif usual:  # To make it, the trial would have to write to the home folder.
                caches.append(cache / "halfstep" / variable.lower())
                moved[variable] = str(caches[-1])
        for place in filter(Path.is_absolute, caches):
            with suppress(OSError):
                place.mkdir(parents=True, exist_ok=True)
        temporary = map(Path, [*TEMPORARY, env.get("TMPDIR") or tempfile.gettempdir()])
        self.allow(map(Path, DEVICES))
        # A folder is allowed with all that it holds, and a project may well be kept in /tmp.
        kept = self.root, home.resolve()
        places = {p.resolve() for p in {*caches, *temporary} if p.is_absolute() and p.exists()}
        self.writable += [p for p in places if not any(own.is_relative_to(p) for own in kept)]
        return moved

    def allows(self, path: Path) -> bool:
        return any(map(path.resolve().is_relative_to, self.writable))

    def check_output(self, chunk: bytes, cwd: Path) -> None:
        """Raise if the program tells of a write that was refused."""
        lines, _, rest = (self._unfinished + chunk).rpartition(b"\n")
        self._unfinished = rest[-LONGEST_LINE:]
        if _DENIED.search(text := lines.decode(errors="replace")):
            for line in filter(_DENIED.search, COLOUR.sub("", text).splitlines()):
                for found in reversed(_PATH.findall(line[-LONGEST_LINE:])):
                    self.check_failed_write(cwd / "".join(found))

    def check_failed_write(self, path: Path) -> None:
        """Raise if nothing but this protection can have stood in the way."""
        try:
            path = path.resolve()
            there = next(place for place in [path, *path.parents] if place.exists())
        except (OSError, ValueError):
            return
        is_program = there.is_file() and os.access(there, os.X_OK) and there.parent.name == "bin"
        if not (self.allows(path) or is_program) and os.access(there, os.W_OK):
            folder = there if there.is_dir() else there.parent
            raise InputError(
                f"a trial tried to write to {path}, outside its copy of the working folder, and "
                "was stopped, so that your files stay as they are. Have it write inside the "
                "working folder by a relative path, or to {trial_dir}; or, if trials may change "
                f"and share what is there, pass --allow-write {folder}"
            )
