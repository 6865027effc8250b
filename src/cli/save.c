#include "cli/save.h"

#include "analysis/select.h"
#include "base/file.h"
#include "formats/export.h"
#include "formats/listing.h"
#include "formats/ship.h"

static GArray *in_rank_order(const Ranking *ranking, const GArray *rows)
{
    g_autofree bool *chosen = g_new0(bool, ranking->size + 1);
    for (guint i = 0; i < rows->len; i++)
        chosen[select_at(rows, i)] = true;
    GArray *ordered = g_array_sized_new(false, false, sizeof(guint32), rows->len);
    for (size_t i = 0; i < ranking->size; i++) {
        if (chosen[ranking->order[i]])
            g_array_append_val(ordered, ranking->order[i]);
    }
    return ordered;
}

static bool print_sheet(FILE *out, const char *name, const Ranking *ranking, const GArray *rows,
                        GError **error)
{
    Format format;
    if (!format_parse(name, &format, error))
        return false;
    if (format_is_json(format))
        return export_json(out, format, ranking, rows, NULL, NULL, error);
    if (format_is_for_people(format))
        listing_print(out, format, ranking, rows);
    else
        export_csv(out, ranking, rows);
    return true;
}

bool save_results(const char *path, const char *format, const Ranking *ranking, const GArray *rows,
                  char **note, GError **error)
{
    g_autoptr(GArray) ordered = in_rank_order(ranking, rows);
    g_autoptr(Output) output = output_new(path, error);
    if (!output)
        return false;
    if (!ship_has_format(format))
        return print_sheet(output->stream, format, ranking, ordered, error) &&
               output_commit(output, error);
    ShipRequest request = {.ranking = ranking, .rows = ordered, .format = format};
    g_autofree char *text = ship_export(&request, note, error);
    if (text)
        fputs(text, output->stream);
    return text && output_commit(output, error);
}
