"""Scratch copies of a working folder, so that a trial harms no file and meets no other trial's."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Self

from halfstep.optimizers.errors import InputError

MOST_BYTES = 10**9
MOST_FILES = 20_000
MOST_NEIGHBOURS = 1000
LEVELS_UP = 3
NEVER_COPIED = {".git", ".hg", "node_modules"}
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
SOURCE_SUFFIXES = {".py", ".sh", ".r", ".R", ".jl", ".js", ".yaml", ".yml", ".toml", ".ini", ".cfg"}
NAMED_SUFFIXES = {*SOURCE_SUFFIXES, ".json"}
_HOLDS_SETTINGS = re.compile(r"conf|cfg|param|setting|option|args", re.IGNORECASE)
"""JSON is also data and results, so it counts only where its path says that it holds settings."""

_NEIGHBOUR = re.compile(rb"(?<![\w./])(?:\.\./){1,%d}\w[\w.-]{0,200}" % LEVELS_UP)


@dataclass(frozen=True)
class Workspace:
    """What a copy of `root` holds. Paths are relative to it."""

    root: Path
    folders: list[Path] = field(default_factory=list)
    files: dict[Path, os.stat_result] = field(default_factory=dict)
    links: dict[Path, Path] = field(default_factory=dict)
    contents: dict[Path, bytes] | None = None
    """The files themselves, for a machine that does not have them."""

    def packed(self) -> Self:
        return replace(self, contents={at: (self.root / at).read_bytes() for at in self.files})

    def changed(self, *, sources_only: bool) -> list[Path]:
        """The original files that are no longer as they were when listed."""
        watched = (at for at in self.files if not sources_only or at.suffix in NAMED_SUFFIXES)
        return [at for at in watched if not _same(self.root / at, self.files[at])]

    def copy(self, top: Path, *, neighbours: bool) -> Path:
        """Make a copy beneath `top`. With links to the `neighbours`, `../data` is still found."""
        copy = Path(top, *self.root.parts[1:][-LEVELS_UP - 1 :])
        self.write(copy)
        for real, mirror in islice(zip(self.root.parents, copy.parents), LEVELS_UP * neighbours):  # noqa: B905
            _link_neighbours(real, mirror)
        return copy

    def write(self, to: Path) -> None:
        for at in [Path(), *self.folders]:
            (to / at).mkdir(parents=True, exist_ok=True)
        for at, status in self.files.items():
            if self.contents is None:
                with suppress(FileNotFoundError):  # Such as an editor's swap file, gone since.
                    shutil.copy2(self.root / at, to / at)
            else:
                (to / at).write_bytes(self.contents[at])
                (to / at).chmod(status.st_mode)
        for at, target in self.links.items():
            try:
                (to / at).symlink_to(target)
            except OSError as error:  # As on Windows, without the right to make links.
                _do_without_link(to / at, target, error)


def survey(
    root: Path, argv: Iterable[str], link: Iterable[str], leave_out: Iterable[Path]
) -> Workspace:
    """List what to copy of `root`, and refuse as soon as it is too much.

    A neighbour such as `../checkpoints` is copied too, if `argv` or a source file names it: the
    script can then write there, and find it on a cluster.
    """
    lister = _Lister(Workspace(root), link, leave_out)
    lister.add(_children(root, Path(), (root,)))
    sources = [at for at in lister.workspace.files if at.suffix in SOURCE_SUFFIXES]
    texts = chain(map(os.fsencode, argv), (_opening(root / at) for at in sources))
    for name in sorted({os.fsdecode(name) for text in texts for name in _NEIGHBOUR.findall(text)}):
        path = Path(os.path.normpath(root / name))
        within_reach = name.count("/") <= len(root.parents)
        if within_reach and not root.is_relative_to(path):
            lister.add([(Path(name), (root, path.parent))])
    return lister.workspace


def source_files(workspace: Workspace, words: Iterable[str]) -> list[Path]:
    """The code and settings in a working folder, and those that a command's `words` name."""
    root = workspace.root
    named = (root / word.rpartition("=")[2] for word in words if len(word) < 200)
    listed = (
        root / at
        for at in workspace.files
        if at.suffix in SOURCE_SUFFIXES
        or (at.suffix == ".json" and _HOLDS_SETTINGS.search(str(at)))
    )
    found = {*listed, *(path for path in named if path.suffix in NAMED_SUFFIXES)}
    return sorted(path for path in found if path.is_file())


def listing(root: Path) -> Workspace:
    """List `root` alone, within the same limits."""
    lister = _Lister(Workspace(root), (), ())
    lister.add(_children(root, Path(), (root,)))
    return lister.workspace


