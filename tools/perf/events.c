// SPDX-License-Identifier: LGPL-2.1-or-later
#include "perf/events.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/privilege.h"
#include "perf/access.h"

#define TRACKING_RING ((size_t)256 << 10)
#define SAMPLING_RING_MIN ((size_t)512 << 10)
#define SAMPLING_RING_MAX ((size_t)16 << 20)
#define SAMPLING_RINGS_MAX ((size_t)256 << 20)
#define SMALLEST_RING ((size_t)16 << 10)
#define USUAL_SAMPLE_SIZE 256
#define CHAIN_MAX 2048L
/* An event that is sampled by period can come at any rate. */
#define RATE_BY_PERIOD 4000

/* What read() gives. Before Linux 6.0 it ends before `lost`. */
struct counts {
	u64 value, time_enabled, lost;
};

int perf_open(struct perf_event_attr *attr, pid_t tid, int cpu)
{
	for (;;) {
		int fd =
			(int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

		if (fd >= 0 || errno != EINVAL || !(attr->read_format & FORMAT_LOST))
			return fd;
		attr->read_format &= ~(u64)FORMAT_LOST;
	}
}

static void close_cpu(struct perf_set *set, size_t cpu)
{
	perf_ring_unmap(&set->cpus.at[cpu].ring);
	close_fd(&set->cpus.at[cpu].fd);
}

/* The errors by which the kernel says that there is no such event, or that it cannot sample. */
static struct error *explain_failure(const struct perf_set *set, size_t cpu)
{
	bool is_counter =
		set->attr.type != PERF_TYPE_SOFTWARE && set->attr.type != PERF_TYPE_TRACEPOINT;

	if (!set->name || (errno != ENOENT && errno != EOPNOTSUPP && errno != EINVAL))
		return error_errno("perf_event_open%s%s", set->name ? " for " : "",
				   set->name ?: "");
	return error_new(ENOTSUP, "this machine cannot sample the event %s (CPU %zu: %s)%s",
			 set->name, cpu, strerror(errno),
			 is_counter ? "; a virtual machine may have no hardware counters, but "
				      "cpu-clock and the other software events work everywhere" :
				      "");
}

/* An event that is inherited follows this process and all that it starts. */
static struct error *open_cpu(struct perf_set *set, size_t cpu)
{
	struct perf_cpu *it = &set->cpus.at[cpu];

	set->attr.disabled = !set->running;
	set->attr.wakeup_watermark = (u32)(set->ring_size / 4);
	it->fd = perf_open(&set->attr, set->attr.inherit ? 0 : -1, (int)cpu);
	if (it->fd >= 0 && set->program && ioctl(it->fd, PERF_EVENT_IOC_SET_BPF, set->program))
		return error_errno("cannot attach a BPF program to CPU %zu", cpu);
	return it->fd < 0 ? explain_failure(set, cpu) :
			    perf_ring_map(&it->ring, it->fd, set->ring_size);
}

void perf_events_close_cpu(struct perf_events *events, size_t cpu)
{
	for_each_set(set, events)
		close_cpu(set, cpu);
}

struct error *perf_events_open_cpu(struct perf_events *events, size_t cpu)
{
	struct error *err = NULL;

	for_each_set(set, events)
		err = err ?: open_cpu(set, cpu);
	if (err)
		perf_events_close_cpu(events, cpu);
	return err;
}

static struct error *open_all_cpus(struct perf_events *events)
{
	struct error *absent = NULL;
	bool any = false;

	for (size_t cpu = 0; cpu < events->tracking.cpus.len; cpu++)
		perf_events_close_cpu(events, cpu);
	for (size_t cpu = 0; cpu < events->tracking.cpus.len; cpu++) {
		struct error *err;

		if (events->online_only && !cpu_is_online(cpu))
			continue;
		err = perf_events_open_cpu(events, cpu);
		if (err && err->code != ENODEV)
			return error_first(err, absent);
		any |= !err;
		absent = error_first(absent, err);
	}
	if (!any)
		return absent ?: error_new(ENODEV, "no CPU is online");
	error_free(absent);
	return NULL;
}

static bool prepare_set(struct perf_set *set, size_t ring_size)
{
	set->attr.size = sizeof(set->attr);
	set->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | FORMAT_LOST;
	set->attr.use_clockid = 1;
	set->attr.clockid = CLOCK_MONOTONIC;
	set->attr.sample_id_all = 1;
	set->attr.watermark = 1;
	set->ring_size = ring_size;
	for (long count = sysconf(_SC_NPROCESSORS_CONF); count > 0; count--)
		if (!vec_push(&set->cpus, (struct perf_cpu){ .fd = -1 }))
			return false;
	return true;
}

static bool prepare_tracking(struct perf_set *set)
{
	/*
	 * No build ids in mappings: many kernels then leak the flag that announces them into the
	 * records of every other profiler.
	 */
	set->attr = (struct perf_event_attr){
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
	set->running = true;
	return prepare_set(set, TRACKING_RING);
}

/* About half a second's worth, or less where there are many CPUs. */
static size_t sampling_ring_size(const struct perf_set *set)
{
	size_t most =
		min(SAMPLING_RING_MAX, SAMPLING_RINGS_MAX / (size_t)sysconf(_SC_NPROCESSORS_ONLN));
	size_t each = USUAL_SAMPLE_SIZE + set->attr.sample_stack_user, size = SAMPLING_RING_MIN;

	while (2 * size <= most && size < set->frequency * each / 9 * 4)
		size *= 2;
	return size;
}

static bool prepare_sampling(struct perf_set *set, const struct sampler_event *event, u32 frequency,
			     u32 stack_size)
{
	struct perf_event_attr *attr = &set->attr;

	set->name = event->name;
	set->frequency = event->period ? RATE_BY_PERIOD : frequency;
	*attr = event->attr;
	attr->freq = !event->period;
	attr->sample_period = event->period ?: frequency;
	attr->sample_type = PERF_USUAL_SAMPLE |
			    (stack_size ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0);
	/* Asked for its period, a software event gives a sample each time, whatever its period. */
	if (event->period > 1)
		attr->sample_type &= ~(u64)PERF_SAMPLE_PERIOD;
	attr->sample_regs_user = stack_size ? SAMPLER_REGS : 0;
	attr->sample_stack_user = stack_size;
	attr->sample_max_stack =
		(u16)min(perf_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH), CHAIN_MAX);
	return prepare_set(set, sampling_ring_size(set));
}

static bool prepare_sets(struct perf_events *events, const struct sampler_options *options,
			 u32 frequency)
{
	/*
	 * The clock, even where there is a PMU: each of its samples stands for the same time,
	 * whereas cycles stop in idle and so favour whatever wakes up.
	 */
	static const struct sampler_event clock = {
		.name = "cpu-clock",
		.attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK },
	};
	const struct sampler_event *event = options->nr_events ? options->events : &clock;

	events->nr_sets = 1 + (frequency ? options->nr_events ?: 1 : 0);
	for_each_sampling_set(set, events)
		if (!prepare_sampling(set, event++, frequency, options->stack_size))
			return false;
	return prepare_tracking(&events->tracking);
}

