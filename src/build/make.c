#include "build/make.h"

#include <string.h>

#include "base/words.h"

void make_add_remake_variable(GPtrArray *env)
{
    const char *flags = g_getenv("MAKEFLAGS") ? g_getenv("MAKEFLAGS") : "";
    /* The variable may begin with a word of options that has no dash. */
    bool has_letters = strcspn(flags, " ") == strspn(flags, G_CSET_a_2_z G_CSET_A_2_Z);
    words_add_printf(env, "MAKEFLAGS=B%s%s", has_letters ? "" : " ", flags);
}
