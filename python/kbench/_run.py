"""Runs in the history: making them from specs, finding them, and reading their results."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ._command import Error, InputError, call, query, without_numpy
from ._table import Row, to_html, to_pandas

SHOWN_A_PROBLEM = 10


class Run:
    """A run in the history. It holds no results, and reads them anew for each question."""

    def __init__(self, info: Row, db: str | os.PathLike[str] | None = None) -> None:
        self.id: int = info["id"]
        self.name: str = info["name"]
        self.db = os.path.abspath(db) if db else None

    def _query(self, command: str, filters: Iterable[str], options: Mapping[str, Any]) -> Any:
        return query(command, [self.id, *filters], {"db": self.db, **options})

    @property
    def info(self) -> Row:
        """What `kbench show --format json` says of the run itself, such as its state and tags."""
        info: Row = self._query("show", [], {"top": 1})["run"]
        return info

    def rows(self, *filters: str, **options: Any) -> list[Row]:
        """Returns the results that match, ranked, as under OUTPUT ROWS in kbench(1)."""
        rows: list[Row] = self._query("show", filters, options)["results"]
        return rows

    def to_pandas(self, *filters: str, **options: Any) -> Any:
        """Returns the rows as a DataFrame, with a further column for each parameter and metric."""
        return to_pandas(self.rows(*filters, **options))

    def best(self, /, *filters: str, **problem: Any) -> dict[str, Any]:
        """Returns the winning config of the one problem that has these values."""
        wanted = {name: without_numpy(value) for name, value in problem.items()}
        terms = [f"{name}={_as_pattern(value)}" for name, value in wanted.items()]
        winners = self._query("best", [*filters, *terms], {})["problems"]
        winners = [each for each in winners if each["config"] is not None and _has(each, wanted)]
        if len(winners) != 1:
            names = ", ".join(winners[0]["problem"]) if winners else ""
            raise InputError(
                f"{len(winners)} problems of run {self.id} match: choose one by {names}"
                if winners
                else f"run {self.id} has no winner that matches"
            )
        return dict(winners[0]["config"])

    def resume(self, **options: Any) -> Run:
        """Measures what the run lacks, as `kbench resume` does."""
        call("resume", [self.id], {"db": self.db, **options}).check()
        return self

    def __repr__(self) -> str:
        return f"<kbench.Run {self.id}: {self.name}>"

    def __str__(self) -> str:
        return call("show", [self.id], {"db": self.db, "top": SHOWN_A_PROBLEM}).check().output

    def _repr_html_(self) -> str:
        shown = self._query("show", [], {"top": SHOWN_A_PROBLEM})
        caption = f"run {self.id}: {self.name}, {shown['run']['state']}"
        fields = ("rank", "time_ms", "status", "verified", "error")
        return to_html(caption, shown["results"], fields)


def _as_pattern(value: Any) -> str:
    """A filter has no escapes and ignores types, so it may match more than this value."""
    return repr(re.sub(r"[^\w ,.+-]", "?", value)) if isinstance(value, str) else str(value)


def _has(winner: Row, wanted: Mapping[str, Any]) -> bool:
    params = {**winner["config"], **winner["problem"]}
    return all(params.get(name, value) == value for name, value in wanted.items())


def run(*specs: str | os.PathLike[str], **options: Any) -> Run:
    """Builds, measures and records the specs' points, as `kbench run` does."""
    if options.get("dryrun"):
        raise InputError("dryrun makes no run: use `kbench run --dryrun`")
    if options.get("detach"):
        return load(int(call("run", specs, options).check().output), db=options.get("db"))
    outcome = call("run", specs, {**options, "format": "json"})
    if outcome.status and outcome.output:
        errors = [row["error"] for row in outcome.json()["results"] if row["error"]]
        cause = f"; the first failure was: {errors[0]}" if errors else ""
        raise Error(outcome.message + cause, outcome.status)
    return Run(outcome.check().json()["run"], options.get("db"))


def load(run: int | str = "last", *, db: str | os.PathLike[str] | None = None) -> Run:
    """Finds a run by its number, its tag, its commit, "last" or "last~N"."""
    return Run(query("show", [run], {"db": db, "top": 1})["run"], db)


def runs(*filters: str, **options: Any) -> list[Run]:
    """Lists the history, as `kbench runs` does."""
    return [Run(info, options.get("db")) for info in query("runs", filters, options)]
