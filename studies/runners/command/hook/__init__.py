"""Sees and scales the learning rate of a PyTorch script that was not written for tuning.

`startup` loads `inside` into each Python process of a trial. Each appends JSON lines to a file of
its own, and `watch` reads them.
"""
