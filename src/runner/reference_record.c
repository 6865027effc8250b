#include "runner/reference_record.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    uint64_t problem;
    unsigned sets;
    char how[256]; /* of the first fault */
} Faults;

struct ReferenceRecord {
    const Plan *plan;
    int holders;
    int answers;        /* a descriptor; or -1 */
    GHashTable *faults; /* a set of Faults, found by problem */
};

static GMutex mutex;
static GSList *records;

/* Answers may be large, so they go where the builds do if they can. */
static int open_nameless_file(const Plan *plan)
{
    const char *folders[] = {plan->cache, g_get_tmp_dir()};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(folders[i], "answers-XXXXXX", NULL);
        int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
        if (fd >= 0) {
            unlink(path);
            return fd;
        }
    }
    return -1;
}

ReferenceRecord *reference_record_acquire(const Plan *plan)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
    for (GSList *link = records; link; link = link->next) {
        ReferenceRecord *record = link->data;
        if (record->plan == plan) {
            record->holders++;
            return record;
        }
    }
    ReferenceRecord *record = g_new(ReferenceRecord, 1);
    *record = (ReferenceRecord){plan, 1, open_nameless_file(plan),
                                g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    records = g_slist_prepend(records, record);
    return record;
}

void reference_record_release(ReferenceRecord *record)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
    if (--record->holders)
        return;
    records = g_slist_remove(records, record);
    if (record->answers >= 0)
        close(record->answers);
    g_hash_table_unref(record->faults);
    g_free(record);
}

void reference_record_fill(ReferenceRecord *record, Launch *launch)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
    if (!launch->answers && record->answers >= 0)
        launch->answers = g_strdup_printf("/proc/%d/fd/%d", getpid(), record->answers);
    const Faults *faults = g_hash_table_lookup(record->faults, &launch->problem);
    if (!faults)
        return;
    launch->faulty_sets = faults->sets;
    g_free(launch->fault);
    launch->fault = g_strdup(faults->how);
}

bool reference_record_add_fault(ReferenceRecord *record, const Launch *launch, int input_set,
                                const char *how)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
    Faults *faults = g_hash_table_lookup(record->faults, &launch->problem);
    if (!faults) {
        faults = g_new0(Faults, 1);
        faults->problem = launch->problem;
        g_strlcpy(faults->how, how, sizeof faults->how);
        g_hash_table_add(record->faults, faults);
    }
    faults->sets |= 1U << input_set;
    return !(launch->faulty_sets >> input_set & 1);
}
