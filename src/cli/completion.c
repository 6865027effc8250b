#include "cli/completion.h"

#include "core/options.h"
#include "export/formats.h"

/* Both scripts have a case for each command, which lists its options, and then one for each of
 * those that takes only certain values. The rest is left to the shell's completion of files. */

static void print_options(const char *pattern, OptionUsers user)
{
    printf("    %s) offers='", pattern);
    for (const Option *option = option_table; option->name; option++) {
        if (option_is_for(option, user))
            printf(" %s", option->name);
    }
    puts("' ;;");
}

/* Returns the values to offer for an option of a command, or NULL if there is no list of them. */
static GStrv list_choices(const Option *option, OptionUsers user)
{
    if (!g_str_equal(option->name, "--format"))
        return option_choices(option);
    if (user & (FOR_RUN | FOR_RESUME | FOR_SHOW))
        return output_format_names(OUTPUT_IN_SHOW);
    return user == FOR_BEST ? output_format_names(OUTPUT_IN_BEST) : NULL;
}

static void print_choices(const char *command, OptionUsers user)
{
    for (const Option *option = option_table; option->name; option++) {
        g_auto(GStrv) choices = option_is_for(option, user) ? list_choices(option, user) : NULL;
        g_autofree char *words = choices ? g_strjoinv(" ", choices) : NULL;
        if (words)
            printf("    %s:%s) offers='%s' ;;\n", command, option->name, words);
    }
}

/* Sets `offers` from `command`, `previous`, `word` and `place`. */
static void print_offers(const Command *const *commands)
{
    puts("    case $word in -*) case $command in");
    print_options("kbench-tui", FOR_TUI);
    for (const Command *const *command = commands + 1; *command; command++)
        print_options((*command)->name, (*command)->user);
    print_options("*", commands[0]->user);
    puts("    esac ;; *) case $command:$previous in");
    print_choices("kbench-tui", FOR_TUI);
    for (const Command *const *command = commands; *command; command++)
        print_choices((*command)->name, (*command)->user);
    print_choices("*[./]*", commands[0]->user);
    printf("    esac ;; esac\n    [[ $place != 1 || $word == -* || $command == kbench-tui ]] || "
           "offers='");
    for (const Command *const *command = commands; *command; command++)
        printf(" %s", (*command)->name);
    puts("'");
}

static const char bash_head[] =
    "_kbench() {\n"
    "    local offers= word=$2 previous=$3 place=$COMP_CWORD command=${COMP_WORDS[1]}\n"
    "    [[ $1 != *kbench-tui ]] || command=kbench-tui";
static const char bash_tail[] =
    "    mapfile -t COMPREPLY < <(compgen -W \"$offers\" -- \"$word\")\n"
    "}\n"
    "complete -o default -F _kbench kbench kbench-tui";
static const char zsh_head[] =
    "#compdef kbench kbench-tui\n"
    "    local offers= word=$PREFIX previous=$words[CURRENT-1] place=$((CURRENT - 1))\n"
    "    local command=$words[2]\n"
    "    [[ $words[1] != *kbench-tui ]] || command=kbench-tui";
static const char zsh_tail[] = "    compadd -- ${=offers} || _files";

void completion_print(const char *shell, const Command *const *commands)
{
    bool bash = g_str_equal(shell, "bash");
    puts(bash ? bash_head : zsh_head);
    print_offers(commands);
    puts(bash ? bash_tail : zsh_tail);
}
