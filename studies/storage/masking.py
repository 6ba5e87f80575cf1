"""Keeps the secrets in a command, such as API keys, out of what is stored and shown."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

MASK = "***"
SHORTEST_ECHO = 6
"""A shorter secret is masked in the command alone: elsewhere the same letters may be chance."""

# A tokenizer's `pad_token` and a rate `per_token` are settings.
_TOKEN = "".join(
    rf"(?<!(?<![a-z]){word}[_-])"
    for word in ("pad", "eos", "bos", "unk", "sep", "cls", "mask", "start", "end", "stop", "per")
)
_NAME = (
    rf"(?:{_TOKEN}token|secret|passw(?:or)?d|passphrase|credentials?|authorization"
    r"|(?:api|access|secret|private|auth|account|license|wandb|openai)[_.-]?key(?:[_-]id)?"
    r"|(?-i:_KEY|_PASS|_PWD|_AUTH))"
)
_VALUE = r"""(?:(?<=")[^"]+|(?<=')[^']+|[^\s"';&]+)"""
_SCHEME = r"(?:(?:bearer|basic|token) )?"
_WITHIN_A_WORD = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"""{_NAME}(?:=|["']?: ?)["']?{_SCHEME}({_VALUE})""",
        rf"""(?<!\S)(?:-[\w.-]{{0,80}}{_NAME}|wandb login) +["']?(?!-)({_VALUE})""",
        r"://[^\s/:@]*:([^\s/]+)@",
        r"(?-i:\b(hf_[A-Za-z0-9]{30,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|sk-[\w-]{30,}))",
    )
]
_NAMED = re.compile(rf"[\w.+-]*{_NAME}", re.IGNORECASE)
_PLAIN = re.compile(r"[a-z_/]{1,20}|\d{1,8}")
_NO_SECRET = re.compile(r"true|false|none|null|[01]|\$\{?\w+\}?|\{\w+\}", re.IGNORECASE)


def masked(spec: dict[str, Any]) -> dict[str, Any]:
    """A stored spec, with `MASK` for each secret in its command."""
    problem = spec["problem"]
    if not problem.get("argv"):
        return spec
    words = [_masked_word(word, name) for name, word in _words(problem)]
    count = len(problem["argv"])
    env = dict(zip(problem.get("env", {}), words[count:], strict=True))
    return {**spec, "problem": {**problem, "argv": words[:count], "env": env}}


def secrets_of(command: Mapping[str, Any]) -> set[str]:
    """The secrets in a command's `argv` and `env`."""
    return {word[start:end] for name, word in _words(command) for start, end in _spans(word, name)}


def inherited_secrets() -> set[str]:
    """Those in this process's environment. A plain word or number there is rather a setting."""
    return {each for each in secrets_of({"env": os.environ}) if not _PLAIN.fullmatch(each)}


def without(secrets: Collection[str], value: Any) -> Any:
    """A text or a JSON value, with `MASK` wherever it repeats one of `secrets`."""
    if not secrets:
        return value
    if isinstance(value, dict):
        return {key: without(secrets, item) for key, item in value.items()}
    if isinstance(value, list):
        return [without(secrets, item) for item in value]
    if isinstance(value, str):
        for secret in sorted(secrets, key=len, reverse=True):
            value = value.replace(secret, MASK) if len(secret) >= SHORTEST_ECHO else value
    return value


class StreamMask:
    """Masks secrets in output that comes in chunks, which may end in the middle of one."""

    def __init__(self, secrets: Collection[str]) -> None:
        long_enough = (os.fsencode(each) for each in secrets if len(each) >= SHORTEST_ECHO)
        self._secrets = sorted(long_enough, key=len, reverse=True)
        self.held = b""
        """The end of the output so far, if it may be the beginning of a secret."""

    def passes(self, chunk: bytes) -> bytes:
        """The output that is safe to show, now that `chunk` has come."""
        text = self.held + chunk
        for secret in self._secrets:
            text = text.replace(secret, MASK.encode())
        cut = min((_begun(secret, text) for secret in self._secrets), default=len(text))
        self.held = text[cut:]
        return text[:cut]


def _begun(secret: bytes, text: bytes) -> int:
    """Where `text` breaks off within `secret`, or else its length."""
    start = max(len(text) - len(secret), 0)
    while (start := text.find(secret[0], start)) >= 0:
        if secret.startswith(text[start:]):
            return start
        start += 1
    return len(text)


def _words(command: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each word, after the option or variable whose value it may be."""
    argv = command.get("argv", [])
    for before, word in zip(["", *argv], argv, strict=False):
        yield before if before.startswith("-") and not word.startswith("--") else "", word
    yield from command.get("env", {}).items()


def _spans(word: str, name: str) -> list[tuple[int, int]]:
    head, _, value = word.partition("=")
    for_a_shell = re.fullmatch(r"-[a-z]*c", name) or "{step_size}" in value
    if _NAMED.fullmatch(name):
        spans = [(0, len(word))]
    elif _NAMED.fullmatch(head) and not for_a_shell:
        spans = [(len(head) + 1, len(word))]
    else:
        spans = [found.span(1) for pattern in _WITHIN_A_WORD for found in pattern.finditer(word)]
    return sorted((a, b) for a, b in spans if a < b and not _NO_SECRET.fullmatch(word[a:b]))


def _masked_word(word: str, name: str) -> str:
    shown, done = "", 0
    for start, end in _spans(word, name):
        if start >= done:
            shown += word[done:start] + MASK
        done = max(done, end)
    return shown + word[done:]
