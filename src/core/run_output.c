#include "core/run_output.h"

#include <string.h>

#include "analysis/select.h"
#include "base/file.h"
#include "compat/modular/output.h"
#include "core/export.h"
#include "db/results.h"
#include "measure/parser.h"

/* With a format that appends, -o names that format's report, and the merged files keep their usual
 * name. */
static const char *merged_name(const RunOutput *output, const OutputFormat *format)
{
    return format->append && output->name ? MODULAR_OUTPUT_NAME : output->name;
}

bool run_output_check(const Plan *plan, const RunOutput *output, GError **error)
{
    const OutputFormat *format = output_format_for_show(output->format, false, error);
    return format && modular_output_check(plan, merged_name(output, format), error);
}

static void warn_of_wall_times(const Table *table, const Notes *notes)
{
    size_t count = 0;
    for (size_t row = 0; row < table_size(table); row++) {
        const char *flags = table_row(table, row)->flags;
        if (flags && strstr(flags, FLAG_WALL_TIME))
            count++;
    }
    if (count)
        notes_add(notes,
                  "warning: no usable trace, so the wall time stands in, for %zu of %zu results "
                  "(`kbench show --logs` says why)",
                  count, table_size(table));
}

bool run_output_write(History *history, int64_t run, const Plan *plan, const char *dir,
                      const RunOutput *output, const Notes *notes, GError **error)
{
    const OutputFormat *format = output_format_for_show(output->format, false, error);
    g_autoptr(Table) table = format ? history_load_table(history, run, error) : NULL;
    if (!table)
        return false;
    warn_of_wall_times(table, notes);
    if (!modular_output_write(history, table, plan, dir, merged_name(output, format), error))
        return false;
    /* A stopped run is appended only once it has been finished, so that no line comes twice. */
    if (!format->append || table->run->state != RUN_DONE || g_strcmp0(output->name, "-") == 0)
        return true;
    g_autoptr(GArray) rows = select_in_mesh_order(table);
    g_autofree char *here = g_get_current_dir();
    const char *place = output->name ? output->name : dir;
    /* In the run's own folder the name stays as it was typed, so that the note shows it that way.
     */
    g_autofree char *absolute = file_path_from(plan->spec->work_dir, place);
    if (!g_str_equal(here, plan->spec->work_dir))
        place = absolute;
    return export_append(place, format, table, rows, notes, error);
}
