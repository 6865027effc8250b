#include "cli/upload.h"

#include "base/child.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"

bool upload_check(const Options *options, GError **error)
{
    if (!options->upload)
        return true;
    if (!g_regex_match_simple("^gs://[^/]", options->upload, G_REGEX_RAW, 0))
        return fail_input(error, "--upload: wants gs://BUCKET/PATH, not '%s'", options->upload);
    g_autofree char *program = g_find_program_in_path("gsutil");
    return program || options->run.dry_run ||
           fail_input(error, "--upload: cannot find gsutil (it comes with the Google Cloud CLI)");
}

void upload_folder(const Options *options, const char *dir, const Cancel *cancel)
{
    if (!options->upload)
        return;
    const char *const argv[] = {"gsutil", "cp", "-r", dir, options->upload, NULL};
    g_autoptr(Child) child = child_run(&(ChildRequest){.argv = argv, .cancel = cancel});
    if (child_succeeded(child)) {
        command_note("uploaded %s to %s", dir, options->upload);
        return;
    }
    g_autofree char *cause = child_explain(child);
    g_autofree char *command = text_join_words(argv);
    command_note("the upload failed: %s", cause);
    command_note("nothing is lost; to try again: %s", command);
}
