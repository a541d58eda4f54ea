"""Figures and progress that show in a new notebook, with nothing imported or set up first."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from matplotlib.figure import Figure

from tdtutor.display.page import building_book
from tdtutor.files.saving import as_png

Progress = Callable[[str], None]


class NotebookFigure(Figure):
    """A figure that shows as a cell's last line. A plain one does only once pyplot has drawn."""

    def _repr_png_(self) -> bytes:
        return as_png(self)


@contextmanager
def reporting(progress: Progress | None, task: str) -> Iterator[Progress]:
    """``progress`` if given. Otherwise one changing line in a live notebook, and else silence."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if progress is not None or not hasattr(shell, "kernel") or building_book():
        yield progress or (lambda stage: None)
        return
    from IPython.display import display

    line, start = display({"text/plain": task}, raw=True, display_id=True), time.monotonic()

    def report(stage: str) -> None:
        line.update({"text/plain": f"{task}: {stage} ({time.monotonic() - start:.0f} s)"}, raw=True)

    yield report
    report("done")
