// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading cgroups' files, here ordinary ones, and adding up readings that may be nonsense. */
#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/check.h"
#include "profile/cgroup_usage.h"
#include "record/cgroups/counters.h"

#define ID "1234567890123456789012345678901234567890123456789012345678901234"
#define BOX "pod/docker-" ID ".scope"

struct tree {
	char path[PATH_MAX];
	struct cgroup_host host;
	struct cgroup_place places[HIERARCHIES];
	struct cgroup_totals totals;
};

static void set(const struct tree *tree, const char *path, const char *text)
{
	AUTO_CLOSE int fd =
		openat(tree->host.mounts[0].fd, path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	must(fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text));
}

/* The task has gone, so that only the stream's path leads to its cgroup. */
static int make_tree(void **state)
{
	struct container_lead lead = { .id = ID, .path = "/" BOX "/container", .ns_inum = 1 };
	struct tree *tree = calloc(1, sizeof(*tree));
	int root;

	must(tree);
	snprintf(tree->path, PATH_MAX, "%s/cgroups-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	must(mkdtemp(tree->path));
	root = open(tree->path, O_PATH);
	for (int i = 0; i < HIERARCHIES; i++)
		tree->host.mounts[i].fd = i ? -1 : root;
	must(!mkdirat(root, "pod", 0700) && !mkdirat(root, BOX, 0700) &&
	     !mkdirat(root, BOX "/container", 0700));
	assert_int_equal(cgroup_locate(&tree->host, &lead, tree->places), HIERARCHY_UNIFIED);
	assert_string_equal(tree->places[0].own, "./" BOX);
	*state = tree;
	return 0;
}

static int remove_entry(const char *path, const struct stat *st, int kind, struct FTW *walk)
{
	return remove(path);
}

static int remove_tree(void **state)
{
	AUTO_FREE struct tree *tree = *state;

	cgroup_places_deinit(tree->places);
	cgroup_mount_deinit(&tree->host.mounts[0]);
	buf_deinit(&tree->host.text);
	return nftw(tree->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static struct nsd_cgroup_stat read_gain(struct tree *tree)
{
	struct nsd_cgroup_stat gain = { 0 };

	must(cgroup_read(&tree->host, tree->places, &tree->totals, &gain));
	return gain;
}

static void only_gains_count_and_what_has_no_file_is_unknown(void **state)
{
	struct tree *tree = *state;
	struct nsd_cgroup_stat gain;

	set(tree, BOX "/cpu.stat", "usage_usec 500\nuser_usec 1\n");
	set(tree, BOX "/cpu.pressure", "some avg10=0.00 avg60=0.00 avg300=0.00 total=70\n");
	assert_int_equal(read_gain(tree).usage_usec, 0);
	set(tree, BOX "/cpu.stat", "usage_usec 800\nuser_usec 1\n");
	set(tree, BOX "/cpu.pressure", "some avg10=0.00 avg60=0.00 avg300=0.00 total=75\n");
	set(tree, BOX "/memory.events", "low 0\nhigh 0\nmax 9\noom 0\noom_kill 0\n");
	gain = read_gain(tree);
	assert_int_equal(gain.usage_usec, 300);
	assert_int_equal(gain.cpu_some_usec, 5);
	assert_int_equal(gain.memory_max, 0);
	assert_true(cgroup_stat_knows(&gain, COUNTER_MEMORY_MAX));
	assert_false(cgroup_stat_knows(&gain, COUNTER_CPU_FULL));
	assert_false(cgroup_stat_knows(&gain, COUNTER_IO_SOME));
	must(!renameat(tree->host.mounts[0].fd, BOX, tree->host.mounts[0].fd, "removed"));
	must(!mkdirat(tree->host.mounts[0].fd, BOX, 0700));
	assert_false(cgroup_read(&tree->host, tree->places, &tree->totals, &gain));
}

static void the_limit_that_throttles_counts_and_else_the_tightest(void **state)
{
	struct tree *tree = *state;
	struct nsd_cgroup_stat gain;

	set(tree, "pod/cpu.max", "100000 100000\n");
	set(tree, "pod/cpu.stat", "nr_periods 50\nnr_throttled 40\nthrottled_usec 9000\n");
	set(tree, BOX "/cpu.max", "160000 200000\n");
	set(tree, BOX "/cpu.stat", "usage_usec 10\nnr_periods 0\n");
	cgroup_totals_of_new(&tree->totals);
	gain = read_gain(tree);
	assert_true(gain.usage_usec == 10 && gain.quota_usec == 160000 && !gain.flags);
	assert_int_equal(gain.throttled_usec, 0);
	set(tree, "pod/cpu.stat", "nr_periods 60\nnr_throttled 45\nthrottled_usec 9500\n");
	assert_int_equal(read_gain(tree).throttled_usec, 0);
	set(tree, "pod/cpu.stat", "nr_periods 70\nnr_throttled 47\nthrottled_usec 9600\n");
	set(tree, BOX "/cpu.stat", "usage_usec 20\nnr_periods 5\n");
	gain = read_gain(tree);
	assert_true(gain.quota_usec == 100000 && gain.flags == NSD_CGROUP_INHERITED);
	assert_true(gain.nr_periods == 10 && gain.nr_throttled == 2 && gain.throttled_usec == 100);
}

static void a_path_is_found_among_the_hierarchies(void **state)
{
	static const char text[] = "5:cpuset:/a\n4:cpu,cpuacct:/b:c\n1:name=systemd:/d\n0::/e\n";

	assert_memory_equal(cgroup_path_in(text, "cpu"), "/b:c\n", 5);
	assert_memory_equal(cgroup_path_in(text, "cpuacct"), "/b:c\n", 5);
	assert_string_equal(cgroup_path_in(text, NULL), "/e\n");
	assert_null(cgroup_path_in(text, "memory"));
}

static u64 random_time(u64 *seed)
{
	return random_below(seed, 20) ? random_below(seed, 100000) :
					UINT64_MAX - random_below(seed, 2) * (UINT64_MAX / 2);
}

static void check_slices(const struct cgroup_series *series, struct window window)
{
	u64 usage = 0, watched = 0, kills = 0, end = window.since;

	vec_for_each(slice, &series->slices) {
		must(end <= slice->stat.since && slice->stat.until <= window.until);
		end = slice->stat.until;
		usage += slice->stat.usage_usec;
		kills += slice->stat.memory_oom_kill;
		watched += slice->watched;
	}
	assert_int_equal(usage, series->total.stat.usage_usec);
	assert_int_equal(kills, series->total.stat.memory_oom_kill);
	assert_int_equal(watched, series->total.watched);
	must(watched <= window.until - window.since);
}

static void slices_add_up_whatever_the_readings_say(void **state)
{
	for (u64 seed = 1, run = 0; run < 300; run++) {
		struct cgroup_usage usage = { .step = run % 2 ? STEP_OF_READINGS :
								1 + random_below(&seed, 5000) };
		struct window window = { random_below(&seed, 50000), 50000 + run * 100 };
		struct nsd_header start = { .id = NSD_STREAM_START };

		must_succeed(cgroup_usage_feed(&usage, NULL, window, &start));
		for (u64 i = 0; i < (run % 10 == 1 ? 6000 : 30); i++) {
			struct nsd_cgroup_stat stat = {
				.header.id = NSD_CGROUP_STAT,
				.since = run % 10 == 1 ? i * 20 : random_time(&seed),
				.until = run % 10 == 1 ? i * 20 + 15 : random_time(&seed),
				.id_hash = run % 10 == 1 ? 1 : random_below(&seed, 3),
				.flags = run % 10 == 1 ? 0 : random_below(&seed, 16),
				.usage_usec = random_time(&seed),
				.memory_oom_kill = random_below(&seed, 2),
			};

			must_succeed(cgroup_usage_feed(&usage, NULL, window, &stat.header));
		}
		vec_for_each(series, &usage.series) {
			check_slices(series, window);
			must(usage.step != STEP_OF_READINGS || series->slices.len <= 1024);
		}
		cgroup_usage_deinit(&usage);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(only_gains_count_and_what_has_no_file_is_unknown,
						make_tree, remove_tree),
		cmocka_unit_test_setup_teardown(
			the_limit_that_throttles_counts_and_else_the_tightest, make_tree,
			remove_tree),
		cmocka_unit_test(a_path_is_found_among_the_hierarchies),
		cmocka_unit_test(slices_add_up_whatever_the_readings_say),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
