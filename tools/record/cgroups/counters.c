// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/cgroups/counters.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/proc_file.h"

#define INNER_LEVEL 0
#define OWN_LEVEL 1
#define ONE_CHILD_LINKS 3
#define THROTTLING \
	(1U << COUNTER_THROTTLED | 1U << COUNTER_PERIODS | 1U << COUNTER_THROTTLED_PERIODS)

/* With a newline before its first line, so that each key has one. */
struct file_text {
	char bytes[1024];
};

struct cgroup_reading {
	struct cgroup_totals *totals;
	struct nsd_cgroup_stat *gain;
	u32 known;
	bool gained;
	struct file_text text;
};

/* These files give all their text to the first read. Leaves @text empty on failure. */
static bool read_text(int dir, const char *path, struct file_text *text)
{
	AUTO_CLOSE int fd = dir < 0 ? -1 : openat(dir, path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -1 : read(fd, text->bytes + 1, sizeof(text->bytes) - 2);

	text->bytes[0] = '\n';
	text->bytes[1 + max(got, (ssize_t)0)] = '\0';
	return got > 0;
}

/* Leaves *@value alone unless @text starts with a digit. */
static bool parse_number(const char *text, u64 *value)
{
	if (!text || *text < '0' || *text > '9')
		return false;
	*value = strtoull(text, NULL, 10);
	return true;
}

static bool find_number(const struct file_text *text, const char *key, u64 *value)
{
	return parse_number(proc_value(text->bytes, key), value);
}

/* Version 1 lets a counter be reset. */
static u64 increase(u64 before, u64 now)
{
	return now - min(before, now);
}

static void take(struct cgroup_reading *reading, enum cgroup_counter counter, u64 value)
{
	struct cgroup_totals *totals = reading->totals;
	u64 gain = totals->known >> counter & 1 ? increase(totals->values[counter], value) : 0;

	cgroup_counters(reading->gain)[counter] += gain;
	totals->values[counter] = value;
	reading->known |= 1U << counter;
	reading->gained |= !!gain;
}

static void take_key(struct cgroup_reading *reading, enum cgroup_counter counter, const char *key)
{
	u64 value;

	if (find_number(&reading->text, key, &value))
		take(reading, counter, value);
}

static void read_usage(struct cgroup_reading *reading, const int dirs[HIERARCHIES])
{
	u64 ns;

	if (read_text(dirs[HIERARCHY_UNIFIED], "cpu.stat", &reading->text))
		take_key(reading, COUNTER_USAGE, "\nusage_usec ");
	else if (dirs[HIERARCHY_UNIFIED] < 0 &&
		 read_text(dirs[HIERARCHY_CPUACCT], "cpuacct.usage", &reading->text) &&
		 find_number(&reading->text, "\n", &ns))
		take(reading, COUNTER_USAGE, ns / NSEC_PER_USEC);
}

static void read_pressure(struct cgroup_reading *reading, int dir, const char *file,
			  enum cgroup_counter some)
{
	static const char *const lines[] = { "\nsome ", "\nfull " };

	read_text(dir, file, &reading->text);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		const char *line = strstr(reading->text.bytes, lines[i]);
		u64 total;

		if (line && parse_number(proc_value(line, " total="), &total))
			take(reading, some + i, total);
	}
}

static void read_memory_events(struct cgroup_reading *reading, const int dirs[HIERARCHIES])
{
	static const char *const keys[] = { "\nlow ", "\nhigh ", "\nmax ", "\noom ",
					    "\noom_kill " };

	if (read_text(dirs[HIERARCHY_UNIFIED], "memory.events", &reading->text))
		for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
			take_key(reading, COUNTER_MEMORY_LOW + i, keys[i]);
	if (read_text(dirs[HIERARCHY_MEMORY], "memory.failcnt", &reading->text))
		take_key(reading, COUNTER_MEMORY_MAX, "\n");
	if (read_text(dirs[HIERARCHY_MEMORY], "memory.oom_control", &reading->text))
		take_key(reading, COUNTER_OOM_KILL, "\noom_kill ");
}

