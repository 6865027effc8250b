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
    "ENVIRONMENT", "*HYDRA_BOOTSTRAP*", "HYDRA_LAUNCHER_*", "*_plm_slurm_args", "PBS_*", "LSB_*",
    "*_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK",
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
