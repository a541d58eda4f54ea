"""Each chapter, live, with the experiment that its cell of parameters names.

The chapter must run to its end, and a figure must change. Arguments name chapters, such as
likelihood/primer; with none, all are run. Nothing is stored.
"""

import argparse
import json
import os
import re
import sys
from pathlib import Path

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from tdtutor.display.claims import UNTRUE

sys.path.insert(0, str(Path(__file__).parents[1] / "book" / "_ext"))
from book_cache import prepare_environment
from book_contents import chapters


def parameter_cells(notebook):
    return [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]


def with_experiment(notebook):
    """Change the notebook's parameters, as a reader would."""
    [cell] = parameter_cells(notebook)
    for change in cell.metadata["experiment"].split("; "):
        name = change.partition(" = ")[0]
        lines = re.findall(rf"(?m)^{name} = .*$", cell.source)
        if len(lines) != 1:
            raise ValueError(f"the parameters must assign {name} once, on one line")
        cell.source = re.sub(rf"(?m)^{name} = .*$", change.replace("\\", r"\\"), cell.source)
    return notebook


def run(notebook):
    """Each cell's pictures, and the number of sentences that have become untrue."""
    NotebookClient(notebook).execute(env=os.environ | {"TDTUTOR_STATIC": "0"})
    outputs = [cell.get("outputs", []) for cell in notebook.cells]
    pictures = [re.findall(r"data:image/\w+;base64,[\w+/=]+", json.dumps(o)) for o in outputs]
    texts = [o.get("data", {}).get("text/plain", "") for cell in outputs for o in cell]
    return pictures, sum(text.startswith(UNTRUE) for text in texts)


def trial(read):
    """Whether the notebook that ``read`` returns passes, and what happened."""
    try:
        before, untrue = run(read())
        if untrue:
            return False, "a sentence is untrue before the experiment"
        after, untrue = run(with_experiment(read()))
    except CellExecutionError as error:
        return False, f"stopped by {error.ename}: {error.evalue}"
    changed = sum(a != b for a, b in zip(before, after, strict=True))
    figures = sum(map(bool, before))
    return changed > 0, f"{changed} of {figures} figures changed; untrue sentences: {untrue}"


def main():
    pages = {page.name: page for page in chapters() if parameter_cells(page.read())}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chapters", nargs="*", default=list(pages))
    names = parser.parse_args().chapters
    if unknown := set(names) - set(pages):
        parser.error(f"no experiment in {', '.join(unknown)}; choose from {', '.join(pages)}")
    prepare_environment()
    failures = 0
    for name in names:
        passed, outcome = trial(pages[name].read)
        experiment = parameter_cells(pages[name].read())[0].metadata["experiment"]
        print(f"{name:26}{experiment:42}{'ok' if passed else 'FAILED':8}{outcome}", flush=True)
        failures += not passed
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
