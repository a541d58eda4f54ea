"""``tdtutor fit``: the delays of one lens, or of a batch of them."""

import argparse
import itertools
import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

from tdtutor.cli import reading


class System(NamedTuple):
    """One lens: its title on the screen, the stem of its output files, its data, and its name
    within a table of several."""

    title: str
    stem: str
    data: Any
    lens: str | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add(
        "files",
        nargs="*",
        metavar="FILE",
        help="a table that holds all images of one lens, or of many",
    )
    add("--curves", nargs="+", metavar="FILE", help="one lens, given as one file per image")
    add("--example", action="store_true", help="fit a simulated lens, with no files")
    add("--reference", metavar="IMAGE", help="count delays from this image (default: the first)")
    add("--max-delay", type=float, metavar="DAYS", help="search ±DAYS (default: the whole span)")
    add("--seed", type=int, default=0, help="seed of the sampling (default: 0)")
    add("--json", action="store_true", help="print one line of JSON per lens, not a table")
    add("--out", type=Path, metavar="DIR", help="write the delays, samples and a figure there")
    add("--overwrite", action="store_true", help="let --out replace earlier results")
    reading.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    """Fit each system in turn. The status is 1 if any of them failed."""
    from tdtutor.files.provenance import stem_with
    from tdtutor.files.reading.groups import SeveralLenses

    systems, status, number = _systems(args), 0, 0
    while number < len(systems):
        system, result = systems[number], None
        system = systems[number] = system._replace(stem=_unused(system.stem, systems[:number]))
        lens = {} if system.lens is None else {"lens": system.lens}
        record: dict[str, Any] = {"file": system.title, **lens}
        title = ", lens ".join([system.title, *lens.values()])
        try:
            result = _fit(system, args, f"[{number + 1}/{len(systems)}] {system.stem}")
            record |= result.to_dict()
            if args.out:
                paths = result.save(args.out, system.stem, overwrite=args.overwrite)
                print("wrote", *paths, file=sys.stderr)
        except SeveralLenses as table:
            systems[number : number + 1] = (
                system._replace(stem=stem_with(system.stem, name), lens=name)
                for name in table.lenses
            )
            continue
        except (ValueError, OSError) as error:
            record["error"], status = getattr(error, "strerror", None) or str(error), 1
            where = getattr(error, "filename", None) or title
            print(f"tdtutor fit: error: {where}: {record['error']}", file=sys.stderr)
        if args.json:
            print(json.dumps(record), flush=True)
        elif result is not None:
            print(f"{title}\n{result}\n", flush=True)
        number += 1
    return status


def _systems(args: argparse.Namespace) -> list[System]:
    from tdtutor.files.provenance import stem, stem_with

    if sum(map(bool, (args.files, args.curves, args.example))) != 1:
        raise ValueError("give one of FILE..., --curves FILE... and --example")
    if args.example:
        from tdtutor.measure.simulate import EXAMPLE_DELAYS, simulate

        truth = ", ".join(f"{delay:+g}" for delay in EXAMPLE_DELAYS)
        return [System(f"simulated example, true delays {truth}", "example", simulate(args.seed))]
    inputs = [(file, file, file) for file in args.files]
    inputs = inputs or [(" ".join(args.curves), args.curves[0], args.curves)]
    return [
        System(title, stem_with(stem(first), args.lens), data, args.lens)
        for title, first, data in inputs
    ]


def _unused(stem: str, earlier: list[System]) -> str:
    """Files of one name from different folders must not share their output."""
    taken = {system.stem.casefold() for system in earlier}
    stems = (stem if copy == 1 else f"{stem}-{copy}" for copy in itertools.count(1))
    return next(stem for stem in stems if stem.casefold() not in taken)


def _fit(system: System, args: argparse.Namespace, label: str) -> Any:
    from tdtutor.files.saving import check_writable
    from tdtutor.fitting import file_names, fit

    if args.out:
        check_writable(args.out, file_names(system.stem), overwrite=args.overwrite)
    options: dict[str, Any] = reading.options(args) | {"lens": system.lens}
    return fit(
        system.data,
        **options,
        reference=args.reference,
        max_delay=args.max_delay,
        seed=args.seed,
        progress=lambda stage: print(f"{label}: {stage}", file=sys.stderr, flush=True),
    )
