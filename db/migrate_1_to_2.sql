-- Turns a history of format 1 into one of format 2, within one transaction. It must leave the same
-- tables, columns (in their order), indexes and views as schema.sql makes.

-- config_of_args is in format1.c.
ALTER TABLE runs ADD COLUMN config TEXT;
UPDATE runs SET config = config_of_args(args, dir);
