"""Reconstructing a lensed source with layered Gaussian processes.

A `scene` is an `instrument` applied to a sum of `lights`, of which the source's `layers` are one.
Two methods fit it: `evidence` (the default, on `conditional` and `gradient`) and `svi` (the
poster's). `posterior` makes maps and draws, and `dense` is the exact GP that tests all of it.
"""
