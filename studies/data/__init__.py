"""The one reader of users' tables, behind the command line, Python and uploads."""

from halfstep.studies.data.dataset import Dataset, load
from halfstep.studies.data.summary import TableInfo, describe
from halfstep.studies.data.targets import choose_model

__all__ = ["Dataset", "TableInfo", "choose_model", "describe", "load"]
