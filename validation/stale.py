"""Report which stored studies and benchmarks are older than the code that they describe."""

from pathlib import Path

import pandas as pd

from tdtutor.files import records

ROOT = Path(__file__).parents[1]


def report() -> pd.DataFrame:
    entries = {path.stem: records.recorded(path.stem) for path in records.FOLDER.glob("*.json")}
    rows = [
        (
            name,
            entry["command"],
            entry["commit"],
            "STALE" if records.stale(entry, ROOT) else "current",
        )
        for name, entry in sorted(entries.items())
    ]
    return pd.DataFrame(rows, columns=["result", "command", "commit", "state"])


if __name__ == "__main__":
    print(report().to_string(index=False))
