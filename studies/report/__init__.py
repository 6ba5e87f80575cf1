"""Results to look at and to pass on: figures, a standalone report and a notebook view."""

from halfstep.studies.report.api import plot, show, write_report

__all__ = ["plot", "show", "write_report"]
