#include "core/source_watch.h"

#include "base/file.h"
#include "base/secrets.h"
#include "base/text.h"
#include "build/run_inputs.h"
#include "spec/spec.h"

/* An editor may move a file away before it writes the new one, so a missing file gets longer. */
enum { POLLS_FOR_MISSING_FILE = 25 };

/* The strings are interned. */
typedef struct {
    const char *path;
    InputKind kind;
    const char *accepted, *seen; /* digests */
} WatchedFile;

struct SourceWatch {
    Digests *digests;
    GArray *files;   /* of WatchedFile */
    int quiet_polls; /* since a file was last seen to change */
};

SourceWatch *source_watch_new(void)
{
    SourceWatch *self = g_new0(SourceWatch, 1);
    self->digests = digests_new();
    self->files = g_array_new(false, false, sizeof(WatchedFile));
    return self;
}

void source_watch_free(SourceWatch *self)
{
    g_array_unref(self->files);
    digests_free(self->digests);
    g_free(self);
}

static WatchedFile *file_at(const SourceWatch *self, guint index)
{
    return &g_array_index(self->files, WatchedFile, index);
}

static void add(SourceWatch *self, const char *path, InputKind kind, const char *digest)
{
    WatchedFile file = {text_intern(path), kind, digest, digest};
    for (guint i = 0; i < self->files->len; i++) {
        if (file_at(self, i)->path == file.path)
            return;
    }
    g_array_append_val(self->files, file);
}

void source_watch_add(SourceWatch *self, const char *path)
{
    add(self, path, INPUT_SOURCE, run_inputs_digest_now(self->digests, path, INPUT_SOURCE));
}

/* A run keeps a spec's text, and no digest. One that has a secret sealed in it cannot be compared,
 * and is taken to be as it was. */
static void add_spec(SourceWatch *self, const Run *run, const SpecFile *file)
{
    g_autofree char *path = g_canonicalize_filename(file->path, run->dir);
    g_autofree char *today = file_read_text(path, LARGEST_KEPT_INPUT, NULL);
    g_autofree char *secret = secrets_find_sealed(file->text);
    if (today && !secret && !g_str_equal(today, file->text))
        add(self, path, INPUT_SOURCE, text_intern("another text"));
    else
        source_watch_add(self, path);
}

void source_watch_add_run(SourceWatch *self, History *history, const Run *run)
{
    g_autoptr(GPtrArray) inputs = inputs_sorted(run->inputs);
    for (guint i = 0; i < inputs->len; i++) {
        const Input *input = inputs->pdata[i];
        if (input_kind_is_under_test(input->kind))
            add(self, input->name, input->kind, input->digest);
    }
    g_autoptr(GPtrArray) specs = history_get_spec_files(history, run->id, NULL);
    for (guint i = 0; specs && i < specs->len; i++)
        add_spec(self, run, specs->pdata[i]);
}

const char *source_watch_find_change(SourceWatch *self)
{
    const char *changed = NULL;
    self->quiet_polls = MIN(self->quiet_polls + 1, POLLS_FOR_MISSING_FILE);
    for (guint i = 0; i < self->files->len; i++) {
        WatchedFile *file = file_at(self, i);
        const char *now = run_inputs_digest_now(self->digests, file->path, file->kind);
        if (now != file->seen)
            self->quiet_polls = 0;
        file->seen = now;
        if (!changed && now != file->accepted)
            changed = file->path;
    }
    return changed;
}

static int polls_to_wait(const SourceWatch *self)
{
    for (guint i = 0; i < self->files->len; i++) {
        const WatchedFile *file = file_at(self, i);
        if (file->seen != file->accepted && g_str_equal(file->seen, DIGEST_ABSENT))
            return POLLS_FOR_MISSING_FILE;
    }
    return 1;
}

const char *source_watch_take_save(SourceWatch *self)
{
    const char *changed = source_watch_find_change(self);
    if (!changed || self->quiet_polls < polls_to_wait(self))
        return NULL;
    for (guint i = 0; i < self->files->len; i++)
        file_at(self, i)->accepted = file_at(self, i)->seen;
    return changed;
}
