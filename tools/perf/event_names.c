// SPDX-License-Identifier: LGPL-2.1-or-later
#include "perf/event_names.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>

#include "base/privilege.h"
#include "base/proc_file.h"
#include "base/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define MOST_PRECISE 3

/* clang-format off */
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name

static const struct {
	const char *name, *alias;
	u32 type;
	u64 config;
} generic[] = {
	{ "cpu-clock", "", SOFTWARE(CPU_CLOCK) },
	{ "task-clock", "", SOFTWARE(TASK_CLOCK) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "alignment-faults", "", SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", "", SOFTWARE(EMULATION_FAULTS) },
	{ "cgroup-switches", "", SOFTWARE(CGROUP_SWITCHES) },
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", "", HARDWARE(INSTRUCTIONS) },
	{ "cache-references", "", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", "", HARDWARE(CACHE_MISSES) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", "", HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", "", HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "ref-cycles", "", HARDWARE(REF_CPU_CYCLES) },
};

/* By the kernel's numbers. */
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch",
				      "node" };
static const char *const accesses[][PERF_COUNT_HW_CACHE_RESULT_MAX] = {
	{ "-loads", "-load-misses" },
	{ "-stores", "-store-misses" },
	{ "-prefetches", "-prefetch-misses" },
};
/* clang-format on */

static bool find_generic(const char *name, struct perf_event_attr *attr)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic); i++) {
		if (strcmp(name, generic[i].name) != 0 && strcmp(name, generic[i].alias) != 0)
			continue;
		attr->type = generic[i].type;
		attr->config = generic[i].config;
		return true;
	}
	return false;
}

static bool find_cache(const char *name, struct perf_event_attr *attr)
{
	for (u64 cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		const char *rest = text_skip_prefix(name, caches[cache]);

		for (u64 i = 0; rest && i < 2 * ARRAY_SIZE(accesses); i++) {
			if (strcmp(rest, accesses[i / 2][i % 2]) != 0)
				continue;
			attr->type = PERF_TYPE_HW_CACHE;
			attr->config = cache | i / 2 << 8 | i % 2 << 16;
			return true;
		}
	}
	return false;
}

static bool find_raw(const char *name, struct perf_event_attr *attr)
{
	size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;

	if (!digits || digits > 2 * sizeof(u64) || name[1 + digits])
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = strtoull(name + 1, NULL, 16);
	return true;
}

/* Where it is not mounted, a mount that nobody else sees will do. */
static int open_tracefs(void)
{
	static const char *const places[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };
	AUTO_CLOSE int context = -1;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		int fd = open(places[i], O_PATH | O_CLOEXEC);

		if (fd >= 0 && !faccessat(fd, "events", F_OK, 0))
			return fd;
		close_fd(&fd);
	}
	context = fsopen("tracefs", FSOPEN_CLOEXEC);
	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, 0);
}

static struct error *find_tracepoint(const char *group, const char *name,
				     struct perf_event_attr *attr)
{
	CLEANUP(buf_deinit) struct buf path = { 0 };
	CLEANUP(buf_deinit) struct buf text = { 0 };
	AUTO_CLOSE int tracefs = open_tracefs();
	int code;

	buf_printf(&path, "events/%s/%s/id", group, name);
	code = tracefs < 0 ? EACCES : proc_read(tracefs, buf_str(&path), &text);
	if (code == ENOENT || code == ENOTDIR || code == ENAMETOOLONG)
		return error_new(ENOENT,
				 "this kernel has no tracepoint %s:%s; "
				 "/sys/kernel/tracing/available_events lists them",
				 group, name);
	if (code)
		return error_new(EPERM,
				 "cannot look up the tracepoint %s:%s in /sys/kernel/tracing; "
				 "mount tracefs there, and %s",
				 group, name, privilege_cure());
	attr->type = PERF_TYPE_TRACEPOINT;
	attr->config = strtoull(buf_str(&text), NULL, 10);
	return NULL;
}

static bool apply_modifiers(const char *modifiers, struct perf_event_attr *attr)
{
	bool user = strchr(modifiers, 'u'), kernel = strchr(modifiers, 'k');

	if (!*modifiers || modifiers[strspn(modifiers, "ukp")])
		return false;
	attr->exclude_user = kernel && !user;
	attr->exclude_kernel = user && !kernel;
	attr->exclude_hv = user || kernel;
	for (; *modifiers; modifiers++) {
		if (*modifiers == 'p' && attr->precise_ip == MOST_PRECISE)
			return false;
		attr->precise_ip += *modifiers == 'p';
	}
	return true;
}

static bool is_word(const char *text)
{
	return text && *text && !text[strspn(text, LETTERS)];
}

struct error *perf_parse_event(const char *name, struct perf_event_attr *attr)
{
	AUTO_FREE char *copy = strdup(name);
	char *rest = copy, *first = strsep(&rest, ":");

	if (!copy)
		return error_oom();
	if (is_word(first) &&
	    (find_generic(first, attr) || find_cache(first, attr) || find_raw(first, attr))) {
		if (rest && !apply_modifiers(rest, attr))
			return error_new(EINVAL,
					 "the modifiers of an event are u, k and up to three p, "
					 "unlike those of '%s'",
					 name);
		return NULL;
	}
	if (is_word(first) && is_word(rest))
		return find_tracepoint(first, rest, attr);
	return error_new(EINVAL,
			 "no event is called '%s'; give one such as page-faults, cycles or "
			 "sched:sched_switch, as man nsdump-record lists them",
			 name);
}

bool perf_is_same_event(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
	return a->type == b->type && a->config == b->config && a->exclude_user == b->exclude_user &&
	       a->exclude_kernel == b->exclude_kernel && a->precise_ip == b->precise_ip;
}
