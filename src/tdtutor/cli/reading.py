"""The options that say how to read light curves, for every command that reads them."""

import argparse
from typing import Any


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    group = parser.add_argument_group("reading", "each of these beats what the files say")
    add, kind = group.add_argument, group.add_mutually_exclusive_group().add_argument
    for option, flux, word in ("--flux", True, "fluxes"), ("--magnitudes", False, "magnitudes"):
        kind(option, dest="flux", action="store_const", const=flux, help=f"the values are {word}")
    add("--band", metavar="NAME", help="take this band, of several")
    add("--lens", metavar="NAME", help="take this lens, of several (default: each in turn)")
    add("--images", type=_items, metavar="A,B", help="take only these images")
    repeated: dict[str, Any] = {"type": _assignment, "action": "append", "default": []}
    add(
        "--column",
        metavar="ROLE=NAME",
        help="name the time, value, error, image, band, telescope or lens, or columns to ignore; "
        "by name or by number from 1, as in --column time=obs --column value=2,4",
        **repeated,
    )
    add(
        "--unit",
        metavar="ROLE=UNIT",
        help="as in time=yr, time=%%d/%%m/%%Y, value=mJy or error=mmag",
        **repeated,
    )


def options(args: argparse.Namespace) -> dict[str, Any]:
    """The same, as the keywords of `tdtutor.files.reading.options.Options`."""
    columns: dict[str, list[str]] = {}
    for role, names in args.column:
        columns.setdefault(role, []).extend(_items(names))
    plain = {name: vars(args)[name] for name in ("flux", "band", "lens", "images")}
    return {**plain, "columns": columns or None, "units": dict(args.unit) or None}


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _assignment(text: str) -> tuple[str, str]:
    role, _, value = text.partition("=")
    if not value:
        raise argparse.ArgumentTypeError(f"expected a role, = and a value, not {text!r}")
    return role.strip().lower(), value
