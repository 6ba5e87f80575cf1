"""Searches for a learning rate, compared on real training.

python -m benchmarks.training.record    trains each task at many rates, into sweeps/
python -m benchmarks.training.compare   replays those sweeps to halfstep and its peers

Both take the tasks that the search was not tuned on. `--tasks tuned` takes the others.
"""
