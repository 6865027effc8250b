/* Finds the command that the command line names, and runs it. */
#include "config.h"

#include <errno.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/cmd_triton.h"
#include "cli/command.h"
#include "cli/completion.h"
#include "core/subprocess.h"

static const Command *const commands[] = {
    &command_run,    &command_resume, &command_stop,  &command_try,     &command_steer,
    &command_mesh,   &command_runs,   &command_show,  &command_diff,    &command_retune,
    &command_bisect, &command_trend,  &command_check, &command_why,     &command_code,
    &command_best,   &command_plot,   &command_trace, &command_import,  &command_convert,
    &command_tag,    &command_rm,     &command_gc,    &command_devices, &command_doctor,
    &command_new,    &command_triton, NULL,
};

static void print_overview(void)
{
    puts("kbench builds, measures and ranks every point of a parameter mesh.\n\nCommands:");
    for (const Command *const *command = commands; *command; command++) {
        g_autofree char *usage = g_strjoin(" ", (*command)->name, (*command)->operands, NULL);
        enum { COLUMN = 28 };
        if (strlen(usage) < COLUMN)
            printf("  %-*s%s\n", COLUMN, usage, (*command)->summary);
        else
            printf("  %s\n  %*s%s\n", usage, COLUMN, "", (*command)->summary);
    }
    puts("\n`kbench COMMAND --help` lists a command's options; see also `man kbench`.\n"
         "`kbench SPEC...` is `kbench run SPEC...`, whose options are:");
    options_print_help(stdout, FOR_RUN);
}

static void print_help(const Command *command)
{
    printf("Usage: kbench %s [OPTION...] %s\n\n%s\n\nOptions:\n", command->name, command->operands,
           command->summary);
    options_print_help(stdout, command->user);
}

static const Command *find_command(const char *word)
{
    const Command *const *command = commands;
    while (*command && !g_str_equal((*command)->name, word))
        command++;
    return *command;
}

/* A first word that is no command is a spec, unless it looks more like a mistyped command. */
static bool check_first_word(const char *word, GError **error)
{
    if (strpbrk(word, "./-") || g_file_test(word, G_FILE_TEST_EXISTS))
        return true;
    const char *names[G_N_ELEMENTS(commands)] = {NULL};
    for (size_t i = 0; commands[i]; i++)
        names[i] = commands[i]->name;
    g_autofree char *suggestion = text_suggestion(word, names);
    return fail_input(error, "no command or spec is named %s%s", word,
                      *suggestion ? suggestion : " (see --help)");
}

static int dispatch(const char **args, GError **error)
{
    if (!*args || (g_str_equal(*args, "help") && !args[1])) {
        print_overview();
        return EXIT_DONE;
    }
    if (g_str_equal(*args, TRITON_RUN_ARGUMENT))
        return cmd_triton_serve_run(args + 1, error);
    const char *asking_for_help[] = {args[1], "--help", NULL};
    if (g_str_equal(*args, "help"))
        args = asking_for_help;
    const Command *named = find_command(*args), *command = named ? named : &command_run;
    if (!named && !check_first_word(*args, error))
        return EXIT_INPUT;
    g_autoptr(Options) options = options_parse(args + (named != NULL), command->user, error);
    if (!options)
        return EXIT_INPUT;
    if (options->version)
        puts(PACKAGE_STRING);
    else if (options->completion)
        completion_print(options->completion, commands);
    else if (options->help && named)
        print_help(command);
    else if (options->help)
        print_overview();
    else
        return command->run(options, error);
    return EXIT_DONE;
}

/* `bazel run` starts us in a folder of its own, and names the user's in this variable. This
 * happens before any path is read, and is the only time that kbench changes its folder. */
static bool enter_working_directory(GError **error)
{
    const char *dir = g_getenv("BUILD_WORKING_DIRECTORY");
    return !dir || !*dir || chdir(dir) == 0 ||
           fail_input(error, "BUILD_WORKING_DIRECTORY: %s: %s", dir, g_strerror(errno));
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    subprocess_serve(argv);
    setlocale(LC_CTYPE, "");
    g_autoptr(GError) error = NULL;
    int status =
        enter_working_directory(&error) ? dispatch((const char **)argv + 1, &error) : EXIT_INPUT;
    if (!error)
        return status;
    command_note("%s", error->message);
    return error_exit_status(error);
}
