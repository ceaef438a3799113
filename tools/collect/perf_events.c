// SPDX-License-Identifier: LGPL-2.1-or-later
#include "collect/perf_events.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "collect/proc_file.h"

#define TRACKING_RING ((size_t)256 << 10)
#define SAMPLING_RING_MIN ((size_t)512 << 10)
#define SAMPLING_RING_MAX ((size_t)16 << 20)
#define USUAL_SAMPLE_SIZE 256
#define FORMAT_LOST (1U << 4)

#if defined(__x86_64__)
#define REGS_MASK 0xff0fffULL /* all but the data segment registers, which perf refuses */
#elif defined(__aarch64__)
#define REGS_MASK ((1ULL << 33) - 1)
#else
#define REGS_MASK 0
#endif

static long read_setting(const char *name, long fallback)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	char path[64];

	snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);
	return proc_read(AT_FDCWD, path, &text) ? fallback : strtol(text.data, NULL, 10);
}

static int open_event(struct perf_event_attr *attr, pid_t tid, int cpu)
{
	for (;;) {
		int fd =
			(int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

		if (fd >= 0 || errno != EINVAL || !attr->read_format)
			return fd;
		attr->read_format = 0;
	}
}

static void close_set(struct perf_set *set)
{
	vec_for_each(extra, &set->extras)
		close(extra->fd);
	vec_for_each(cpu, &set->cpus) {
		perf_ring_unmap(&cpu->ring);
		close(cpu->fd);
	}
	vec_deinit(&set->extras);
	vec_deinit(&set->cpus);
}

/* With @own_tasks, these events follow this process and all that it starts. */
static struct error *open_set(struct perf_set *set, bool own_tasks, size_t ring_size)
{
	long count = sysconf(_SC_NPROCESSORS_CONF);

	close_set(set);
	set->attr.size = sizeof(set->attr);
	set->attr.read_format = FORMAT_LOST;
	set->attr.use_clockid = 1;
	set->attr.clockid = CLOCK_MONOTONIC;
	set->attr.sample_id_all = 1;
	set->attr.inherit = own_tasks;
	set->attr.watermark = 1;
	set->attr.wakeup_watermark = (u32)(ring_size / 4);
	for (int cpu = 0; cpu < count; cpu++) {
		int fd = open_event(&set->attr, own_tasks ? 0 : -1, cpu);
		struct error *err;

		if (fd < 0 && errno == ENODEV)
			continue; /* offline */
		if (fd < 0)
			return error_errno("perf_event_open");
		if (!vec_push(&set->cpus, (struct perf_cpu){ cpu, fd })) {
			close(fd);
			return error_oom();
		}
		err = perf_ring_map(&set->cpus.at[set->cpus.len - 1].ring, fd, ring_size);
		if (err)
			return err;
	}
	return set->cpus.len ? NULL : error_new(ENODEV, "perf_event_open: no CPU has this event");
}

static bool refused(const struct error *err)
{
	return err && (err->code == EACCES || err->code == EPERM);
}

static struct error *open_tracking(struct perf_events *events)
{
	struct error *err;

	/*
	 * No build ids in mappings: many kernels then leak the flag that announces them into the
	 * records of every other profiler.
	 */
	events->tracking.attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.exclude_kernel = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.ksymbol = 1,
	};
	err = open_set(&events->tracking, false, TRACKING_RING);
	if (refused(err)) {
		error_free(err);
		events->own_tasks_only = true;
		err = open_set(&events->tracking, true, TRACKING_RING);
	}
	if (!refused(err))
		return err;
	error_free(err);
	return error_new(
		EACCES,
		"sampling is not allowed (kernel.perf_event_paranoid is %ld); run as root, or lower that setting",
		read_setting("perf_event_paranoid", 2));
}

/* About a second's worth. */
static size_t sampling_ring_size(u32 frequency, u32 stack_size)
{
	size_t size = SAMPLING_RING_MIN;

	while (size < SAMPLING_RING_MAX &&
	       size < (size_t)frequency * (USUAL_SAMPLE_SIZE + stack_size))
		size *= 2;
	return size;
}

static struct error *open_sampling(struct perf_events *events, u32 frequency, u32 stack_size)
{
	struct perf_event_attr *attr = &events->sampling.attr;

