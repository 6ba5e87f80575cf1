"""What halfstep keeps of a trial beside Optuna's own columns."""

RECORD = "halfstep"
"""The system attribute that holds a trial as users see it, and the losses of each of its tasks."""
