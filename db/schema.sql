-- The history, in its newest format. A change here needs a step in migrate_1_to_2.sql.
--
-- Moments are seconds since 1970, and durations are in the unit that their name gives. Lists are
-- JSON arrays, in which NaN is null and infinity is 9e999. Keys of points are 64-bit hashes, kept
-- as signed integers. To delete a run whole, turn foreign_keys on and delete its row in `runs`.
-- The views at the end are the easy way in for your own queries.

CREATE TABLE runs (
    id            INTEGER PRIMARY KEY AUTOINCREMENT, -- never used twice; its byte in the lock file
    uuid          TEXT NOT NULL UNIQUE,
    name          TEXT NOT NULL,
    stem          TEXT NOT NULL,              -- begins the labels of its points
    state         TEXT NOT NULL,              -- running, paused, done, stopped or died; one that is
                                              -- running or paused with its lock free has also died
    request       TEXT NOT NULL DEFAULT 'run', -- to its engine: run, pause or stop
    change        INTEGER NOT NULL DEFAULT 0, -- grows with each commit and each revised result
    started       REAL NOT NULL,
    ended         REAL,
    dir           TEXT,                       -- the working directory, with links resolved
    args          TEXT NOT NULL,              -- list: the words after `kbench run`, only to be shown
    problem       TEXT NOT NULL,              -- list: the parameters that make up the problem
    guessed       INTEGER NOT NULL,           -- 1 if nobody gave that split
    plain         INTEGER NOT NULL,           -- 1 if it leaves nothing to tune
    objective     TEXT,                       -- the metric to rank by; NULL for time
    maximise      INTEGER NOT NULL,
    results       INTEGER NOT NULL DEFAULT 0, -- these three count its rows in `results`
    ok            INTEGER NOT NULL DEFAULT 0,
    failed        INTEGER NOT NULL DEFAULT 0,
    total         INTEGER,                    -- points in the mesh; NULL while that is unknown
    finished      INTEGER NOT NULL DEFAULT 0, -- points that have their results
    builds        INTEGER NOT NULL DEFAULT 0,
    builds_done   INTEGER NOT NULL DEFAULT 0,
    builds_cached INTEGER NOT NULL DEFAULT 0,
    elapsed_s     REAL NOT NULL DEFAULT 0,    -- over all its resumptions
    note          TEXT,                       -- what it waits for, or why it stopped
    import_hash   TEXT UNIQUE,                -- of the file that it was imported from
    sweep_key     TEXT,                       -- equal in all partitions of one sweep
    rerun_of      TEXT,                       -- the uuid of the run whose builds it measured again
    config        TEXT,                       -- JSON object: dir, specs, and each option by its name
    error         TEXT                        -- a failure that no terminal may have shown
);

CREATE TABLE tags (
    name TEXT PRIMARY KEY NOT NULL,
    run  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE
);
CREATE INDEX tags_by_run ON tags (run);

-- Tags that another run has. Each moves to this run with its first result that is not a failure.
CREATE TABLE wanted_tags (
    run  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    PRIMARY KEY (run, name)
) WITHOUT ROWID;

-- The circumstances of a run: host, cpu, commit, compiler, flags, device, driver, seed, ...
CREATE TABLE facts (
    run   INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name  TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (run, name)
) WITHOUT ROWID;

-- Where a run's time went: enumerating, building, measuring, searching.
CREATE TABLE timings (
    run     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name    TEXT NOT NULL,
    seconds REAL NOT NULL,
    PRIMARY KEY (run, name)
) WITHOUT ROWID;

-- A run's own copy of its specs, shapes and pools.
CREATE TABLE spec_files (
    run  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    seq  INTEGER NOT NULL,
    path TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (run, seq)
);

-- The files and the variables that a run's results depend on.
CREATE TABLE inputs (
    run    INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    path   TEXT NOT NULL, -- or the name of a variable
    sha256 TEXT NOT NULL, -- or a shorter digest, for a variable, a system library or large data
    kind   TEXT NOT NULL DEFAULT 'file', -- source, script, library, system library, data or
                                         -- variable; `file` in a run of format 1
    PRIMARY KEY (run, path)
) WITHOUT ROWID;

