#include "base/memory.h"
#include "base/scratch.h"

static void put(const char *path, const char *text) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char folder[100];
        (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    write_text(path, text);
}

static void put_machine(const char *groups) {
    put("proc/meminfo", "MemTotal:   9000 kB\nMemFree:  10 kB\nMemAvailable:   4000 kB\n");
    put("proc/self/cgroup", groups);
}

static void a_set_budget_binds_at_any_size(void **state) {
    Fixture *f = *state;
    mercer_context_set_memory(f->context, 1000000);
    assert_ok(f, mercer_context_check_memory(f->context, 1e6, "it"));
    assert_fails(f, mercer_context_check_memory(f->context, 8e10, "the Gram matrix"),
                 MERCER_OUT_OF_MEMORY,
                 "the Gram matrix needs 80 GB of memory, but the budget is 1 MB");
    assert_fails(f, mercer_context_check_memory(f->context, 1000100, "it"), MERCER_OUT_OF_MEMORY,
                 "needs 1.0001 MB");
    mercer_context_set_memory(f->context, UINT64_MAX);
    assert_ok(f, mercer_context_check_memory(f->context, 1e18, "it"));
}

static void the_default_budget_is_this_machine(void **state) {
    Fixture *f = *state;
    assert_ok(f, mercer_context_check_memory(f->context, 7e7, "it"));
    assert_fails(f, mercer_context_check_memory(f->context, 2.5e15, "it"), MERCER_OUT_OF_MEMORY,
                 "it needs 2.5 PB of memory, but only");
}

static void without_proc_it_is_physical_memory(void **state) {
    (void)state;
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    assert_true(memory_available(".") > 7e7 && memory_available(".") <= physical);
    put_machine("0::/\n");
    assert_close(memory_available("."), 4096000, 0);
}

static void the_tightest_version_2_ancestor_binds(void **state) {
    (void)state;
    put_machine("0::/jobs/one\n");
    put("sys/fs/cgroup/jobs/one/memory.max", "max\n");
    put("sys/fs/cgroup/jobs/one/memory.current", "100\n");
    assert_close(memory_available("."), 4096000, 0);
    put("sys/fs/cgroup/jobs/memory.max", "9000\n");
    put("sys/fs/cgroup/jobs/memory.current", "8000\n");
    put("sys/fs/cgroup/jobs/memory.stat", "file 900\ninactive_file 500\nactive_file 200\n");
    assert_close(memory_available("."), 1700, 0);
    put("sys/fs/cgroup/jobs/one/memory.max", "50\n");
    assert_close(memory_available("."), 0, 0);
}

static void a_version_1_container_sees_its_group_at_the_top(void **state) {
    (void)state;
    put_machine("5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9000\n");
    put("sys/fs/cgroup/memory/memory.usage_in_bytes", "8000\n");
    put("sys/fs/cgroup/memory/memory.stat",
        "inactive_file 1\nactive_file 1\ntotal_inactive_file 30\ntotal_active_file 4\n");
    assert_close(memory_available("."), 1034, 0);
}

/* The limits are far above what any process maps, and the made-up usage is just below them. */
static bool limits_bind(Fixture *f) {
    (void)f;
    rlim_t limit = (rlim_t)1 << 50;
    return setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0 &&
           memory_available(".") == 24 * 1024 &&
           setrlimit(RLIMIT_DATA, &(struct rlimit){limit, limit}) == 0 &&
           memory_available(".") == 6 * 1024;
}

static void resource_limits_leave_what_is_unused(void **state) {
    put_machine("");
    put("proc/self/status", "VmSize:\t1099511627752 kB\nVmData:\t1099511627770 kB\n");
    assert_true(succeeds_in_child(limits_bind, *state));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_set_budget_binds_at_any_size),
        SCRATCH_TEST(the_default_budget_is_this_machine),
        SCRATCH_TEST(without_proc_it_is_physical_memory),
        SCRATCH_TEST(the_tightest_version_2_ancestor_binds),
        SCRATCH_TEST(a_version_1_container_sees_its_group_at_the_top),
        SCRATCH_TEST(resource_limits_leave_what_is_unused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
