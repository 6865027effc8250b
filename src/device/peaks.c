#include "device/peaks.h"

#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "base/json_read.h"

static char *find_path(const char *model)
{
    g_autofree char *name = file_safe_name(model);
    return g_strdup_printf("%s/kbench/peaks/%s.json", g_get_user_data_dir(), name);
}

static double read_rate(json_object *object, const char *key)
{
    double rate = json_get_number(object, key);
    return isfinite(rate) && rate > 0 ? rate : 0;
}

DevicePeaks device_peaks_find(const char *model)
{
    g_autofree char *path = model ? find_path(model) : NULL;
    g_autofree char *text = path ? file_read(path, 1 << 16, NULL, NULL) : NULL;
    g_autoptr(json_object) object = text ? json_parse(text, strlen(text)) : NULL;
    return (DevicePeaks){read_rate(object, "gbps"), read_rate(object, "gflops")};
}

bool device_peaks_store(const char *model, DevicePeaks peaks, GError **error)
{
    g_autoptr(GString) text = g_string_new("{");
    json_put_text(text, "model", model);
    json_put_value(text, "gbps", value_float(peaks.gbps));
    json_put_value(text, "gflops", value_float(peaks.gflops));
    g_string_append(text, "}\n");
    g_autofree char *path = find_path(model);
    g_autofree char *folder = g_path_get_dirname(path);
    return folder_make(folder, error) && file_write(path, text->str, text->len, error);
}
