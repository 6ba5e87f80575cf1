"""What a job is called, and the words by which it is found."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

LONGEST = 120
_SCRIPT = re.compile(r"[^-=][^=]*\.(py|sh|ipynb|jl|r|js|lua)", re.IGNORECASE)


def subject_of(spec: Mapping[str, Any]) -> str:
    """What a stored spec trains: `train.py`, `least_squares on wine`, a formula."""
    problem, scale = spec["problem"], spec.get("scale")
    target = f", to {scale['over'][:LONGEST]} {scale['to']}" if scale else ""
    if dataset := problem.get("dataset"):
        return f"{problem['name']} on {PurePath(dataset).name}{target}"
    named = problem.get("expression") or problem.get("command") or _script(problem.get("argv", []))
    return str(named or problem["name"])[:LONGEST] + target


def _script(argv: Sequence[str]) -> str:
    """The script or module that a launcher runs, also inside `sh -c`; else the program."""
    words = " ".join(argv).split()
    for before, word in zip(["", *words], words, strict=False):
        if _SCRIPT.fullmatch(word):
            return PurePath(word).name
        if before == "-m" and not word.startswith("torch.distributed"):
            return word
    return PurePath(argv[0]).name if argv else ""


def keywords(name: str | None, spec: Mapping[str, Any]) -> str:
    """The text in which a search looks. `spec` has its secrets masked."""
    problem = spec["problem"]
    details = (problem.get(key) for key in ("name", "dataset", "metric"))
    parts = [name, subject_of(spec), *details, " ".join(problem.get("argv", []))[:2000]]
    return folded("\n".join(filter(None, parts)))


def folded(text: str) -> str:
    """Text without its case. SQLite's own folding knows only ASCII."""
    return unicodedata.normalize("NFKC", text).casefold()


def file_stem(title: str) -> str:
    """A title as the start of a file's name, which any header and file system takes."""
    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"\w+", letters))[:60] or "halfstep"
