/* kbench convert: writes another tuner's search space as specs. */
#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "convert/convert.h"

static char *spec_path(const char *folder, unsigned step)
{
    g_autofree char *name = g_strdup_printf("%03u.yaml", step);
    return g_build_filename(folder, name, NULL);
}

/* No file is replaced until all of them have been written. */
static bool write_specs(const GPtrArray *specs, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)output_free);
    for (unsigned i = 0; i < specs->len; i++) {
        g_autofree char *path = spec_path(folder, i);
        Output *output = output_new(path, error);
        if (!output)
            return false;
        g_ptr_array_add(outputs, output);
        if (fputs(specs->pdata[i], output->stream) < 0 || fflush(output->stream) != 0)
            return fail_work(error, "%s: %s", path, g_strerror(errno));
    }
    for (unsigned i = 0; i < outputs->len; i++) {
        if (!output_commit(outputs->pdata[i], error))
            return false;
    }
    return true;
}

static bool write_source(const Conversion *conversion, const char *folder, GError **error)
{
    if (!conversion->source)
        return true;
    g_autofree char *path = g_build_filename(folder, conversion->source_path, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    return folder_make(parent, error) &&
           file_write(path, conversion->source, strlen(conversion->source), error);
}

static void report(const Conversion *conversion, const char *folder)
{
    for (unsigned i = 0; i < conversion->notes->len; i++)
        command_note("%s", (const char *)conversion->notes->pdata[i]);
    for (unsigned i = 0; i < conversion->specs->len; i++) {
        g_autofree char *path = spec_path(folder, i);
        g_autofree char *shown = text_printable(path, false);
        puts(shown);
    }
    g_autofree char *next = spec_path(folder, conversion->specs->len);
    if (g_file_test(next, G_FILE_TEST_EXISTS))
        command_note("%s was there before, and is no part of this conversion", next);
}

static int run_convert(const Options *options, GError **error)
{
    GStrv files = options->operands;
    if (!*files || g_strv_length(files) > 2 || !options->output) {
        fail_input(error, "convert needs a file and a folder: kbench convert FILE [SIZES] -o DIR");
        return EXIT_INPUT;
    }
    g_autoptr(Conversion) conversion = convert_file(files[0], files[1], error);
    if (!conversion)
        return EXIT_INPUT;
    if (!folder_make(options->output, error) || !write_source(conversion, options->output, error) ||
        !write_specs(conversion->specs, options->output, error))
        return EXIT_WORK;
    report(conversion, options->output);
    return EXIT_DONE;
}

const Command command_convert = {"convert", "FILE [SIZES] -o DIR",
                                 "write a Tensile or T1 tuning file as specs", FOR_CONVERT,
                                 run_convert};
