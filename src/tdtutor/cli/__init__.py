"""The ``tdtutor`` command. Nothing heavy is imported until a subcommand runs."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence

from tdtutor import __version__

COMMANDS = {
    "fit": "measure time delays from light curves, with no starting guess",
    "reconstruct": "fit a lens and reconstruct its source from an image",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe lacks most of Unicode
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="tdtutor", description="Time delays and source reconstruction for strong lenses."
    )
    parser.add_argument("--version", action="version", version=f"tdtutor {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        module = importlib.import_module(f"tdtutor.cli.{name}")
        command = commands.add_parser(name, help=summary, description=summary)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    _keep_compiled_code()
    try:
        return args.run(args)
    except (ValueError, OSError) as error:
        print(f"tdtutor {args.command}: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _keep_compiled_code() -> None:
    """Cache JAX's compilations in the user's cache folder, so that a second run starts sooner."""
    import jax
    import pooch

    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(pooch.os_cache("tdtutor") / "jax"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
