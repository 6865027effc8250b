#include "build/lang/toolchain.h"

#include "base/words.h"

static const Toolchain *const toolchains[] = {
    &toolchain_c,    &toolchain_cxx,    &toolchain_cuda,  &toolchain_hip,
    &toolchain_mojo, &toolchain_python, &toolchain_shell, NULL,
};

const Toolchain *toolchain_for(const char *path)
{
    for (const Toolchain *const *toolchain = toolchains; path && *toolchain; toolchain++) {
        for (const char *const *extension = (*toolchain)->extensions; *extension; extension++) {
            if (g_str_has_suffix(path, *extension))
                return *toolchain;
        }
    }
    return NULL;
}

const Toolchain *toolchain_of_compiler(const char *program)
{
    if (g_regex_match_simple("(^|[/-])(cc|c\\+\\+|gcc|g\\+\\+|clang|clang\\+\\+)(-[0-9.]+)?$",
                             program, 0, 0))
        return &toolchain_c;
    g_autofree char *name = g_path_get_basename(program);
    for (const Toolchain *const *toolchain = toolchains; *toolchain; toolchain++) {
        if ((*toolchain)->add_arguments && g_str_equal((*toolchain)->program, name))
            return *toolchain;
    }
    return NULL;
}

char *toolchain_list_extensions(void)
{
    g_autoptr(GPtrArray) extensions = words_new();
    for (const Toolchain *const *toolchain = toolchains; *toolchain; toolchain++)
        words_add(extensions, (*toolchain)->extensions[0]);
    return g_strjoinv(" ", (char **)words_lend(extensions));
}

void toolchain_add_program(const Toolchain *toolchain, GPtrArray *words)
{
    if (!words_add_variable(words, toolchain->variable))
        words_add(words, toolchain->program);
}

GStrv toolchain_defines(const Toolchain *toolchain, const Point *point)
{
    GPtrArray *words = words_new();
    for (int i = 0; i < point->count; i++) {
        if (point->bindings[i].param.flags & PARAM_RUNTIME)
            continue;
        if (toolchain && toolchain->add_define)
            toolchain->add_define(words, &point->bindings[i]);
        else
            toolchain_add_c_define(words, &point->bindings[i]);
    }
    return words_finish(words);
}

void toolchain_add_c_define(GPtrArray *words, const Binding *binding)
{
    Value value = binding->value;
    g_autofree char *text = value_to_string(value.type == VALUE_BOOL ? value_int(value.i) : value);
    words_add_printf(words, "-D%s=%s", binding->param.name, text);
}
