"""Measuring time delays from real light curves, with no starting guess.

``system.measure`` is the way in. It cleans each curve (``noise``, ``nights``), then adds one image
at a time to a joint fit (``model``, ``placement``): ``search`` finds the peaks in the whole window,
``importance`` weighs them, and ``modes`` decides whether one of them is a detection.
"""