-- The content of the sources and scripts in `inputs`, with <secret:NAME> in place of each secret.
CREATE TABLE sources (
    sha256  TEXT PRIMARY KEY NOT NULL,
    content BLOB NOT NULL
);

-- What each member of a live run's pools is doing.
CREATE TABLE workers (
    run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    seq      INTEGER NOT NULL,
    name     TEXT NOT NULL,
    activity TEXT, -- NULL when idle
    since    REAL NOT NULL,
    PRIMARY KEY (run, seq)
) WITHOUT ROWID;

-- Partitions and Slurm tasks: runs in other files, whose results flow into one run here.
CREATE TABLE tasks (
    uuid     TEXT PRIMARY KEY NOT NULL,  -- of the run in that file
    run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    number   INTEGER NOT NULL,           -- m and n of its partition m:n
    count    INTEGER NOT NULL,
    host     TEXT,
    state    TEXT NOT NULL,
    change   INTEGER NOT NULL,           -- these three say how much of that file has been merged,
    results  INTEGER NOT NULL,           -- so that merging twice adds nothing
    attempts INTEGER NOT NULL            -- the id of the last
);
CREATE INDEX tasks_by_run ON tasks (run);

-- Each distinct value of each parameter of a run. Points are lists of these ids.
CREATE TABLE bindings (
    run   INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    id    INTEGER NOT NULL, -- from 1, with no gap
    name  TEXT NOT NULL,    -- without its $
    flags INTEGER NOT NULL, -- 1 written with a $, 2 derived, 4 from --shapes
    type  TEXT NOT NULL,    -- missing, none, bool, int, float or text
    value,                  -- a float that is NULL is NaN
    PRIMARY KEY (run, id)
) WITHOUT ROWID;

CREATE TABLE metrics (
    run  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    id   INTEGER NOT NULL, -- from 1, with no gap
    name TEXT NOT NULL,
    PRIMARY KEY (run, id)
) WITHOUT ROWID;

-- One binary, or the failure to make it.
CREATE TABLE builds (
    id      INTEGER PRIMARY KEY,
    run     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    key     TEXT,             -- in the build cache
    command TEXT,
    status  TEXT NOT NULL,    -- built, build-failed or timeout
    error   TEXT,
    path    TEXT,
    cached  INTEGER NOT NULL,
    wall_ms REAL,
    metrics TEXT,             -- JSON object: name to number
    log     TEXT
);
CREATE INDEX builds_by_run ON builds (run);

-- A result is known by (point_key, occurrence, part), which the run's one writer keeps distinct.
-- It may be revised, and never removed. Its rank is not stored.
CREATE TABLE results (
    run         INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    seq         INTEGER NOT NULL, -- from 0, with no gap, in order of arrival
    change      INTEGER,          -- the run's change number at its last revision; NULL if none
    point_key   INTEGER NOT NULL, -- of the mesh's point, without input_id
    occurrence  INTEGER NOT NULL, -- a mesh may repeat a point
    part        INTEGER NOT NULL, -- one execution may give several results
    position    INTEGER NOT NULL, -- in the mesh; only for display
    point       TEXT NOT NULL,    -- list of bindings.id
    status      TEXT NOT NULL,    -- ok, built, build-failed, run-failed, timeout, wrong,
                                  -- no-result or skipped
    stage       TEXT NOT NULL,    -- finalist, measured or eliminated
    verified    INTEGER,          -- NULL if that is unknown
    time_ms     REAL,
    samples     TEXT,             -- list: those that count, in ms
    metrics     TEXT,             -- JSON object: metrics.id to number
    error       TEXT,
    device      TEXT,
    flags       TEXT,             -- warnings, with a space between
    build       INTEGER,          -- builds.id
    reuse_key   TEXT,             -- equal where build, arguments and device model are
    reused_from TEXT,             -- the uuid of the run that measured it, if another did
    fully_checked INTEGER,        -- 1 if a kernel passed the full check, 0 if it had the quick one
    unchecked   TEXT,             -- the checks that were not possible, with commas between
    costs       TEXT,             -- list: if the objective is a metric, its value in each execution,
                                  -- inverted if it is maximised
    PRIMARY KEY (run, seq)
) WITHOUT ROWID;
CREATE INDEX results_revised ON results (run, change) WHERE change IS NOT NULL;
CREATE INDEX results_to_reuse ON results (reuse_key) WHERE reuse_key IS NOT NULL;

