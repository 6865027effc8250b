#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/file.h"
#include "device/cgroup.h"

static void put(const char *root, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    assert_true(folder_make(folder, NULL) && file_write(path, text, strlen(text), NULL));
}

static void test_a_job_s_limit_binds_its_steps(G_GNUC_UNUSED void **state)
{
    g_autofree char *root = g_dir_make_tmp("cgroup-XXXXXX", NULL);
    put(root, "proc/self/cgroup", "0::/slurm/job_7/step_0\n");
    put(root, "sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n");
    put(root, "sys/fs/cgroup/slurm/job_7/step_0/cpu.max", "max 100000\n");
    assert_true(cgroup_memory_bytes(root) > 1 << 26 && isinf(cgroup_cpu_quota(root)));
    put(root, "sys/fs/cgroup/slurm/job_7/memory.max", "1048576\n");
    put(root, "sys/fs/cgroup/cpu.max", "150000 100000\n");
    assert_true(cgroup_memory_bytes(root) == 1 << 20 && cgroup_cpu_quota(root) == 1.5);
    file_remove_tree(root);
}

/* A container sees its own group at the top, under a path that is not there. */
static void test_version_1_in_a_container(G_GNUC_UNUSED void **state)
{
    g_autofree char *root = g_dir_make_tmp("cgroup-XXXXXX", NULL);
    put(root, "proc/self/cgroup", "5:cpu,cpuacct:/docker/1f\n4:memory:/docker/1f\n");
    put(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "2097152\n");
    put(root, "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    put(root, "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    assert_true(cgroup_memory_bytes(root) == 2 << 20 && isinf(cgroup_cpu_quota(root)));
    file_remove_tree(root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_job_s_limit_binds_its_steps),
        cmocka_unit_test(test_version_1_in_a_container),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
