"""Predictions of the learning rate at a larger size, checked on real training.

python -m benchmarks.training.ladders.record    sweeps each ladder's sizes and target, into sweeps/
python -m benchmarks.training.ladders.compare   replays the sizes, and judges at the target

Both take the ladders that the fit was not tuned on. `--ladders tuned` takes the others.
"""
