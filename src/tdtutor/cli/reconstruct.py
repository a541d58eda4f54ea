"""``tdtutor reconstruct``: a lens model and a source from an image."""

import argparse
import itertools
import json
import os
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the command line."""
    add = parser.add_argument
    add(
        "image",
        nargs="?",
        metavar="IMAGE.fits",
        help="with the sky and the lens's light subtracted",
    )
    add("--noise", type=_number_or_path, metavar="NOISE.fits|SIGMA", help="standard deviation")
    add("--pixel-scale", type=float, metavar="ARCSEC", help="the side of a pixel")
    add("--psf", metavar="PSF.fits", help="at the same pixel scale, with odd sides")
    add("--mask", metavar="MASK.fits", help="non-zero where pixels may be used")
    add("--seed", type=int, default=0, help="seed of the simulations in the fit (default: 0)")
    add("--out", type=Path, metavar="DIR", help="default: a new folder, IMAGE-reconstruction")
    add("--overwrite", action="store_true", help="replace the results in --out")
    add("--json", action="store_true", help="print the lens as JSON")
    add("--example", action="store_true", help="fit a simulated image instead of a file")


def run(args: argparse.Namespace) -> int:
    """Fit, write the results and print the lens. Progress goes to standard error."""
    inputs = {name: vars(args)[name] for name in ("image", "noise", "pixel_scale", "psf", "mask")}
    if args.example and any(value is not None for value in inputs.values()):
        raise ValueError("--example makes its own image: give it no image, noise, scale or PSF")
    if not args.example and None in (args.image, args.noise, args.pixel_scale):
        raise ValueError("give IMAGE.fits, --noise and --pixel-scale, or try --example")

    from tdtutor.files.saving import check_writable
    from tdtutor.reconstruction import RESULTS, RefusedFit, reconstruct

    folder = args.out or _new_folder(args)
    check_writable(folder, RESULTS, overwrite=args.overwrite)
    if args.example:
        from tdtutor.lensing.mocks import simulate

        mock = simulate(psf_fwhm=0.1)
        inputs = {name: getattr(mock, name, None) for name in inputs}
        _report(f"simulated an image through {mock.lens}")
    try:
        result = reconstruct(**inputs, seed=args.seed, progress=_report)
    except RefusedFit as refusal:
        try:
            refusal.attempt.save(folder, overwrite=args.overwrite)
            _report(f"wrote the refused model and its residuals to {folder}")
        except OSError as error:
            _report(f"did not write the refused model: {error}")
        raise
    try:
        result.save(folder, overwrite=args.overwrite)
        _report(f"wrote {', '.join(RESULTS)} to {folder}")
    finally:  # a full disk must not lose the fit too
        print(json.dumps(result.summary()) if args.json else result, flush=True)
    return 0


def _number_or_path(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _report(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _new_folder(args: argparse.Namespace) -> Path:
    """A folder named after the image, and numbered if that name is taken."""
    from tdtutor.files.provenance import stem

    first = f"{stem(args.image or 'example')}-reconstruction"
    names = itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))
    return next(Path(name) for name in names if args.overwrite or not os.path.lexists(name))
