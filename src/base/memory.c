/* A figure that the system does not give is NaN here, which fmin passes over. */
#include "base/memory.h"

#include "base/context.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    KIB = 1024,
    AMOUNT_CAPACITY = 32
};

/* Asking the system takes longer than a small job does. */
static const double SMALL_REQUEST = 64e6;

/* The names that one version of control groups gives to its files and their entries. */
typedef struct Hierarchy {
    const char *controller; /* as on its line of /proc/self/cgroup */
    const char *mount, *limit, *usage, *active_cache, *inactive_cache;
} Hierarchy;

static const Hierarchy HIERARCHIES[] = {
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_active_file ", "total_inactive_file "},
    {"::", "/sys/fs/cgroup", "memory.max", "memory.current", "active_file ", "inactive_file "},
};

static FILE *open_under(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The whole number after `key`, on the first line that starts with it. */
static double read_figure(const char *folder, const char *name, const char *key) {
    FILE *file = open_under(folder, name);
    if (!file)
        return NAN;
    char line[256];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, key, strlen(key)) == 0;
    (void)fclose(file);
    if (!found)
        return NAN;
    char *start = line + strlen(key);
    char *end = NULL;
    double figure = (double)strtoull(start, &end, 10);
    return end == start ? (double)NAN : figure;
}

/* Page cache counts as usage, but the kernel gives it up before it kills. */
static double left_in_group(const Hierarchy *hierarchy, const char *folder) {
    double limit = read_figure(folder, hierarchy->limit, "");
    double cache = read_figure(folder, "memory.stat", hierarchy->active_cache) +
                   read_figure(folder, "memory.stat", hierarchy->inactive_cache);
    return limit - fmax(0, read_figure(folder, hierarchy->usage, "") - fmax(0, cache));
}

/* Every ancestor's limit binds. A container may see its own group as the hierarchy's top. */
static double left_in_lineage(const char *root, const Hierarchy *hierarchy, char *group) {
    double left = NAN;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char folder[PATH_MAX];
        if (snprintf(folder, sizeof folder, "%s%s%s", root, hierarchy->mount, group) < PATH_MAX)
            left = fmin(left, left_in_group(hierarchy, folder));
    }
    return left;
}

static double left_in_control_groups(const char *root) {
    FILE *file = open_under(root, "proc/self/cgroup");
    if (!file)
        return NAN;
    double left = NAN;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        char *rest = line + strcspn(line, ":");
        for (size_t i = 0; i < sizeof HIERARCHIES / sizeof *HIERARCHIES; i++) {
            size_t length = strlen(HIERARCHIES[i].controller);
            if (strncmp(rest, HIERARCHIES[i].controller, length) == 0)
                left = fmin(left, left_in_lineage(root, &HIERARCHIES[i], rest + length));
        }
    }
    (void)fclose(file);
    return left;
}

static double left_under_limit(const char *root, struct rlimit limit, const char *usage) {
    if (limit.rlim_cur == RLIM_INFINITY)
        return NAN;
    return (double)limit.rlim_cur - fmax(0, KIB * read_figure(root, "proc/self/status", usage));
}

double memory_available(const char *root) {
    double left = KIB * read_figure(root, "proc/meminfo", "MemAvailable:");
    if (isnan(left))
        left = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    left = fmin(left, left_in_control_groups(root));
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        left = fmin(left, left_under_limit(root, limit, "VmSize:"));
    if (getrlimit(RLIMIT_DATA, &limit) == 0)
        left = fmin(left, left_under_limit(root, limit, "VmData:"));
    return fmax(0, left);
}

static void format_amount(double bytes, int digits, char text[AMOUNT_CAPACITY]) {
    static const char *const UNITS[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB", NULL};
    int unit = 0;
    for (; bytes >= 999.5 && UNITS[unit + 1]; unit++)
        bytes /= 1000;
    (void)snprintf(text, AMOUNT_CAPACITY, "%.*g %s", digits, bytes, UNITS[unit]);
}

mercer_status mercer_context_check_memory(mercer_context *context, double bytes,
                                          const char *purpose) {
    REQUIRE(context, purpose);
    if (!context->memory && bytes < SMALL_REQUEST)
        return MERCER_OK;
    double budget = context->memory ? (double)context->memory : memory_available("");
    if (bytes <= budget)
        return MERCER_OK;
    char needed[AMOUNT_CAPACITY] = "";
    char allowed[AMOUNT_CAPACITY] = "";
    /* As many digits as tell the two apart. */
    for (int digits = 3; digits <= 15 && strcmp(needed, allowed) == 0; digits++) {
        format_amount(bytes, digits, needed);
        format_amount(budget, digits, allowed);
    }
    return FAIL(context, MERCER_OUT_OF_MEMORY,
                context->memory ? "%s needs %s of memory, but the budget is %s"
                                : "%s needs %s of memory, but only %s is available",
                purpose, needed, allowed);
}
