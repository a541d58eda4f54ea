"""Gravitational lenses: sums of masses, images and arrival times."""
