"""The tools, which turn a user's data into a result or a refusal, with no starting guess.

Each job has a folder, whose ``criteria`` holds its thresholds and verdicts: `delays` measures time
delays from light curves, and `lens` fits a lens and its source to an image.
"""
