"""Turns rows of JSON into tables for pandas and for notebooks."""

from __future__ import annotations

import html
import importlib
from collections.abc import Sequence
from typing import Any

Row = dict[str, Any]

MOST_SHOWN_ROWS = 60


def _flatten(row: Row) -> Row:
    """A parameter keeps its name. A field or a metric of the same name gets a leading dot, as it
    has in a filter."""
    flat = dict(row["params"])
    for name, value in [*row.items(), *(row.get("metrics") or {}).items()]:
        flat.setdefault(f".{name}" if name in row["params"] else name, value)
    return flat


def to_pandas(rows: Sequence[Row]) -> Any:
    return importlib.import_module("pandas").DataFrame([_flatten(row) for row in rows])


def _cell(tag: str, value: Any) -> str:
    return f"<{tag}>{html.escape('' if value is None else str(value))}</{tag}>"


def _rounded(value: Any) -> Any:
    return f"{value:.4g}" if isinstance(value, float) else value


def to_html(caption: str, rows: Sequence[Row], fields: Sequence[str]) -> str:
    """Returns a table with a column for each parameter, and for each field that some row has."""
    shown = rows[:MOST_SHOWN_ROWS]
    if len(rows) > len(shown):
        caption += f" (the first {len(shown)} of {len(rows)} rows)"
    params = list(dict.fromkeys(name for row in shown for name in row["params"]))
    fields = [name for name in fields if any(row.get(name) is not None for row in shown)]
    lines = [[_cell("th", name) for name in (*params, *fields)]]
    for row in shown:
        lines.append(
            [_cell("td", row["params"].get(name)) for name in params]
            + [_cell("td", _rounded(row.get(name))) for name in fields]
        )
    body = "\n".join(f"<tr>{''.join(cells)}</tr>" for cells in lines)
    return f"<table>{_cell('caption', caption)}\n{body}\n</table>"
