"""kbench runs and kbench tag."""

import json
from datetime import datetime, timezone

from scripted import record


def ids(kb, *terms):
    return [row["id"] for row in kb.rows("runs", *terms)]


def test_an_empty_history_is_not_made_by_looking(kb):
    assert "no runs yet" in kb("runs").stderr
    assert json.loads(kb("runs", "--format", "json").stdout) == []
    kb("show", status=2)
    kb("tag", "last", "main", status=2)
    assert not kb.db.exists()


def test_a_row_a_run(kb):
    record(kb, {(256, 1): 1, (256, 2): "fail"}, "--tag", "main")
    (row,) = kb.rows("runs")
    assert " ".join(row) == "id name state tags started points ok failed host device commit"
    started = datetime.strptime(row.pop("started"), "%Y-%m-%dT%H:%M:%S%z")
    assert abs((datetime.now(timezone.utc) - started).total_seconds()) < 600
    assert list(row.values())[:7] == [1, "tiles", "done", ["main"], 2, 1, 1]
    assert kb("runs").stdout.splitlines()[1].split()[:4] == ["1", "tiles", "done", "main"]


def test_filters_find_the_runs_that_hold_a_point(kb):
    record(kb, {(256, 1): 1, (512, 2): 1}, derived={"T": "X*2"})
    record(kb, {(512, 1): 1})
    assert ids(kb, "M=512") == [1, 2]
    assert ids(kb, "M=512", "X=1") == [2]
    assert ids(kb, "--filter", "T=4") == [1]
    assert ids(kb, "M=1") == []
    assert "nothing is named zz" in kb("runs", "zz=1", status=2).stderr


def test_a_tag_moves(kb):
    record(kb, {(1, 1): 1}, "--tag", "main")
    record(kb, {(1, 1): 1})
    assert "main moved from run 1 to run 2" in kb("tag", "last", "main").stderr
    assert [row["tags"] for row in kb.rows("runs")] == [[], ["main"]]
    assert kb.rows("show", "main")[0]["run"] == 2
    kb("tag", 1, "last", status=2)
    assert "a run and a name" in kb("tag", 1, status=2).stderr


def test_runs_are_filtered_by_their_own_fields(kb):
    for name, tags in (("one", ["--tag", "a", "--tag", "b"]), ("two", [])):
        kb.write("s.yaml", f"name: {name}\nparams: [{{M: 1}}]\nrun: echo Time:1ms\nmeasure: lines")
        kb("s.yaml", *tags)

    def ids(*terms):
        return sorted(run["id"] for run in kb.rows("runs", *terms))

    assert (ids("name=t*"), ids("tag=b"), ids("state=done", "M=1")) == ([2], [1], [1, 2])
    assert ids("state=died") == ids("name=one", "M=2") == []
