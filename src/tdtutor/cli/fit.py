"""``tdtutor fit``: the delays of one lens, or of a batch of them."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any, NamedTuple


class System(NamedTuple):
    """One lens: its title on the screen, the stem of its output files, and its data."""

    title: str
    stem: str
    data: Any


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="a table that holds all images of one lens")
    add("--curves", nargs="+", metavar="FILE", help="one lens, given as one file per image")
    add("--example", action="store_true", help="fit a simulated lens, with no files")
    kind = parser.add_mutually_exclusive_group().add_argument
    for option, flux, word in ("--flux", True, "fluxes"), ("--magnitudes", False, "magnitudes"):
        text = f"files that do not say hold {word}"
        kind(option, dest="flux", action="store_const", const=flux, help=text)
    add("--reference", metavar="IMAGE", help="count delays from this image (default: the first)")
    add("--max-delay", type=float, metavar="DAYS", help="search ±DAYS (default: the whole span)")
    add("--seed", type=int, default=0, help="seed of the sampling (default: 0)")
    add("--json", action="store_true", help="print one line of JSON per lens, not a table")
    add("--out", type=Path, metavar="DIR", help="write the delays, samples and a figure there")
    add("--overwrite", action="store_true", help="let --out replace earlier results")


def run(args: argparse.Namespace) -> int:
    """Fit each system in turn. The status is 1 if any of them failed."""
    systems, status = _systems(args), 0
    for number, system in enumerate(systems, 1):
        record: dict[str, Any] = {"file": system.title}
        result = None
        try:
            result = _fit(system, args, f"[{number}/{len(systems)}] {system.stem}")
            record |= result.to_dict()
            if args.out:
                paths = result.save(args.out, system.stem, overwrite=args.overwrite)
                print("wrote", *paths, file=sys.stderr)
        except (ValueError, OSError) as error:
            record["error"], status = getattr(error, "strerror", None) or str(error), 1
            where = getattr(error, "filename", None) or system.title
            print(f"tdtutor fit: error: {where}: {record['error']}", file=sys.stderr)
        if args.json:
            print(json.dumps(record), flush=True)
        elif result is not None:
            print(f"{system.title}\n{result}\n", flush=True)
    return status


def _systems(args: argparse.Namespace) -> list[System]:
    if sum(map(bool, (args.files, args.curves, args.example))) != 1:
        raise ValueError("give one of FILE..., --curves FILE... and --example")
    if args.example:
        from tdtutor.measure.simulate import EXAMPLE_DELAYS, simulate

        truth = ", ".join(f"{delay:+g}" for delay in EXAMPLE_DELAYS)
        return [System(f"simulated example, true delays {truth}", "example", simulate(args.seed))]
    if args.curves:
        return [System(" ".join(args.curves), Path(args.curves[0]).stem, args.curves)]
    systems, taken = [], set()
    for file in args.files:
        # Files of one name from different folders must not share their output.
        stem, copy = Path(file).stem, 1
        while stem.casefold() in taken:
            copy += 1
            stem = f"{Path(file).stem}-{copy}"
        taken.add(stem.casefold())
        systems.append(System(file, stem, file))
    return systems


def _fit(system: System, args: argparse.Namespace, label: str) -> Any:
    from tdtutor.files.saving import check_writable
    from tdtutor.fitting import file_names, fit

    if args.out:
        check_writable(args.out, file_names(system.stem), overwrite=args.overwrite)
    return fit(
        system.data,
        flux=args.flux,
        reference=args.reference,
        max_delay=args.max_delay,
        seed=args.seed,
        progress=lambda stage: print(f"{label}: {stage}", file=sys.stderr, flush=True),
    )
