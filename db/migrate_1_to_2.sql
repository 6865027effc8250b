-- Turns a history of format 1 into one of format 2, within one transaction. It must leave the same
-- tables, columns (in their order), indexes and views as schema.sql makes.

-- config_of_args is in format1.c.
ALTER TABLE runs ADD COLUMN config TEXT;
UPDATE runs SET config = config_of_args(args, dir);

ALTER TABLE runs ADD COLUMN error TEXT;

CREATE TABLE wanted_tags (
    run  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    PRIMARY KEY (run, name)
) WITHOUT ROWID;

CREATE TABLE tries (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    run     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    base    INTEGER NOT NULL,
    changes TEXT NOT NULL
);

ALTER TABLE inputs ADD COLUMN kind TEXT NOT NULL DEFAULT 'file';
CREATE TABLE sources (
    sha256  TEXT PRIMARY KEY NOT NULL,
    content BLOB NOT NULL
);

-- kbench's own sources change with an upgrade, and that must not keep a stopped run from resuming.
DELETE FROM inputs
WHERE path GLOB '*/include/kbench.h' OR path GLOB '*/include/kbench.py'
   OR path GLOB '*/include/kbench_entry.c*';

ALTER TABLE results ADD COLUMN fully_checked INTEGER;
ALTER TABLE results ADD COLUMN unchecked TEXT;
ALTER TABLE attempts ADD COLUMN fully_checked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN unchecked TEXT;
ALTER TABLE results ADD COLUMN costs TEXT;

ALTER TABLE proposals ADD COLUMN further TEXT;
ALTER TABLE proposals ADD COLUMN violation REAL NOT NULL DEFAULT 0;
