"""Time-delay likelihoods: the Kalman filter, sums of signals, and the toy model."""