	if (stack_size && !REGS_MASK)
		return error_new(ENOTSUP,
				 "--call-graph dwarf works only on x86-64 and arm64; use fp");
	*attr = (struct perf_event_attr){
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_freq = frequency,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
			       (stack_size ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0),
		.disabled = 1,
		.freq = 1,
		.exclude_guest = 1,
		.sample_regs_user = stack_size ? REGS_MASK : 0,
		.sample_stack_user = stack_size,
	};
	for (;;) {
		struct error *err = open_set(&events->sampling, events->own_tasks_only,
					     sampling_ring_size(frequency, stack_size));

		if (refused(err) && !attr->exclude_kernel) {
			attr->exclude_kernel = attr->exclude_hv = attr->exclude_callchain_kernel =
				1;
		} else if (err && attr->type == PERF_TYPE_HARDWARE) {
			attr->type = PERF_TYPE_SOFTWARE;
			attr->config = PERF_COUNT_SW_CPU_CLOCK;
			attr->exclude_guest = 0;
		} else {
			return err;
		}
		error_free(err);
	}
}

/* False if the task is gone or another user's. */
static bool attach(struct perf_set *set, s32 tid)
{
	for (size_t i = 0; i < set->cpus.len; i++) {
		int fd = open_event(&set->attr, tid, set->cpus.at[i].cpu);

		if (fd < 0)
			return false;
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, set->cpus.at[i].fd) ||
		    !vec_push(&set->extras, (struct perf_extra){ i, fd })) {
			close(fd);
			return false;
		}
	}
	return true;
}

struct tids {
	s32 *at;
	size_t len, cap;
};

static void list_threads(s32 pid, struct tids *tids)
{
	char path[32];
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	dir = opendir(path);
	if (!dir)
		return;
	for (s32 tid; (tid = proc_next_id(dir)) && vec_push(tids, tid);)
		;
	closedir(dir);
}

/* The list is made first: a task that is born later inherits its events, and must not get two. */
static void attach_own_tasks(struct perf_events *events, struct buf *notes)
{
	size_t each = events->tracking.cpus.len + events->sampling.cpus.len, left_out = 0;
	struct rlimit limit = { 0 };
	DIR *proc = opendir("/proc");
	struct tids tids = { 0 };

	for (s32 pid; proc && (pid = proc_next_id(proc));) {
		char path[32];

		snprintf(path, sizeof(path), "%d/ns/pid", pid);
		if (pid != getpid() && proc_ns_inum(dirfd(proc), path))
			list_threads(pid, &tids);
	}
	if (proc)
		closedir(proc);
	getrlimit(RLIMIT_NOFILE, &limit);
	vec_for_each(tid, &tids) {
		if (events->tracking.extras.len + events->sampling.extras.len + each >
		    limit.rlim_cur / 4)
			left_out++;
		else if (attach(&events->tracking, *tid))
			attach(&events->sampling, *tid);
	}
	vec_deinit(&tids);
	if (left_out)
		record_put_note(
			notes, 0,
			"%zu running threads are not sampled, for want of descriptors; raise 'ulimit -Hn'",
			left_out);
}

struct error *perf_events_open(struct perf_events *events, u32 frequency, u32 stack_size,
			       struct buf *notes)
{
	long highest = read_setting("perf_event_max_sample_rate", frequency);
	struct error *err = open_tracking(events);

	if (!err && frequency > highest) {
		record_put_note(
			notes, 0,
			"sampling at %ld Hz, not %u: kernel.perf_event_max_sample_rate allows no more",
			highest, frequency);
		frequency = (u32)highest;
	}
	if (!err && frequency)
		err = open_sampling(events, frequency, stack_size);
	if (err)
		return err;
	if (events->own_tasks_only) {
		record_put_note(
			notes, 0,
			"only your own processes are sampled%s; run as root to sample the whole system",
			events->sampling.attr.exclude_kernel ? ", and not in the kernel" : "");
		attach_own_tasks(events, notes);
	}
	return NULL;
}

void perf_events_close(struct perf_events *events)
{
	close_set(&events->sampling);
	close_set(&events->tracking);
}

struct error *perf_set_switch(struct perf_set *set, bool on)
{
	unsigned long request = on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;

	vec_for_each(cpu, &set->cpus)
		if (ioctl(cpu->fd, request, 0))
			return error_errno("cannot switch sampling on CPU %d", cpu->cpu);
	vec_for_each(extra, &set->extras)
		if (ioctl(extra->fd, request, 0))
			return error_errno("cannot switch sampling");
	return NULL;
}

static u64 read_lost(int fd)
{
	u64 values[2];

	return read(fd, values, sizeof(values)) == sizeof(values) ? values[1] : 0;
}

u64 perf_set_lost(const struct perf_set *set, size_t index)
{
	u64 lost = read_lost(set->cpus.at[index].fd);

	vec_for_each(extra, &set->extras)
		if (extra->index == index)
			lost += read_lost(extra->fd);
	return lost;
}