-- Every execution of a point, warm-ups and retries too. Rows are only appended.
CREATE TABLE attempts (
    id          INTEGER PRIMARY KEY,
    run         INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    point_key   INTEGER NOT NULL,
    occurrence  INTEGER NOT NULL,
    build       INTEGER,          -- builds.id
    phase       TEXT NOT NULL,    -- warm-up, sample, final or check
    status      TEXT NOT NULL,
    error       TEXT,
    command     TEXT,
    dir         TEXT,
    device      TEXT,
    exit_status INTEGER NOT NULL, -- 128 + N after signal N
    started     REAL,
    wall_ms     REAL,
    verified    INTEGER,          -- NULL if that is unknown
    flags       TEXT,
    readings    TEXT,             -- list of {"input_id", "samples", "metrics"}
    reports     TEXT,             -- list: the CSV files that it wrote, one a rank
    artifacts   TEXT,             -- list: the paths of the files that were kept
    out         TEXT,             -- the head and tail of its standard output and error
    err         TEXT,
    fully_checked INTEGER NOT NULL DEFAULT 0, -- these two as in `results`
    unchecked   TEXT
);
CREATE INDEX attempts_by_point ON attempts (run, point_key, occurrence);

-- What a search was told of each point that it asked for. A result may be revised after that, so
-- these are what a resumed search is replayed from.
CREATE TABLE proposals (
    run       INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    point_key INTEGER NOT NULL,
    position  INTEGER NOT NULL, -- the order in which it was asked for
    cost      REAL,             -- the objective, made so that lower is better; NULL if it failed
    further   TEXT,             -- list: the costs by the other objectives, if it has them all
    violation REAL NOT NULL DEFAULT 0, -- how far it is from meeting the constraints
    PRIMARY KEY (run, point_key)
) WITHOUT ROWID;

-- The configs that `kbench try` has asked for. Each is deleted once it has met the winner.
CREATE TABLE tries (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    run     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    base    INTEGER NOT NULL, -- results.seq of the result that is changed
    changes TEXT NOT NULL     -- list of NAME=VALUE
);

-- A row a result:  SELECT time_ms FROM result_rows WHERE json_extract(params, '$.M') = 256
-- As in kbench's own JSON, a number that is not finite is null here.
CREATE VIEW result_rows AS
SELECT r.run, r.seq,
       (SELECT json_group_object(b.name, CASE
                   WHEN b.type = 'bool' THEN json(CASE WHEN b.value THEN 'true' ELSE 'false' END)
                   WHEN b.value IN (9e999, -9e999) THEN NULL
                   ELSE b.value END)
        FROM json_each(r.point) AS e
        CROSS JOIN bindings AS b ON b.run = r.run AND b.id = e.value) AS params,
       r.status, r.stage, r.verified, r.time_ms, r.samples AS samples_ms,
       (SELECT json_group_object(m.name, CASE WHEN abs(e.value) < 9e999 THEN e.value END)
        FROM json_each(r.metrics) AS e
        CROSS JOIN metrics AS m ON m.run = r.run AND m.id = CAST(e.key AS INTEGER)) AS metrics,
       r.error, r.device, r.flags
FROM results AS r;

-- A row a sample that counts.
CREATE VIEW sample_rows AS
SELECT r.run, r.seq, e.key AS sample, e.value AS time_ms
FROM results AS r, json_each(r.samples) AS e;