# A path, with the real folders that lead to it.
_Place = tuple[Path, tuple[Path, ...]]


class _Lister:
    def __init__(self, workspace: Workspace, link: Iterable[str], leave_out: Iterable[Path]):
        self.workspace = workspace
        self._linked = {_linked(workspace.root, name) for name in link}
        self._left_out = {path.resolve() for path in leave_out}
        self._size = 0

    def add(self, places: Iterable[_Place]) -> None:
        pending = [places]
        while pending:
            for at, above in pending.pop():
                if folder := self._list(at, above):
                    pending.append(_children(folder, at, (*above, folder)))
                count = len(self.workspace.files) + len(self.workspace.folders)
                if self._size > MOST_BYTES or count > MOST_FILES:
                    raise _too_large(self.workspace, self._size)

    def _list(self, at: Path, above: tuple[Path, ...]) -> Path | None:
        """Decide what to do with one path. Returns its real place, if it is a folder to copy."""
        root, path = self.workspace.root, above[-1] / at.name
        if not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113
            return None  # A broken link, a socket or a pipe.
        real = path.resolve() if path.is_symlink() else path
        if real in self._left_out:
            return None
        if real != path and real.is_relative_to(root):
            self.workspace.links[at] = Path(os.path.relpath(real, root / at.parent))
        elif at in self._linked or _is_shared(path) or any(a.is_relative_to(real) for a in above):
            self.workspace.links[at] = real
        elif real.is_dir():
            self.workspace.folders.append(at)
            return real
        elif not _is_our_output(status := real.stat()):
            self.workspace.files[at] = status
            self._size += status.st_size
        return None


def _children(folder: Path, at: Path, above: tuple[Path, ...]) -> Iterator[_Place]:
    with os.scandir(folder) as entries:
        yield from ((at / entry.name, above) for entry in entries)


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(2**18)


def _linked(root: Path, name: str) -> Path:
    if not (root / name).exists():
        raise InputError(f"there is no {name!r} in {root}", "problem.link")
    return Path(os.path.relpath(root / name, root))


def _is_our_output(status: os.stat_result) -> bool:
    with suppress(OSError):
        return any(os.path.samestat(status, os.fstat(descriptor)) for descriptor in (1, 2))
    return False


def _is_shared(path: Path) -> bool:
    """Whether trials use the original: an environment, a repository, or what cannot be read."""
    if not path.is_dir():
        return not os.access(path, os.R_OK)
    if path.name in NEVER_COPIED or not os.access(path, os.R_OK | os.X_OK):
        return True
    return any((path / mark).exists() for mark in ENVIRONMENT_MARKS)


def _too_large(workspace: Workspace, size: int) -> InputError:
    weights: dict[str, int] = {}
    for at, status in workspace.files.items():
        weight = status.st_size if size > MOST_BYTES else 1
        top = str(Path(*at.parts[: at.parts.count("..") + 1]))
        weights[top] = weights.get(top, 0) + weight
    largest = max(weights, key=weights.__getitem__, default="DIR")
    return InputError(
        f"each trial runs in a copy of {workspace.root}, which holds more than "
        f"{MOST_BYTES / 1e9:g} GB or {MOST_FILES:,} files. Share data that trials only read, as in "
        f"--link {largest}; or pass --in-place, if the script keeps no checkpoint there",
        "problem.cwd",
    )


def _do_without_link(path: Path, target: Path, error: OSError) -> None:
    """A trial can train without a repository or an environment's copy, but not without data."""
    original = path.parent / target
    if _is_shared(original):
        return
    if not target.is_absolute():  # It leads to a part of the copy, which is small.
        (shutil.copytree if original.is_dir() else shutil.copy2)(original, path)
        return
    raise InputError(
        f"cannot link {target} into a trial's copy: {error.strerror}. On Windows, turn on "
        "Developer Mode; or pass --in-place, if the script keeps no checkpoint in its folder",
        "problem.link",
    )


def _link_neighbours(real: Path, mirror: Path) -> None:
    with suppress(OSError), os.scandir(real) as entries:
        for entry in islice(entries, MOST_NEIGHBOURS):
            with suppress(FileExistsError):
                os.symlink(entry.path, f"{mirror}{os.sep}{entry.name}")  # noqa: PTH211


def _same(path: Path, was: os.stat_result) -> bool:
    try:
        now = path.stat()
    except OSError:
        return False
    return (now.st_mtime_ns, now.st_size) == (was.st_mtime_ns, was.st_size)
