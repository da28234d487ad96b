"""The tables that the benchmarks store here, as the results pages show them."""

from pathlib import Path

import pandas as pd

from procmine.core.display import Html, heading, show, table


def measured(name: str) -> pd.DataFrame:
    "What a benchmark stored under this name."
    path = Path(__file__).with_name(f"{name}.csv")
    return pd.read_csv(path, dtype_backend="numpy_nullable") if path.is_file() else pd.DataFrame()


def overview(name: str, values: str, by: str) -> Html:
    "One figure of a long table, with a row for each method."
    return show(heading(f"Mean {values}", 4), measured(name).pivot_table(values, "method", by, sort=False))


def figures(**titles: str) -> Html:
    "These tables under their titles, as far as they have been measured."
    parts = []
    for name, title in titles.items():
        if len(frame := measured(name)):
            for size in frame.columns.intersection(["nodes", "terms"]):
                frame[size] = frame[size].round().astype("Int64")
            parts += [heading(title, 4), table(frame.rename(columns=lambda name: name.replace("_", " ")), len(frame))]
    return show(parts)
