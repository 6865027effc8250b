/* Exports tuned configs as a spec with an entry for each problem. Both kbench and Modular's tools
 * can read it. */
#include "analysis/select.h"
#include "export/config.h"
#include "spec/emit.h"
#include "spec/weight.h"

/* The source may not build without an idle parameter, so that keeps its value, and is marked. */
static void append_yaml_entry(GString *out, const Run *run, const Point *point, bool with_derived)
{
    const char *lead = "- ";
    for (int i = 0; i < point->count; i++) {
        const Binding *binding = &point->bindings[i];
        if (param_is_weight(binding->param) ||
            (binding->param.flags & PARAM_DERIVED && !with_derived))
            continue;
        emit_param(g_string_append(out, lead), binding->param);
        emit_value(g_string_append(out, ": "), binding->value);
        bool is_idle = run_has_idle_param(run, binding->param.name);
        g_string_append(out,
                        is_idle ? "  # not tuned: it changed no binary and no launch\n" : "\n");
        lead = "  ";
    }
}

static bool write_tuning_yaml(ConfigExport *export, G_GNUC_UNUSED GError **error)
{
    GString *out = export->out;
    g_string_append(out, "# Written by kbench: an entry for each problem.\n");
    config_export_append_remarks(export, "# ");
    const Spec *spec = export->request->spec;
    /* Modular's tools want every value, but a kernel's reference may have to derive its own. */
    bool derives = spec && spec->kernel && spec->space->subspaces->len == 1;
    if (spec)
        emit_settings(out, spec);
    else
        emit_entry(
            g_string_append(out, "# These results came with no spec: to run it, add a `file`.\n"),
            "name", export->table->run->name);
    if (derives)
        emit_derived(out, spec->space->subspaces->pdata[0]);
    g_string_append(out, "problem: [");
    for (guint i = 0; i < export->problem->len; i++)
        emit_text(g_string_append(out, i ? ", " : ""),
                  config_export_name(export, config_export_param(export->problem, i)));
    g_string_append(out, "]\nparams:\n");
    for (guint entry = 0; entry < export->rows->len; entry++) {
        g_autoptr(Point) point = table_point(export->table, select_at(export->rows, entry));
        append_yaml_entry(out, export->table->run, point, !derives);
    }
    return true;
}

const ConfigFormat config_tuning_yaml = {
    write_tuning_yaml,
    "For an untuned shape, Modular's dispatch matches N and K and takes the next M upward.",
    .rule = UNSEEN_NEXT_TOKENS};