/* What may be locked is shared with the user's other profilers, so only trying tells. */
static bool shrink_rings(struct perf_events *events)
{
	struct perf_set *tracking = &events->tracking, *largest = tracking;
	size_t least = max(SMALLEST_RING, (size_t)getpagesize());

	/* A user's own tasks get rings for offline CPUs too, of which a guest can have hundreds. */
	if (events->own_tasks_only && !events->online_only &&
	    tracking->ring_size < TRACKING_RING / 2 &&
	    sysconf(_SC_NPROCESSORS_ONLN) < (long)tracking->cpus.len) {
		events->online_only = true;
		events->small_rings = false;
		tracking->ring_size = TRACKING_RING;
		for_each_sampling_set(set, events)
			set->ring_size = sampling_ring_size(set);
		return true;
	}
	for_each_sampling_set(set, events)
		if (set->ring_size > largest->ring_size &&
		    set->ring_size / 2 >= 2 * (size_t)set->attr.sample_stack_user)
			largest = set;
	if (largest->ring_size <= least)
		return false;
	largest->ring_size /= 2;
	events->small_rings = true;
	return true;
}

/* Gives up the other users' tasks, and then the kernel. */
static bool ask_for_less(struct perf_events *events)
{
	if (events->user_only)
		return false;
	events->user_only = events->own_tasks_only;
	events->own_tasks_only = true;
	for_each_set(set, events) {
		struct perf_event_attr *attr = &set->attr;

		attr->inherit = 1;
		/* An event that happens only in the kernel would then seem never to happen. */
		if (events->user_only && !attr->exclude_user && attr->type != PERF_TYPE_TRACEPOINT)
			attr->exclude_kernel = attr->exclude_hv = attr->exclude_callchain_kernel =
				1;
	}
	return true;
}

