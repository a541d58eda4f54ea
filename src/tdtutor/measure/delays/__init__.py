"""Time delays from real light curves.

``joint.measure`` is the way in. It cleans each curve (``alone``, ``nights``), then adds one image
at a time to a fit of the ``model`` (``placement``): ``search`` finds the peaks in the whole window,
``weighing`` turns them into the posterior, and ``criteria`` says whether that is a detection.
"""
