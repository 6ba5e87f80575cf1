"""Searches for a learning rate, compared on real training.

python -m benchmarks.training.compare   replays sweeps to halfstep and its peers
python -m benchmarks.training.record    trains each task at many rates; compare calls it as needed
python -m benchmarks.training.choose    picks the peers' settings, on the tuned tasks

The first two take the tasks that the search was not tuned on. `--tasks tuned` takes the others.
"""