static struct error *open_what_is_allowed(struct perf_events *events)
{
	for (;;) {
		struct error *err = open_all_cpus(events);
		bool refused = err && (err->code == EACCES || err->code == EPERM);

		if (!refused && !(err && err->code == ENOMEM && shrink_rings(events)))
			return err;
		error_free(err);
		if (refused && !ask_for_less(events))
			return error_wrap(perf_refusal(), "sampling is not allowed");
	}
}

struct error *perf_events_open(struct perf_events *events, const struct sampler_options *options,
			       struct buf *notes)
{
	u32 frequency = options->frequency;
	long highest = perf_setting("perf_event_max_sample_rate", frequency);
	struct error *err;

	if (options->stack_size && !SAMPLER_HAS_STACKS)
		return error_new(
			ENOTSUP,
			"--call-graph auto and dwarf work only on x86-64 and arm64; use fp");
	if (frequency > highest) {
		record_put_note(
			notes, 0,
			"sampling at %ld Hz, not %u: kernel.perf_event_max_sample_rate allows no more",
			highest, frequency);
		frequency = (u32)highest;
	}
	if (!prepare_sets(events, options, frequency))
		return error_oom();
	err = open_what_is_allowed(events);
	if (err || !events->own_tasks_only)
		return err;
	record_put_note(notes, 0, "only your own processes are sampled%s; for the whole system, %s",
			events->user_only ? ", and not in the kernel" : "", privilege_cure());
	if (events->online_only)
		record_put_note(
			notes, 0,
			"CPUs that are offline now will not be sampled; raise 'ulimit -l' for that");
	perf_events_attach_own_tasks(events, notes);
	return NULL;
}

static void close_set(struct perf_set *set)
{
	vec_for_each(extra, &set->extras)
		close(extra->fd);
	for (size_t cpu = 0; cpu < set->cpus.len; cpu++)
		close_cpu(set, cpu);
	vec_deinit(&set->extras);
	vec_deinit(&set->cpus);
}

void perf_events_close(struct perf_events *events)
{
	for_each_set(set, events)
		close_set(set);
}

struct error *perf_set_attach_program(struct perf_set *set, int program)
{
	vec_for_each(cpu, &set->cpus)
		if (cpu->fd >= 0 && ioctl(cpu->fd, PERF_EVENT_IOC_SET_BPF, program))
			return error_errno("cannot attach a BPF program to CPU %td",
					   cpu - set->cpus.at);
	set->program = program;
	return NULL;
}

void perf_set_resume(const struct perf_set *set, size_t cpu)
{
	ioctl(set->cpus.at[cpu].fd, PERF_EVENT_IOC_DISABLE, 0);
	ioctl(set->cpus.at[cpu].fd, PERF_EVENT_IOC_ENABLE, 0);
}

struct error *perf_set_switch(struct perf_set *set, bool on)
{
	unsigned long request = on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;

	set->running = on;
	vec_for_each(cpu, &set->cpus)
		if (cpu->fd >= 0 && ioctl(cpu->fd, request, 0))
			return error_errno("cannot switch sampling on CPU %td", cpu - set->cpus.at);
	vec_for_each(extra, &set->extras)
		if (ioctl(extra->fd, request, 0))
			return error_errno("cannot switch sampling");
	return NULL;
}

static struct counts read_counts(int fd)
{
	struct counts counts = { 0 };

	return read(fd, &counts, sizeof(counts)) > 0 ? counts : (struct counts){ 0 };
}

/* An event that has lost its CPU gives no error, but its time stands still. */
bool perf_events_cpu_works(const struct perf_events *events, size_t cpu)
{
	int fd = events->tracking.cpus.at[cpu].fd;
	u64 before = read_counts(fd).time_enabled;

	return read_counts(fd).time_enabled != before;
}

u64 perf_set_lost(const struct perf_set *set, size_t cpu)
{
	u64 lost = read_counts(set->cpus.at[cpu].fd).lost;

	vec_for_each(extra, &set->extras)
		if (extra->cpu == cpu)
			lost += read_counts(extra->fd).lost;
	return lost;
}
