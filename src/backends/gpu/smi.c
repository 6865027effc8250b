#include "backends/gpu/smi.h"

#include <string.h>

#include "base/child.h"
#include "base/csv.h"
#include "base/json_read.h"
#include "base/text.h"
#include "base/words.h"

static char *ask(const char *const *argv)
{
    g_autofree char *program = g_find_program_in_path(argv[0]);
    return program ? child_ask(argv, NULL) : NULL;
}

static GPtrArray *ask_for_rows(const char *const *argv)
{
    g_autofree char *text = ask(argv);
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
static void list_with_rocm_smi(GArray *devices)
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

/* Newer releases wrap the list in an object. The serial number is rocm-smi's unique id. */
static void list_with_amd_smi(GArray *devices)
{
    g_autofree char *text = ask((const char *[]){"amd-smi", "static", "--asic", "--json", NULL});
    g_autoptr(json_object) top = text ? json_parse(text, strlen(text)) : NULL;
    json_object *gpus = json_get(top, "gpu_data") ? json_get(top, "gpu_data") : top;
    for (size_t i = 0; i < json_length(gpus); i++) {
        json_object *gpu = json_at(gpus, i), *asic = json_get(gpu, "asic");
        const char *serial = json_get_text(asic, "asic_serial");
        guint64 id = serial ? g_ascii_strtoull(serial, NULL, 16) : 0;
        g_autofree char *identity =
            id ? g_strdup_printf("GPU-%016" G_GINT64_MODIFIER "x", id) : NULL;
        g_autofree char *index = g_strdup_printf("%d", (int)json_get_int(gpu, "gpu"));
        if (asic)
            add_gpu(devices, index, identity, json_get_text(asic, "market_name"), NULL);
    }
}

/* The two tools may name a model differently. rocm-smi is asked first, so that a machine's runs
 * stay comparable for as long as it has that tool. */
void smi_list_amd(GArray *devices)
{
    list_with_rocm_smi(devices);
    if (!devices->len)
        list_with_amd_smi(devices);
}

enum { UUID, PERSISTENCE, BUSY_PERCENT, DISPLAY, WATTS, DEFAULT_WATTS, FIELD_COUNT };

static void add_hazards(char **cells, bool all, GPtrArray *sentences)
{
    if (g_str_equal(cells[PERSISTENCE], "Disabled"))
        words_add(sentences, "persistence mode is off, so each new process waits for the driver "
                             "and starts on low clocks (root can run `nvidia-smi -pm 1`)");
    if (!all)
        return;
    double busy = g_ascii_strtod(cells[BUSY_PERCENT], NULL);
    double watts = g_ascii_strtod(cells[WATTS], NULL);
    double default_watts = g_ascii_strtod(cells[DEFAULT_WATTS], NULL);
    if (busy >= 5)
        words_add_printf(sentences, "other work keeps it %.0f%% busy", busy);
    if (g_str_equal(cells[DISPLAY], "Enabled"))
        words_add(sentences, "it drives a display, which interrupts kernels");
    if (watts > 0 && watts < default_watts)
        words_add_printf(sentences, "its power cap is %.0f W, under the default of %.0f W", watts,
                         default_watts);
}

void smi_list_nvidia_hazards(const char *identity, bool all, GPtrArray *sentences)
{
    const char *query = "--query-gpu=uuid,persistence_mode,utilization.gpu,display_active,"
                        "power.limit,power.default_limit";
    g_autoptr(GPtrArray) rows =
        ask_for_rows((const char *[]){"nvidia-smi", query, "--format=csv,noheader", NULL});
    for (guint i = 0; rows && i < rows->len; i++) {
        char **cells = rows->pdata[i];
        if (g_strv_length(cells) == FIELD_COUNT && g_str_equal(cells[UUID], identity))
            add_hazards(cells, all, sentences);
    }
}
