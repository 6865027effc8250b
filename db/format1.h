/* What the migration from format 1 needs beyond plain SQL. */
#pragma once

#include "db/sql.h"

/* Defines the SQL function config_of_args(args, dir). It returns the stored form of a RunConfig
 * (see core/run_options.h), or NULL if `args` is not the command line of a run. */
void format1_add_functions(Sql *sql);
