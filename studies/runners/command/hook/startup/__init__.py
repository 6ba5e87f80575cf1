"""The folder that goes on a trial's PYTHONPATH."""
