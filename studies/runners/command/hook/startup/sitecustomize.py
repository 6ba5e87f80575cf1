"""Python runs this at start-up, as its folder is on a trial's PYTHONPATH. It waits for PyTorch."""

from __future__ import annotations

import os
import sys
from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` would slow the start of every process.
if TYPE_CHECKING:
    from typing import Any

HERE = os.path.dirname(__file__)  # noqa: PTH120
STEP_SIZE = sys.intern("HALFSTEP_STEP_SIZE")


def _ours(name: str) -> Any:
    package = type(sys)("_halfstep_hook")
    package.__path__ = [f"{HERE}/../inside"]
    sys.modules.setdefault(package.__name__, package)
    return import_module(f"{package.__name__}.{name}")


class _TorchFinder:
    """Finds torch as the other finders would, and hooks it once it has been imported."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "torch":
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, (f.find_spec(name, path, target) for f in others)), None)
        if spec and spec.loader:
            run = spec.loader.exec_module

            def exec_module(module: Any) -> None:
                run(module)
                if hasattr(module, "optim"):
                    _ours("wrappers").install(module)

            spec.loader.exec_module = exec_module
        return spec


def _report_reading_of_step_size() -> None:
    environ: Any = type(os.environ)
    get = environ.__getitem__

    def __getitem__(self: Any, key: str) -> Any:
        # A name spelled out in source is interned, and one met while copying them all is not.
        if key is STEP_SIZE:
            environ.__getitem__ = get
            _ours("report").send({"reads_step_size": True})
        return get(self, key)

    environ.__getitem__ = __getitem__


def _run_the_environments_own() -> None:
    ours = sys.modules.pop(__name__)
    try:
        import_module(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


if __name__ == "sitecustomize":
    sys.path[:] = [folder for folder in sys.path if folder != HERE]
    if "HALFSTEP_HOOK_FOLDER" in os.environ:
        _report_reading_of_step_size()
        if "torch" in sys.modules:
            _ours("wrappers").install(sys.modules["torch"])
        else:
            sys.meta_path.insert(0, _TorchFinder())
    _run_the_environments_own()
