#include "runner/reference_record.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

typedef struct {
    uint64_t problem;
    uint64_t sets;
    char how[256]; /* of the first fault */
} Faults;

struct ReferenceRecord {
    const Plan *plan;
    int holders;
    int answers;        /* a descriptor; or -1 */
    GHashTable *faults; /* a set of Faults, found by problem */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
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

static ReferenceRecord *find_record(const Plan *plan)
{
    for (GSList *link = records; link; link = link->next) {
        if (((ReferenceRecord *)link->data)->plan == plan)
            return link->data;
    }
    ReferenceRecord *record = g_new(ReferenceRecord, 1);
    *record = (ReferenceRecord){plan, 0, open_nameless_file(plan),
                                g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    records = g_slist_prepend(records, record);
    return record;
}

ReferenceRecord *reference_record_acquire(const Plan *plan)
{
    pthread_mutex_lock(&mutex);
    ReferenceRecord *record = find_record(plan);
    record->holders++;
    pthread_mutex_unlock(&mutex);
    return record;
}

void reference_record_release(ReferenceRecord *record)
{
    pthread_mutex_lock(&mutex);
    if (--record->holders == 0) {
        records = g_slist_remove(records, record);
        if (record->answers >= 0)
            close(record->answers);
        g_hash_table_unref(record->faults);
        g_free(record);
    }
    pthread_mutex_unlock(&mutex);
}

void reference_record_fill(ReferenceRecord *record, Launch *launch)
{
    pthread_mutex_lock(&mutex);
    if (!launch->answers && record->answers >= 0)
        launch->answers = g_strdup_printf("/proc/%d/fd/%d", getpid(), record->answers);
    const Faults *faults = g_hash_table_lookup(record->faults, &launch->problem);
    if (faults) {
        launch->faulty_sets = faults->sets;
        g_free(launch->fault);
        launch->fault = g_strdup(faults->how);
    }
    pthread_mutex_unlock(&mutex);
}

bool reference_record_add_fault(ReferenceRecord *record, const Launch *launch, int input_set,
                                const char *how)
{
    pthread_mutex_lock(&mutex);
    Faults *faults = g_hash_table_lookup(record->faults, &launch->problem);
    if (!faults) {
        faults = g_new0(Faults, 1);
        faults->problem = launch->problem;
        g_strlcpy(faults->how, how, sizeof faults->how);
        g_hash_table_add(record->faults, faults);
    }
    faults->sets |= UINT64_C(1) << input_set;
    pthread_mutex_unlock(&mutex);
    return !(launch->faulty_sets >> input_set & 1);
}
