"""A lens and its source from an image.

In the order of a fit: `observation` checks the image, `arcs` finds the lensed light, `search` finds
a first lens, `model` chooses the pixels and the priors, `ascent` climbs the evidence, and
`criteria` decides whether to trust the result, with the help of `diagnostics`.
"""
