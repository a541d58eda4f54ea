"""Inference that knows nothing of what the parameters mean.

`priors` and `space` name the parameters. `density` and `refine` handle one dimension, `laplace`
and `stepper` find a peak in several, and `importance` turns approximations into the posterior.
"""