/* The walk from a container's cgroup up to the mount. */
struct limit_search {
	int mount;
	bool version_1;
	char path[PATH_MAX];
	struct file_text text;
	struct cpu_limit worst; /* with what its counters gained */
	bool worst_is_inherited, any_is_inherited;
};

static bool read_at_level(struct limit_search *search, const char *name)
{
	char path[PATH_MAX + NAME_MAX];

	snprintf(path, sizeof(path), "%s/%s", search->path, name);
	return read_text(search->mount, path, &search->text);
}

/* No limit is "max" in version 2, and -1 in version 1. */
static void read_quota(struct limit_search *search, struct cpu_limit *limit)
{
	limit->quota_usec = limit->period_usec = 0;
	if (!read_at_level(search, search->version_1 ? "cpu.cfs_quota_us" : "cpu.max") ||
	    !find_number(&search->text, "\n", &limit->quota_usec))
		return;
	if (search->version_1)
		read_at_level(search, "cpu.cfs_period_us");
	find_number(&search->text, search->version_1 ? "\n" : " ", &limit->period_usec);
	if (!limit->period_usec)
		limit->quota_usec = 0;
}

static void read_throttling(struct limit_search *search, struct cpu_limit *limit)
{
	u64 ns;

	limit->known |= read_at_level(search, "cpu.stat");
	find_number(&search->text, "\nnr_periods ", &limit->nr_periods);
	find_number(&search->text, "\nnr_throttled ", &limit->nr_throttled);
	find_number(&search->text, "\nthrottled_usec ", &limit->throttled_usec);
	if (find_number(&search->text, "\nthrottled_time ", &ns))
		limit->throttled_usec = ns / NSEC_PER_USEC;
}

static bool is_worse(const struct cpu_limit *a, const struct cpu_limit *b)
{
	if (a->throttled_usec != b->throttled_usec)
		return a->throttled_usec > b->throttled_usec;
	return a->quota_usec &&
	       (!b->quota_usec || a->quota_usec * b->period_usec < b->quota_usec * a->period_usec);
}

static void weigh_level(struct limit_search *search, struct cpu_limit *limit, bool inherited)
{
	struct cpu_limit before = *limit, gain;

	read_quota(search, limit);
	/* Without a limit, its counters stand still. */
	if (limit->quota_usec || before.quota_usec || !before.known)
		read_throttling(search, limit);
	if (!before.known)
		before = *limit;
	gain = *limit;
	gain.throttled_usec = increase(before.throttled_usec, limit->throttled_usec);
	gain.nr_periods = increase(before.nr_periods, limit->nr_periods);
	gain.nr_throttled = increase(before.nr_throttled, limit->nr_throttled);
	if (!gain.quota_usec && gain.throttled_usec) {
		gain.quota_usec = before.quota_usec;
		gain.period_usec = before.period_usec;
	}
	search->any_is_inherited |= inherited && limit->quota_usec;
	if (is_worse(&gain, &search->worst)) {
		search->worst = gain;
		search->worst_is_inherited = inherited;
	}
}

static void search_limits(struct limit_search *search, const struct cgroup_place *place, int dir,
			  struct cpu_limit limits[LIMIT_LEVELS])
{
	struct stat st;

	/* The limit of one child among several is not the container's. */
	if (place->own && place->inner && !fstat(dir, &st) && st.st_nlink == ONE_CHILD_LINKS) {
		snprintf(search->path, sizeof(search->path), "%s", place->inner);
		weigh_level(search, &limits[INNER_LEVEL], false);
	}
	snprintf(search->path, sizeof(search->path), "%s", place->own ?: place->inner);
	for (int level = place->own ? OWN_LEVEL : OWN_LEVEL + 1; level < LIMIT_LEVELS; level++) {
		char *slash = strrchr(search->path, '/');

		weigh_level(search, &limits[level], level > OWN_LEVEL);
		if (!slash)
			break;
		*slash = '\0';
	}
}

