#include "runtime/cores.h"
#include "support.h"

#include <limits.h>
#include <sched.h>
#include <sys/stat.h>

TEST(the_affinity_mask_limits_the_default) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(tl_threads(), 1);
}

TEST(the_tightest_ancestor_wins) {
    mkdir("pod", 0777);
    mkdir("pod/job", 0777);
    write_text("membership", "0::/pod/job\n");
    write_text("pod/job/cpu.max", "max 100000\n");
    assert_int_equal(tl_cgroup_cores(".", "membership"), INT_MAX);
    write_text("cpu.max", "800000 100000\n");
    assert_int_equal(tl_cgroup_cores(".", "membership"), 8);
    write_text("pod/cpu.max", "250000 100000\n");
    assert_int_equal(tl_cgroup_cores(".", "membership"), 3);
}

TEST(version_1_is_read_even_where_the_group_is_mounted_as_the_root) {
    mkdir("cpu", 0777);
    write_text("membership", "5:cpuset:/\n4:cpu,cpuacct:/docker/1f\n");
    write_text("cpu/cpu.cfs_period_us", "100000\n");
    write_text("cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(tl_cgroup_cores(".", "membership"), INT_MAX);
    write_text("cpu/cpu.cfs_quota_us", "50000\n");
    assert_int_equal(tl_cgroup_cores(".", "membership"), 1);
    assert_int_equal(tl_cgroup_cores(".", "missing"), INT_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(the_affinity_mask_limits_the_default),
        TEST_IN_FOLDER(the_tightest_ancestor_wins),
        TEST_IN_FOLDER(version_1_is_read_even_where_the_group_is_mounted_as_the_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
