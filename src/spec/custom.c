#include "spec/custom.h"

#include <glob.h>
#include <string.h>

#include "spec/custom_key.h"
#include "spec/source.h"

static void custom_free(void *data)
{
    Custom *custom = data;
    g_free(custom->path);
    g_free(custom->where);
    g_free(custom);
}

static void add_file(const SpecReader *reader, const Node *node, const char *path, bool named)
{
    GPtrArray *customs = reader->spec->space->customs;
    g_autofree char *absolute = g_canonicalize_filename(path, reader->spec->work_dir);
    for (unsigned i = 0; i < customs->len; i++) {
        Custom *earlier = customs->pdata[i];
        if (g_str_equal(earlier->path, absolute)) {
            earlier->named |= named;
            return;
        }
    }
    Custom *custom = g_new(Custom, 1);
    *custom =
        (Custom){source_stem(path), g_steal_pointer(&absolute), reader_where(reader, node), named};
    g_ptr_array_add(customs, custom);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_matches(const SpecReader *reader, const Node *node)
{
    g_autofree char *dir = source_folder_of(reader->path, reader->spec->work_dir);
    g_autoptr(GString) literal = g_string_new(NULL);
    for (const char *at = dir; *at; at++)
        g_string_append_printf(literal, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
    g_autofree char *pattern = g_canonicalize_filename(node->text, literal->str);
    glob_t found = {0};
    if (glob(pattern, GLOB_NOSORT, NULL, &found))
        reader_warn(reader, node, "no file matches %s", node->text);
    else
        qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare_paths);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (g_file_test(found.gl_pathv[i], G_FILE_TEST_IS_REGULAR))
            add_file(reader, node, found.gl_pathv[i], false);
    }
    globfree(&found);
}

bool custom_read(const SpecReader *reader, const Node *node, GError **error)
{
    reader->spec->space->customs = g_ptr_array_new_with_free_func(custom_free);
    for (int i = 0; i < reader_count(node); i++) {
        const Node *item = reader_item(node, i);
        g_autofree char *path = reader_path(reader, item, error);
        if (!path)
            return false;
        if (strpbrk(item->text, "*?[") && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            add_matches(reader, item);
        else
            add_file(reader, item, path, true);
    }
    return true;
}

const Custom *custom_at(const Spec *spec, unsigned index)
{
    const GPtrArray *customs = spec->space->customs;
    return customs && index < customs->len ? customs->pdata[index] : NULL;
}

const char *custom_source(const Spec *spec, const Point *point, const char *usual)
{
    Value name = custom_at(spec, 0) ? point_get(point, PARAM_CUSTOM) : value_missing();
    const Custom *custom;
    for (unsigned i = 0; name.type == VALUE_TEXT && (custom = custom_at(spec, i)); i++) {
        if (g_str_equal(custom->name, name.text))
            return custom->path;
    }
    return usual;
}

Point *custom_strip(const Spec *spec, const Point *point)
{
    Point *stripped = point_copy(point);
    if (!custom_source(spec, point, NULL))
        return stripped;
    stripped->count = 0;
    for (int i = 0; i < point->count; i++) {
        if (!g_str_equal(point->bindings[i].param.name, PARAM_CUSTOM))
            stripped->bindings[stripped->count++] = point->bindings[i];
    }
    return stripped;
}
