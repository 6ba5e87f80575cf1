"""Small tables, written as people save them and read back."""

import openpyxl
from scipy import sparse

from halfstep.studies.data import load
from halfstep.studies.data.settings import TableSettings


def read(source, task="regression", **settings):
    return load(source, TableSettings.parse(settings), task)


def rows_of(dataset):
    """Each row's features, then its target."""
    features = dataset.features
    dense = features.toarray() if sparse.issparse(features) else features
    return [[*row, value] for row, value in zip(dense.tolist(), dataset.target, strict=True)]


def write_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path
