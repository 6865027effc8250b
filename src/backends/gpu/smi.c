#include "backends/gpu/smi.h"

#include <string.h>

#include "base/child.h"
#include "base/csv.h"
#include "base/error.h"
#include "base/text.h"

static GPtrArray *ask_for_rows(const char *const *argv)
{
    g_autofree char *program = g_find_program_in_path(argv[0]);
    g_autofree char *text = program ? child_ask(argv, NULL) : NULL;
    return text ? csv_read_rows(text, NULL) : NULL;
}

static bool is_index(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

static void add_gpu(GArray *devices, const char *index, const char *identity, const char *model,
                    const char *driver)
{
    Device device = {
        .model = model ? text_intern(model) : NULL,
        .identity = identity ? text_intern(identity) : NULL,
        .driver = driver ? text_intern(driver) : NULL,
        .token = text_intern(index),
    };
    g_array_append_val(devices, device);
}

void smi_list_nvidia(GArray *devices)
{
    g_autoptr(GPtrArray) rows = ask_for_rows((const char *[]){
        "nvidia-smi", "--query-gpu=index,uuid,name,driver_version", "--format=csv,noheader", NULL});
    for (guint i = 0; rows && i < rows->len; i++) {
        char **cells = rows->pdata[i];
        if (g_strv_length(cells) == 4 && is_index(cells[0]))
            add_gpu(devices, cells[0], cells[1], cells[2], cells[3]);
    }
}

static const char *cell_under(char **header, char **cells, const char *name)
{
    for (; *header && *cells; header++, cells++) {
        if (g_ascii_strcasecmp(*header, name) == 0 && !g_str_equal(*cells, "N/A"))
            return *cells;
    }
    return NULL;
}

/* rocm-smi's rows begin with card0, card1 and so on. */
void smi_list_amd(GArray *devices)
{
    g_autoptr(GPtrArray) rows = ask_for_rows(
        (const char *[]){"rocm-smi", "--showproductname", "--showuniqueid", "--csv", NULL});
    for (guint i = 1; rows && i < rows->len; i++) {
        char **header = rows->pdata[0], **cells = rows->pdata[i];
        const char *id = cell_under(header, cells, "Unique ID");
        g_autofree char *identity =
            id && g_str_has_prefix(id, "0x") ? g_strconcat("GPU-", id + 2, NULL) : NULL;
        if (g_str_has_prefix(cells[0], "card") && is_index(cells[0] + 4))
            add_gpu(devices, cells[0] + 4, identity, cell_under(header, cells, "Card series"),
                    NULL);
    }
}

bool smi_check_persistence(GError **error)
{
    g_autoptr(GPtrArray) rows = ask_for_rows(
        (const char *[]){"nvidia-smi", "--query-gpu=persistence_mode", "--format=csv", NULL});
    for (guint i = 0; rows && i < rows->len; i++) {
        if (g_strv_contains(rows->pdata[i], "Disabled"))
            return fail_work(error,
                             "a GPU's persistence mode is disabled, so its clocks may vary (enable "
                             "it with `nvidia-smi -pm 1`, or give --skip-clock-check)");
    }
    return true;
}
