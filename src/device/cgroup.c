#include "device/cgroup.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

/* Returns the number at that place in a file's line. It is NAN for `max` and -1, which mean that
 * there is no limit. */
static double read_number(const char *folder, const char *name, guint place)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = file_read(path, 4096, NULL, NULL);
    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", -1);
    return place < g_strv_length(words) && g_ascii_isdigit(*words[place])
               ? g_ascii_strtod(words[place], NULL)
               : NAN;
}

static double read_memory(const char *folder)
{
    return fmin(fmin(read_number(folder, "memory.max", 0), read_number(folder, "memory.high", 0)),
                read_number(folder, "memory.limit_in_bytes", 0));
}

static double read_quota(const char *folder)
{
    return fmin(read_number(folder, "cpu.max", 0) / read_number(folder, "cpu.max", 1),
                read_number(folder, "cpu.cfs_quota_us", 0) /
                    read_number(folder, "cpu.cfs_period_us", 0));
}

/* A line of /proc/self/cgroup is ID:CONTROLLERS:PATH, with no controllers in version 2. The limit
 * of every group above the process's own applies too. */
static double find_least(const char *root, double (*read_limit)(const char *folder))
{
    g_autofree char *list = g_strconcat(root, "/proc/self/cgroup", NULL);
    g_autofree char *text = file_read(list, 1 << 20, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    double least = INFINITY;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        for (bool is_within = g_strv_length(fields) == 3; is_within;) {
            g_autofree char *folder =
                g_strconcat(root, "/sys/fs/cgroup/", fields[1], fields[2], NULL);
            least = fmin(least, read_limit(folder));
            char *slash = strrchr(fields[2], '/');
            if ((is_within = slash != NULL))
                *slash = '\0';
        }
    }
    return least;
}

double cgroup_memory_bytes(const char *root)
{
    double machine = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return fmin(machine, find_least(root, read_memory));
}

double cgroup_cpu_quota(const char *root)
{
    return find_least(root, read_quota);
}
