"""A fingerprint of the code behind a stored study, to tell when that study has gone stale."""

import ast
import hashlib
import io
import tokenize
from collections.abc import Iterator
from pathlib import Path

import tdtutor

PACKAGE = Path(tdtutor.__file__).parent
EDGES = ("files", "fitting.py", "reconstruction.py", "__init__.py")
"""These read and write, and so do not count. What they import does, unless it only draws."""


def code_hash(script: Path) -> str:
    """Of a script, and of all that it imports from its own folder and from the package.

    Comments, docstrings and blank lines do not count.
    """
    script = script.resolve()
    found, waiting = set(), [script]
    while waiting:
        file = waiting.pop()
        if file not in found and not file.is_relative_to(PACKAGE / "display"):
            found.add(file)
            waiting += _imported(file, script.parent)
    edges = [PACKAGE / edge for edge in EDGES]
    codes = sorted(_code(file) for file in found if not any(map(file.is_relative_to, edges)))
    return hashlib.sha256(repr(codes).encode()).hexdigest()[:16]


def _imported(file: Path, folder: Path) -> Iterator[Path]:
    names = []
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            names.append(f"{node.value.id}.{node.attr}")
    homes = {f"tdtutor.{name}": home for name, home in tdtutor._HOMES.items()}
    for name in names:
        stem = homes.get(name, name).replace(".", "/")
        root = PACKAGE.parent if stem.startswith("tdtutor/") else folder
        yield from filter(Path.is_file, [root / f"{stem}.py", root / stem / "__init__.py"])


def _code(file: Path) -> list[str]:
    """The file's lines of code. A syntax tree would differ between versions of Python."""
    text = file.read_text(encoding="utf-8")
    lines = text.splitlines()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            for number in range(node.lineno - 1, node.end_lineno or 0):
                lines[number] = ""
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.COMMENT:
            lines[token.start[0] - 1] = lines[token.start[0] - 1][: token.start[1]]
    return [line.rstrip() for line in lines if line.strip()]
