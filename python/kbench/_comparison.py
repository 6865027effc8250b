"""Compares two runs."""

from __future__ import annotations

from typing import Any

from ._command import Error, InputError, call
from ._run import Run
from ._table import Row, to_html, to_pandas

# A regression, and an undecided comparison.
GATE_STATUSES = (3, 4)


class Comparison:
    """What `kbench diff --format json` says. A ratio is how many times worse the new run is."""

    def __init__(self, document: Row) -> None:
        self.overall: Row = document["overall"]
        self.verdict: str = self.overall["verdict"]
        self.ratio: float | None = self.overall["ratio"]
        self._rows: list[Row] = document["results"]

    def rows(self) -> list[Row]:
        return list(self._rows)

    def to_pandas(self) -> Any:
        return to_pandas(self._rows)

    def _summary(self) -> str:
        ratio = "" if self.ratio is None else f", ratio {self.ratio:.3f}"
        return f"{self.verdict} overall{ratio}"

    def __repr__(self) -> str:
        return f"<kbench.Comparison: {self._summary()}>"

    def _repr_html_(self) -> str:
        return to_html(self._summary(), self._rows, ("base_ms", "new_ms", "ratio", "verdict"))


class GateError(Error):
    """`diff(check=True)` did not pass. The status is 3 for a regression, and 4 if undecided."""

    def __init__(self, message: str, status: int, comparison: Comparison) -> None:
        super().__init__(message, status)
        self.comparison = comparison


def diff(base: Run | int | str, new: Run | int | str, *filters: str, **options: Any) -> Comparison:
    """Compares two runs, as `kbench diff` does."""
    histories = {side.db for side in (base, new) if isinstance(side, Run)}
    if len(histories) > 1:
        raise InputError("the runs are in two histories: join them with `kbench import`")
    names = [side.id if isinstance(side, Run) else side for side in (base, new)]
    options = {"db": next(iter(histories), None), **options, "format": "json"}
    outcome = call("diff", [*names, *filters], options)
    if outcome.status in GATE_STATUSES:
        raise GateError(outcome.message, outcome.status, Comparison(outcome.json()))
    return Comparison(outcome.check().json())
