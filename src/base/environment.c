#include "base/environment.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/words.h"

enum { HASH_DIGITS = 16 };

/* These are shell patterns. Keep the list in kbench(1) equal to this one. */
static const char *const ignored[] = {
    /* A login and its shell. */
    "_", "PWD", "OLDPWD", "SHLVL", "SHELL", "USER", "LOGNAME", "HOSTNAME", "MAIL", "MOTD_SHOWN",
    "PS[0-4]", "PROMPT_COMMAND", "HIST*SIZE", "HISTFILE", "HISTCONTROL", "TMPDIR", "SSH_*",
    "SUDO_*", "XDG_*", "DBUS_*", "GPG_*", "KRB5CCNAME", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
    "SESSION_MANAGER", "DESKTOP_*", "GNOME_*", "KDE_*", "INVOCATION_ID", "JOURNAL_STREAM",
    "SYSTEMD_EXEC_PID", "WSL_*", "DIRENV_*", "STARSHIP_*", "ATUIN_*",
    /* A terminal or an editor. */
    "TERM", "TERM_*", "TERMCAP", "COLORTERM", "COLORFGBG", "NO_COLOR", "LS_COLORS", "COLUMNS",
    "LINES", "PAGER", "EDITOR", "VISUAL", "TMUX", "TMUX_*", "STY", "WINDOW", "WINDOWID", "ZELLIJ*",
    "VTE_VERSION", "KONSOLE_*", "KITTY_*", "ALACRITTY_*", "WEZTERM_*", "ITERM_*", "LC_TERMINAL*",
    "WT_*", "VSCODE_*", "GIT_ASKPASS", "JPY_*",
    /* A job of a CI service or a batch system, and the devices that it was given. */
    "CI", "CI_*", "GITHUB_*", "RUNNER_*", "ACTIONS_*", "GITLAB_*", "BUILDKITE*", "CIRCLE_*",
    "TRAVIS_*", "JENKINS_*", "HUDSON_*", "BUILD_ID", "BUILD_NUMBER", "BUILD_TAG", "BUILD_URL",
    "BUILD_DISPLAY_NAME", "JOB_NAME", "JOB_URL", "RUN_*_URL", "EXECUTOR_NUMBER", "NODE_NAME",
    "GIT_COMMIT", "GIT_PREVIOUS_*", "GIT_BRANCH", "PYTEST_CURRENT_TEST", "SLURM_*", "SLURMD_*",
    "PBS_*", "LSB_*", "*_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
    /* Where kbench keeps its own things. */
    "KBENCH_DB", "KBENCH_LOCK_DIR", "KBENCH_CHILD"};

bool environment_counts(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++) {
        if (fnmatch(ignored[i], name, 0) == 0)
            return false;
    }
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GStrv list_names(void)
{
    GStrv names = g_listenv();
    qsort(names, g_strv_length(names), sizeof *names, compare_names);
    return names;
}

GStrv environment_hashes(void)
{
    GPtrArray *hashes = words_new();
    g_auto(GStrv) names = list_names();
    for (char **name = names; *name; name++) {
        if (!environment_counts(*name))
            continue;
        g_autofree char *entry = g_strconcat(*name, "=", g_getenv(*name), NULL);
        g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, entry, -1);
        words_add_printf(hashes, "%s=%.*s", *name, HASH_DIGITS, hash);
    }
    return words_finish(hashes);
}

char *environment_digest(void)
{
    g_auto(GStrv) hashes = environment_hashes();
    g_autofree char *joined = g_strjoinv("\n", hashes);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, joined, -1);
}

bool environment_is_secret(const char *name)
{
    const char *token = strcasestr(name, "TOKEN");
    const char *key = strcasestr(name, "KEY");
    return (token && !strcasestr(name, "TOKENIZER")) || (key && !strcasestr(name, "KEYBOARD")) ||
           strcasestr(name, "SECRET") || strcasestr(name, "PASSW");
}

/* A value such as that of MAX_TOKENS=4096 is no secret, and masking it would garble every log. */
static bool is_worth_masking(const char *value)
{
    size_t length = value ? strlen(value) : 0;
    if (length < 4 || (length < 6 && strspn(value, "0123456789") == length))
        return false;
    return g_ascii_strcasecmp(value, "true") != 0 && g_ascii_strcasecmp(value, "false") != 0;
}

static int compare_longest_first(const void *a, const void *b)
{
    return (int)strlen(g_getenv(*(char *const *)b)) - (int)strlen(g_getenv(*(char *const *)a));
}

char *environment_mask(const char *text)
{
    if (!text)
        return NULL;
    g_auto(GStrv) names = g_listenv();
    g_autoptr(GPtrArray) secrets = g_ptr_array_new();
    for (char **name = names; *name; name++) {
        if (environment_is_secret(*name) && is_worth_masking(g_getenv(*name)))
            g_ptr_array_add(secrets, *name);
    }
    /* One secret may be a part of another. */
    g_ptr_array_sort(secrets, compare_longest_first);
    GString *masked = g_string_new(text);
    for (guint i = 0; i < secrets->len; i++) {
        g_autofree char *reference = g_strdup_printf("${%s}", (char *)secrets->pdata[i]);
        g_string_replace(masked, g_getenv(secrets->pdata[i]), reference, 0);
    }
    return g_string_free(masked, false);
}

GStrv environment_unexpanded(void)
{
    GPtrArray *entries = words_new();
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        words_add_printf(entries, "%s=${%s}", *name, *name);
    return words_finish(entries);
}
