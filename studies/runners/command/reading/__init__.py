"""Finds the losses in what a trial prints and logs."""
