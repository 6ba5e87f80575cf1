"""A learning rate, or another setting, that stands in a YAML, TOML or JSON file."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import tomlkit
import yaml

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import unknown
from halfstep.studies.settings.notation import Scalar, is_number, text_of, value_of

# A key's value, and what makes the file's text with another value there.
Found = tuple[object, Callable[[Scalar], str]]


@dataclass(frozen=True)
class Edit:
    """The value at `key`, as in `optim.lr` or `groups.0.lr`, of a file that held `text`."""

    file: Path
    key: str
    text: str

    @classmethod
    def of(cls, asked: str, root: Path) -> Self:
        """Read `FILE:KEY`, where `FILE` may be relative to `root`."""
        name, _, key = asked.rpartition(":")
        if not (name and key):
            raise _error(f"write FILE:KEY, as in config.yaml:optim.lr; got {asked!r}")
        file = Path(name)
        if file.suffix.lower() not in _FORMATS:
            raise _error(f"{name} must end in one of {', '.join(_FORMATS)}")
        try:
            return cls(file, key, (root / file).read_bytes().decode("utf-8-sig"))
        except OSError as error:
            raise _error(f"cannot read {root / file}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise _error(f"{name} is not UTF-8 text") from None

    @property
    def current(self) -> float:
        value, _ = self._find()
        try:
            rate = float(str(value))
        except ValueError:
            rate = math.nan
        if not 0 < rate < math.inf:
            raise _error(
                f"{self.key} in {self.file} is {value!s:.60}: name a key that holds the learning "
                "rate itself, a positive number"
            )
        return rate

    @property
    def value(self) -> Scalar:
        value, _ = self._find()
        if isinstance(value, Mapping | list | _Several):
            raise _error(f"{self.key} in {self.file} holds several values: name one of them")
        return value_of(value if isinstance(value, str) else json.dumps(value, default=str))

    def with_value(self, value: Scalar) -> str:
        """The file's text with `value` at the key."""
        return self._find()[1](value)

    def _find(self) -> Found:
        try:
            return _FORMATS[self.file.suffix.lower()](self.text, self.key)
        except InputError:
            raise
        except (ValueError, RecursionError, yaml.YAMLError, tomlkit.exceptions.TOMLKitError) as why:
            raise _error(f"cannot read {self.file}: {' '.join(str(why).split())}") from None


class _Several(str):
    """Says what stands in place of one value."""


def _in_yaml(text: str, key: str) -> Found:
    """Changes the value where it stands, which keeps comments, anchors and unknown tags."""
    node = yaml.compose(text, yaml.SafeLoader)
    *_, node = _descend(node, key, _yaml_children)
    if not isinstance(node, yaml.ScalarNode):
        return _Several(f"a {node.id}"), str
    # The node's own start lies before its anchor and its tag.
    end, quote = node.end_mark.index, node.style or ""
    start = text.index(quote, node.start_mark.index) if quote else end - len(node.value)

    def with_value(value: Scalar) -> str:
        written = json.dumps(value, ensure_ascii=False)
        if is_number(value):
            written = f"{quote}{text_of(value)}{quote}" if quote in ("'", '"') else text_of(value)
        gap = "" if quote or node.value else " "
        return text[:start] + gap + written + "\n" * (quote in ("|", ">")) + text[end:]

    return node.value if quote or node.value else "null", with_value


def _yaml_children(node: Any) -> Mapping[Any, Any]:
    if isinstance(node, yaml.MappingNode):
        yaml.constructor.SafeConstructor().flatten_mapping(node)  # Follows `<<: *defaults`.
        return {key.value: child for key, child in node.value if isinstance(key, yaml.ScalarNode)}
    return _children(getattr(node, "value", None))


def _in_document(
    load: Callable[[str], Any], dump: Callable[[Any], str], text: str, key: str
) -> Found:
    document = load(text)
    parent, name, value = _descend(document, key, _children)

    def with_value(new: Scalar) -> str:
        parent[name] = text_of(new) if isinstance(value, str) and is_number(new) else new
        return dump(document)

    return value, with_value


def _children(node: Any) -> Mapping[Any, Any]:
    if isinstance(node, list):
        return dict(enumerate(node))
    return node if isinstance(node, Mapping) else {}


def _descend(
    node: Any, key: str, children_of: Callable[[Any], Mapping[Any, Any]]
) -> tuple[Any, Any, Any]:
    """The parent, name and node at `key`. A name may itself hold dots."""
    children = children_of(node)
    fitting = [name for name in children if f"{key}.".startswith(f"{name}.")]
    if not fitting:
        if not children:
            raise _error(f"there is no key {key!r}: nothing lies below that point of the file")
        raise _error(unknown("key", key.split(".")[0], list(map(str, children))))
    name = max(fitting, key=lambda name: len(str(name)))
    if rest := key[len(str(name)) + 1 :]:
        return _descend(children[name], rest, children_of)
    return node, name, children[name]


def _error(message: str) -> InputError:
    return InputError(message, "problem.edit")


_FORMATS: dict[str, Callable[[str, str], Found]] = {
    ".yaml": _in_yaml,
    ".yml": _in_yaml,
    ".toml": partial(_in_document, tomlkit.parse, tomlkit.dumps),
    ".json": partial(_in_document, json.loads, partial(json.dumps, indent=2)),
}
