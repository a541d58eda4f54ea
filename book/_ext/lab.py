"""Refresh the working copies of the book, and open them in JupyterLab. Other options go to it."""

import argparse
import os
import sys
from pathlib import Path

from book_contents import BOOK
from book_notebooks.copies import refresh
from book_notebooks.editions import START


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--folder", type=Path, default=BOOK.parent / "notebooks")
    arguments, options = parser.parse_known_args()
    for name in refresh(arguments.folder):
        print(f"Kept your {name}. For the book's newer version, rename or delete it.", flush=True)
    os.environ["JUPYTER_CONFIG_PATH"] = str(BOOK / "_jupyter")
    where = [str(arguments.folder), f"--LabApp.default_url=/lab/tree/{START}"]
    os.execv(sys.executable, [sys.executable, "-m", "jupyterlab", *where, *options])


if __name__ == "__main__":
    main()
