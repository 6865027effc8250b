/* Reads the limits that control groups put on this process, as Slurm and containers do. */
#pragma once

/* `root` is "" except in tests, where it stands before /proc and /sys. */

/* Returns the bytes of memory that this process may use: the machine's, or a lower limit. */
double cgroup_memory_bytes(const char *root);
/* Returns the cores' worth of time that it may use, or INFINITY. */
double cgroup_cpu_quota(const char *root);
