"""The one reader of users' tables, behind the command line, Python and uploads."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from halfstep.studies.data.dataset import Dataset, load
    from halfstep.studies.data.summary import TableInfo, describe
    from halfstep.studies.data.targets import choose_model

__all__ = ["Dataset", "TableInfo", "choose_model", "describe", "load"]

_MODULES = dict(zip(__all__, ("dataset", "summary", "targets", "summary", "dataset"), strict=True))


def __getattr__(name: str) -> object:
    """Import on first use: every spec needs this package's settings, but few need its reader."""
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
