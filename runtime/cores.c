/* cores.c: a container sees every core of its machine, but is throttled beyond its quota. */
#include "runtime/cores.h"

#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GROUP_PATH_SIZE = 1024 };

/* The number in this position of a one-line file, or 0. */
static long long read_setting(const char *folder, const char *name, int position) {
    char path[2 * GROUP_PATH_SIZE], line[64], *next = line;
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path) return 0;
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    long long value = 0;
    if (fgets(line, sizeof line, file))
        for (int i = 0; i <= position; i++) value = strtoll(next, &next, 10);
    fclose(file);
    return value;
}

static int group_cores(const char *folder, bool unified) {
    long long quota = read_setting(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota <= 0) return INT_MAX;
    long long period =
        unified ? read_setting(folder, "cpu.max", 1) : read_setting(folder, "cpu.cfs_period_us", 0);
    if (period <= 0 || quota / period >= INT_MAX) return INT_MAX;
    return (int)((quota - 1) / period + 1);
}

static int lineage_cores(const char *root, bool unified, char *group) {
    int cores = INT_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char folder[GROUP_PATH_SIZE];
        *end = '\0';
        int length = snprintf(folder, sizeof folder, "%s%s%s", root, unified ? "" : "/cpu", group);
        int own = length < (int)sizeof folder ? group_cores(folder, unified) : INT_MAX;
        if (own < cores) cores = own;
    }
    return cores;
}

static bool lists_cpu(char *controllers) {
    char *rest = NULL;
    for (char *name = strtok_r(controllers, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
        if (strcmp(name, "cpu") == 0) return true;
    return false;
}

int tl_cgroup_cores(const char *root, const char *membership) {
    int cores = INT_MAX;
    FILE *file = fopen(membership, "re");
    if (!file) return cores;
    /* Each line is ID:CONTROLLERS:GROUP; version 2 lists no controllers. */
    for (char line[GROUP_PATH_SIZE]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group) continue;
        *group++ = '\0';
        bool unified = *controllers == '\0';
        int own = unified || lists_cpu(controllers) ? lineage_cores(root, unified, group) : INT_MAX;
        if (own < cores) cores = own;
    }
    fclose(file);
    return cores;
}

static int affinity_cores(void) {
#ifdef CPU_COUNT
    cpu_set_t set;
    if (sched_getaffinity(getpid(), sizeof set, &set) == 0) return CPU_COUNT(&set);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

int tl_usable_cores(void) {
    static atomic_int known;
    int cores = atomic_load_explicit(&known, memory_order_relaxed);
    if (cores) return cores;
    int quota = tl_cgroup_cores("/sys/fs/cgroup", "/proc/self/cgroup");
    cores = affinity_cores();
    if (quota < cores) cores = quota;
    atomic_store_explicit(&known, cores, memory_order_relaxed);
    return cores;
}
