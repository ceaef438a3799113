// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/process_cost.h"

#include <fcntl.h>
#include <string.h>

#include "base/proc_file.h"
#include "base/vec.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
	STAT_PPID = 4,
	STAT_UTIME = 14,
	STAT_CSTIME = 17,
	STAT_STARTTIME = 22,
	STAT_RSS = 24,
};

struct process_entry {
	s32 pid, ppid;
	struct process_cost cost;
};

static const char *read_of(s32 pid, const char *file, struct buf *text)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	return proc_read(AT_FDCWD, path, text) ? "" : buf_str(text);
}

static bool read_entry(struct process_entry *entry, struct buf *text)
{
	const char *at = strrchr(read_of(entry->pid, "stat", text), ')');
	u64 tick = NSEC_PER_SEC / (u64)sysconf(_SC_CLK_TCK);

	for (int field = 3; field <= STAT_RSS && at && (at = strchr(at, ' ')); field++) {
		u64 value = strtoull(++at, NULL, 10);

		if (field == STAT_PPID)
			entry->ppid = (s32)value;
		else if (field >= STAT_UTIME && field <= STAT_CSTIME)
			entry->cost.cpu_time += value * tick;
		else if (field == STAT_STARTTIME)
			entry->cost.started = value * tick;
		else if (field == STAT_RSS)
			entry->cost.memory = value * (u64)sysconf(_SC_PAGESIZE);
	}
	return at;
}

/* Moves the process and its descendants to the front, and counts them. */
static size_t gather_family(struct process_entry *all, size_t count, s32 pid)
{
	size_t found = 0;

	for (size_t parent = 0; parent <= found; parent++) {
		for (size_t i = found; i < count; i++) {
			struct process_entry entry = all[i];

			if (parent ? entry.ppid != all[parent - 1].pid : entry.pid != pid)
				continue;
			all[i] = all[found];
			all[found++] = entry;
		}
	}
	return found;
}

bool process_cost_read(s32 pid, struct process_cost *cost)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	VEC(struct process_entry) all = { 0 };
	DIR *proc = opendir("/proc");
	bool ok = proc;
	size_t count;

	for (s32 id; ok && (id = proc_next_id(proc));) {
		struct process_entry entry = { .pid = id };

		ok = !read_entry(&entry, &text) || vec_push(&all, entry);
	}
	if (proc)
		closedir(proc);
	count = ok ? gather_family(all.at, all.len, pid) : 0;
	*cost = (struct process_cost){ .started = count ? all.at[0].cost.started : 0 };
	for (size_t i = 0; i < count; i++) {
		const char *share =
			proc_value(read_of(all.at[i].pid, "smaps_rollup", &text), "\nPss:");

		cost->cpu_time += all.at[i].cost.cpu_time;
		cost->memory += share ? strtoull(share, NULL, 10) << 10 : all.at[i].cost.memory;
	}
	vec_deinit(&all);
	return count;
}
