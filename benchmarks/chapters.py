"""Each chapter as a live notebook with its sliders, and then ``make book`` from nothing."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import jupytext
import numpy as np
from timing import measure, report

from tdtutor.display import Slider

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "book/_ext"))
from book_contents import chapters  # noqa: E402


def run_live(chapter):
    """Run the cells in this process, then move each slider through up to five positions."""
    sliders, create = [], Slider.__init__

    def remember(self, *args, **kwargs):
        create(self, *args, **kwargs)
        sliders.append(self)

    Slider.__init__ = remember
    start, names, moves = time.perf_counter(), {}, []
    for cell in jupytext.read(chapter).cells:
        if cell.cell_type == "code":
            known = len(sliders)
            exec(cell.source, names)
            paused = time.perf_counter()
            moves += [seconds_per_move(slider) for slider in sliders[known:]]
            start += time.perf_counter() - paused
    row = {"run [s]": time.perf_counter() - start}
    return row | ({"slowest slider [ms]": 1e3 * max(moves)} if moves else {})


def seconds_per_move(slider):
    seconds = []
    for control in slider.view.sliders:
        for position in [i for i in range(len(control.options)) if i != control.value][:5]:
            start = time.perf_counter()
            control.value = position
            seconds.append(time.perf_counter() - start)
    return np.median(seconds)


def main():
    rows = []
    for chapter in chapters():
        command = [sys.executable, __file__, chapter.path]
        output = subprocess.check_output(command, text=True, env=os.environ | {"MPLBACKEND": "agg"})
        rows.append({"chapter": chapter.name} | json.loads(output.splitlines()[-1]))
        print(rows[-1], flush=True)
    subprocess.run(["make", "clean"], cwd=ROOT, check=True)
    build = measure(lambda: subprocess.check_output(["make", "book"], cwd=ROOT), repeats=1)
    rows.append({"chapter": "make book, from nothing", "run [s]": build.first})
    rows.append({"chapter": "make book, nothing changed", "run [s]": build.best})
    report("speed_chapters", rows)


if __name__ == "__main__":
    print(json.dumps(run_live(sys.argv[1]))) if sys.argv[1:] else main()
