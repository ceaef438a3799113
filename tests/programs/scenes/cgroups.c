// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * cgroups RUN: a made-up capture whose cgroups are read every 20 s, to standard output.
 *
 * Run 1, from 100 to 220 s:
 *
 *   web     uses its limit of half a core and is throttled, until the OOM killer ends it at 160.
 *           From 170 it runs under another id, with a quarter of a core
 *   db      sleeps, except that it waits for I/O for 15 s between 180 and 200
 *   <b>ESC  has only a host name, and waits for memory half of the time
 *   lost    has no pressure files. Its cgroup goes unread after 120
 *   plain   is never read
 *
 * Run 2 follows from 300 to 340 s, and run 3 from 20 to 60 s of another boot. In them web uses a
 * tenth of a core, and db sleeps.
 */
#include <string.h>

#include "capture/cgroup_stat.h"
#include "lib/world.h"

#define SECOND NSEC_PER_SEC
#define USEC 1000000ULL
#define PERIOD 20
#define ALL_KNOWN ((1U << CGROUP_COUNTERS) - 1)
#define HALF_A_CORE .quota_usec = 50000, .period_usec = 100000

static struct world world;

static void begin(u64 seconds, const char *boot_id, u64 boot_second)
{
	struct nsd_stream_start start = {
		.realtime_offset = (s64)(WORLD_EPOCH + boot_second * SECOND),
		.source = NSD_SOURCE_MODULE,
		.flags = NSD_STREAM_FOLLOW | NSD_STREAM_HAS_REALTIME,
		.ns_inum = WORLD_HOST_INUM,
	};

	world_init(&world, 10 * SECOND, 0);
	world.records.len = 0;
	record_begin(&world.records, NSD_STREAM_START);
	start.boot_id = record_add_text(&world.records, 0, boot_id);
	record_end(&world.records, 0, &start, seconds * SECOND);
}

static struct world_task *contain(const char *name, u64 cgroup_id)
{
	struct world_ns *ns = world_unshare(&world, world.host, WORLD_FIRST_INUM + (u32)cgroup_id);
	struct world_task *task = world_process(&world, world.tasks.at[0], ns, name);

	task->cgroup_id = cgroup_id;
	return task;
}

static void add_reading(const char *id, u64 since, u64 until, struct nsd_cgroup_stat stat)
{
	stat.since = since * SECOND;
	stat.until = world.now = until * SECOND;
	stat.id_hash = cgroup_id_hash(id);
	stat.known = stat.known ?: ALL_KNOWN;
	record_put(&world.records, NSD_CGROUP_STAT, &stat, world.now);
}

#define READING(id, since, until, ...) \
	add_reading(id, since, until, (struct nsd_cgroup_stat){ __VA_ARGS__ })

static void add_round(u64 since, u64 until)
{
	struct nsd_cgroup_round round = { .since = since * SECOND,
					  .until = until * SECOND,
					  .period = PERIOD * SECOND };

	world.now = round.until;
	record_put(&world.records, NSD_CGROUP_ROUND, &round, world.now);
}

static void add_first_records(u64 second)
{
	world.now = second * SECOND;
	world_dump(&world);
	world_container(&world, 10, "docker", "web-1", "web");
	world_container_of(&world, 11, "docker", "db-1", "db", "postgres:16");
	add_round(second, second);
	READING("web-1", second, second, HALF_A_CORE);
	READING("db-1", second, second, .usage_usec = 0);
}

static void name_by_host_name(const struct world_task *init, const char *name)
{
	struct nsd_container rec = { .ns_inum = init->ns->inum, .ns_start_time = init->start_time };
	size_t at = record_begin(&world.records, NSD_CONTAINER);

	rec.name = record_add_text(&world.records, at, name);
	record_end(&world.records, at, &rec, world.now);
}

static void add_web(struct world_task *web, u64 now)
{
	bool dies = now == 160;

	if (now <= 160)
		READING("web-1", now - PERIOD, now, HALF_A_CORE, .usage_usec = 10 * USEC,
			.throttled_usec = 8 * USEC, .cpu_some_usec = 7 * USEC, .nr_periods = 200,
			.nr_throttled = 190, .memory_max = dies ? 7 : 0, .memory_oom_kill = dies,
			.flags = dies ? NSD_CGROUP_LAST : 0);
	if (dies)
		world_event(&world, NSD_EXIT, web);
	if (now == 180) {
		world.now = 170 * SECOND;
		world_event(&world, NSD_FORK, contain("nginx", 20));
		world_container_of(&world, 20, "docker", "web-2", "web", "shop:2");
	}
	if (now >= 180)
		READING("web-2", max(now - PERIOD, 170ULL), now, HALF_A_CORE,
			.usage_usec = (now - max(now - PERIOD, 170ULL)) * USEC / 4);
}

static void first_run(struct world_task *web)
{
	struct world_task *odd = contain("odd", 12), *lost = contain("lost", 13);
	u32 without_pressure = ALL_KNOWN & ~((1U << COUNTER_PERIODS) - (1U << COUNTER_CPU_SOME));

	contain("plain", 14);
	add_first_records(100);
	name_by_host_name(odd, "<b>\033");
	world_container(&world, 13, "docker", "lost-1", "lost");
	world_container(&world, 14, "docker", "plain-1", "plain");
	for (u64 now = 120; now <= 220; now += PERIOD) {
		add_web(web, now);
		world_samples(&world, odd->ids[0], odd->ids[0], 1);
		READING("", now - PERIOD, now, .ns_inum = odd->ns->inum,
			.ns_start_time = odd->start_time, .usage_usec = USEC / 10,
			.memory_some_usec = 10 * USEC, .memory_high = 3);
		if (now == 120) {
			READING("lost-1", 100, now, .known = without_pressure,
				.usage_usec = 2 * USEC);
			world_event(&world, NSD_EXIT, lost);
			READING("lost-1", now, now, .known = without_pressure,
				.flags = NSD_CGROUP_LAST | NSD_CGROUP_MISSED);
		}
		if (now == 200)
			READING("db-1", 180, now, .usage_usec = 3 * USEC,
				.io_some_usec = 15 * USEC);
		add_round(now - PERIOD, now);
	}
}

static void later_run(u64 start)
{
	add_first_records(start);
	for (u64 now = start + PERIOD; now <= start + 2 * PERIOD; now += PERIOD) {
		READING("web-1", now - PERIOD, now, HALF_A_CORE, .usage_usec = 2 * USEC);
		add_round(now - PERIOD, now);
	}
}

int main(int argc, char **argv)
{
	long run = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	u64 start = run == 1 ? 100 : run == 2 ? 300 : 20;
	struct world_task *web;

	if (run < 1 || run > 3) {
		fputs("usage: cgroups 1|2|3\n", stderr);
		return 2;
	}
	begin(start,
	      run < 3 ? "aaaaaaaa-0000-4000-8000-000000000001" :
			"bbbbbbbb-0000-4000-8000-000000000002",
	      run < 3 ? 0 : 1000);
	web = contain("nginx", 10);
	contain("postgres", 11);
	if (run == 1)
		first_run(web);
	else
		later_run(start);
	world_mark(&world, NSD_STREAM_END);
	world_save(&world, STDOUT_FILENO, 0);
	world_deinit(&world);
	return 0;
}
