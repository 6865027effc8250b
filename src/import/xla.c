/* Lists OpenXLA's results.json among the importers. Its reader is beside its writer, in compat. */
#include "compat/xla/results.h"
#include "import/import.h"

static bool recognises(const ImportSource *source)
{
    return xla_results_recognise(source->json);
}

static bool read_results(const ImportSource *source, Table *table, GError **error)
{
    return xla_results_read(source->json, table, import_put_cells, error);
}

const Importer importer_xla = {.name = "xla", .recognises = recognises, .read = read_results};