/* Whether it inherits a limit. */
static bool read_limit(struct cgroup_reading *reading, const struct cgroup_host *host,
		       const struct cgroup_place places[HIERARCHIES], const int dirs[HIERARCHIES])
{
	bool version_1 = host->mounts[HIERARCHY_CPU].fd >= 0;
	enum hierarchy hierarchy = version_1 ? HIERARCHY_CPU : HIERARCHY_UNIFIED;
	struct limit_search search = { .mount = host->mounts[hierarchy].fd,
				       .version_1 = version_1 };
	const struct cgroup_place *place = &places[hierarchy];
	struct nsd_cgroup_stat *gain = reading->gain;

	if (place->own ? dirs[hierarchy] < 0 : !place->inner)
		return false;
	search_limits(&search, place, dirs[hierarchy], reading->totals->limits);
	reading->known |= THROTTLING;
	gain->quota_usec = search.worst.quota_usec;
	gain->period_usec = (u32)search.worst.period_usec;
	gain->flags &= ~NSD_CGROUP_INHERITED;
	gain->flags |= search.worst_is_inherited ? NSD_CGROUP_INHERITED : 0;
	/* What holds back its neighbours does nothing to a container that sleeps. */
	if (!search.worst_is_inherited || reading->gained) {
		gain->throttled_usec += search.worst.throttled_usec;
		gain->nr_periods += search.worst.nr_periods;
		gain->nr_throttled += search.worst.nr_throttled;
		reading->gained |= search.worst.nr_periods || search.worst.throttled_usec;
	}
	return search.any_is_inherited;
}

static void read_files(struct cgroup_reading *reading, const struct cgroup_host *host,
		       const struct cgroup_place places[HIERARCHIES], const int dirs[HIERARCHIES])
{
	struct cgroup_totals *totals = reading->totals;
	int unified = dirs[HIERARCHY_UNIFIED];
	bool inherits;

	read_usage(reading, dirs);
	read_pressure(reading, unified, "cpu.pressure", COUNTER_CPU_SOME);
	/* A task has to run before it can begin to wait for memory or a disk. */
	if (totals->idle && !reading->gained && reading->known & 1U << COUNTER_USAGE) {
		reading->known = totals->known;
		return;
	}
	read_memory_events(reading, dirs);
	read_pressure(reading, unified, "memory.pressure", COUNTER_MEMORY_SOME);
	read_pressure(reading, unified, "io.pressure", COUNTER_IO_SOME);
	inherits = read_limit(reading, host, places, dirs);
	totals->idle = totals->known && !reading->gained && !inherits;
}

bool cgroup_read(const struct cgroup_host *host, const struct cgroup_place places[HIERARCHIES],
		 struct cgroup_totals *totals, struct nsd_cgroup_stat *gain)
{
	struct cgroup_reading reading = { .totals = totals, .gain = gain };
	int dirs[HIERARCHIES];
	bool whole = true;

	for (int i = 0; i < HIERARCHIES; i++)
		dirs[i] = cgroup_open(host, places, i);
	read_files(&reading, host, places, dirs);
	for (int i = 0; i < HIERARCHIES; i++) {
		/* It can go between one file and the next. */
		if (totals->known & ~reading.known) {
			close_fd(&dirs[i]);
			dirs[i] = cgroup_open(host, places, i);
		}
		whole &= !places[i].own || dirs[i] >= 0;
		close_fd(&dirs[i]);
	}
	totals->known = reading.known;
	gain->known = whole ? reading.known : gain->known | reading.known;
	return whole;
}

void cgroup_totals_of_new(struct cgroup_totals *totals)
{
	*totals = (struct cgroup_totals){ .known = (1U << CGROUP_COUNTERS) - 1 };
	totals->limits[INNER_LEVEL].known = totals->limits[OWN_LEVEL].known = true;
}

bool cgroup_is_populated(int dir)
{
	struct file_text text;
	u64 populated = 0;

	read_text(dir, "cgroup.events", &text);
	find_number(&text, "\npopulated ", &populated);
	return populated;
}
