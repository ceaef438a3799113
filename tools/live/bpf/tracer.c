// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/bpf/tracer.h"

#include <errno.h>
#include <sys/mman.h>
#include <time.h>

#include "base/host_clock.h"
#include "base/times.h"

#define READ_SIZE ((size_t)60 << 10)
#define CALIBRATIONS 5
#define CALIBRATION_PERIOD NSEC_PER_SEC

#if defined(__x86_64__) || defined(__aarch64__)
#define KNOWS_REGISTERS true
#else
#define KNOWS_REGISTERS false
#endif

static struct bpf_map *map_called(const struct tracer *tracer, const char *name)
{
	return libbpf.bpf_object__find_map_by_name(tracer->object, name);
}

static struct bpf_program *program_called(const struct tracer *tracer, const char *name)
{
	return libbpf.bpf_object__find_program_by_name(tracer->object, name);
}

int tracer_run(struct tracer *tracer, const char *program, u64 argument)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &argument, .ctx_size_in = sizeof(argument));
	int fd = libbpf.bpf_program__fd(program_called(tracer, program));

	return libbpf.bpf_prog_test_run_opts(fd, &run) ? -1 : (int)run.retval;
}

static int compare_offsets(const void *a, const void *b)
{
	return compare(*(const s64 *)a, *(const s64 *)b);
}

/*
 * Asking for our CPU time makes the scheduler read its clock. An interrupt can make it do so again
 * before we look, hence the median.
 */
void tracer_calibrate(struct tracer *tracer)
{
	s64 offsets[CALIBRATIONS];
	struct timespec tick;

	tracer->calibrated_at = host_now();
	for (size_t i = 0; i < CALIBRATIONS; i++) {
		u64 before = host_now(), after;

		times_now(CLOCK_THREAD_CPUTIME_ID);
		after = host_now();
		if (tracer_run(tracer, "read_local_clock", 0) || !tracer->globals->local_time)
			return;
		offsets[i] = (s64)(tracer->globals->local_time - (before + after) / 2);
	}
	qsort(offsets, CALIBRATIONS, sizeof(*offsets), compare_offsets);
	tracer->session.flags |= NSD_STREAM_HAS_LOCAL;
	tracer->session.clocks.local_offset = offsets[CALIBRATIONS / 2];
	tracer->globals->local_offset = offsets[CALIBRATIONS / 2];
	if (!clock_getres(CLOCK_MONOTONIC_COARSE, &tick))
		tracer->globals->tick = (u64)tick.tv_nsec;
}

static struct error *load_object(struct tracer *tracer, u32 ring_size)
{
	const struct tracer_kind *kind = tracer->kind;
	/* A program that uses libnsdump may use libbpf too. */
	libbpf_print_fn_t callers = libbpf.libbpf_set_print(NULL);
	struct error *err = ebpf_open(kind->name, kind->object, kind->object_size, &tracer->object);

	if (!err) {
		libbpf.bpf_map__set_max_entries(map_called(tracer, "drafts"), kind->nr_drafts);
		libbpf.bpf_map__set_max_entries(map_called(tracer, "reports"), ring_size);
		err = ebpf_load(tracer->object);
	}
	libbpf.libbpf_set_print(callers);
	return err;
}

static struct error *find_scope(struct tracer *tracer)
{
	int result = tracer_run(tracer, "find_scope", 0);

	if (result < 0)
		return error_errno("cannot run a BPF program, which needs Linux 5.10");
	if (result || !tracer->globals->ns_inum)
		return error_new(ENOTSUP, "BPF programs cannot read this kernel's tasks");
	tracer->session.ns_inum = tracer->globals->ns_inum;
	if (tracer->globals->level)
		tracer->session.flags |= NSD_STREAM_SCOPED;
	return NULL;
}

struct error *tracer_load(struct tracer *tracer, const struct tracer_kind *kind, u32 ring_size)
{
	u32 page_size = (u32)getpagesize(), size = page_size;
	struct error *err;

	while (size < ring_size)
		size *= 2;
	tracer->state = calloc(1, kind->state_size ?: 1);
	if (!tracer->state)
		return error_oom();
	tracer->kind = kind;
	err = load_object(tracer, size);
	if (err)
		return err;
	tracer->session.fd = libbpf.bpf_map__fd(map_called(tracer, "reports"));
	tracer->globals = map_share(libbpf.bpf_map__fd(map_called(tracer, ".bss")), 0,
				    sizeof(*tracer->globals), PROT_READ | PROT_WRITE);
	if (!tracer->globals || !report_ring_init(&tracer->ring, tracer->session.fd, size))
		return error_errno("cannot share memory with the BPF programs");
	tracer->globals->page_size = page_size;
	tracer_calibrate(tracer);
	tracer->time = tracer->counted_at = host_now();
	return find_scope(tracer);
}

void tracer_unload(struct tracer *tracer)
{
	if (!tracer->kind)
		return;
	if (tracer->kind->deinit)
		tracer->kind->deinit(tracer);
	while (tracer->nr_links)
		libbpf.bpf_link__destroy(tracer->links[--tracer->nr_links]);
	report_ring_deinit(&tracer->ring);
	if (tracer->globals)
		munmap((void *)tracer->globals, sizeof(*tracer->globals));
	libbpf.bpf_object__close(tracer->object);
	free(tracer->state);
}

/* To @function, or with NULL to what its section names. False with errno. */
static bool attach(struct tracer *tracer, const char *name, const char *function)
{
	libbpf_print_fn_t callers = libbpf.libbpf_set_print(NULL);
	struct bpf_program *program = program_called(tracer, name);
	struct bpf_link *link =
		function ? libbpf.bpf_program__attach_kprobe(program, false, function) :
			   libbpf.bpf_program__attach(program);

	libbpf.libbpf_set_print(callers);
	if (!link)
		return false;
	tracer->programs[tracer->nr_links] = libbpf.bpf_program__fd(program);
	tracer->links[tracer->nr_links++] = link;
	return true;
}

struct error *tracer_attach(struct tracer *tracer, const char *program)
{
	return attach(tracer, program, NULL) ?
		       NULL :
		       error_errno("cannot attach the BPF program %s", program);
}

struct error *tracer_attach_kprobe(struct tracer *tracer, const char *program, const char *function)
{
	if (!KNOWS_REGISTERS)
		return error_new(ENOTSUP,
				 "BPF does that only on x86-64 and arm64; load the module");
	if (attach(tracer, program, function))
		return NULL;
	if (errno == ENOENT)
		return error_new(ENOENT,
				 "BPF finds no kprobe for %s; mount /sys, or use a kernel with "
				 "CONFIG_KPROBE_EVENTS",
				 function);
	if (errno == EACCES || errno == EPERM)
		return error_new(errno,
				 "this user may not set a kprobe for BPF; add CAP_SYS_ADMIN");
	return error_errno("cannot put a kprobe on %s", function);
}

/* The kernel skips a program that is already running on the CPU, where it was preempted. */
static u64 count_misses(const struct tracer *tracer)
{
	u64 count = 0;

	for (size_t i = 0; i < tracer->nr_links; i++) {
		struct bpf_prog_info info = { 0 };
		u32 size = sizeof(info);

		if (!libbpf.bpf_obj_get_info_by_fd(tracer->programs[i], &info, &size))
			count += info.recursion_misses;
	}
	return count;
}

static void put_loss(struct tracer *tracer, u64 count, u64 since)
{
	struct nsd_lost rec = {
		.count = count, .since = since, .kind = tracer->kind->loss, .cpu = -1
	};

	tracer->seq += count;
	if (count)
		record_put(&tracer->session.batch.buf, NSD_LOST, &rec, tracer->time);
}

/* At each read, since a busy ring may never be empty. They have no place among its reports. */
static void put_misses(struct tracer *tracer, u64 now)
{
	u64 missed = max(count_misses(tracer), tracer->missed);

	put_loss(tracer, missed - tracer->missed, min(tracer->counted_at, tracer->time));
	tracer->missed = missed;
	tracer->counted_at = now;
}

/*
 * Moves on to @time, by which there were so many losses in all. CPUs write in an order that is a
 * little off that of their times. A time that was overtaken is replaced by the one that overtook
 * it, which also lies within the run of its program.
 */
static void advance(struct tracer *tracer, u64 time, u64 lost)
{
	u64 since = tracer->time;

	lost = max(lost, tracer->lost);
	tracer->time = max(since, time);
	put_loss(tracer, lost - tracer->lost, since);
	tracer->lost = lost;
}

struct error *tracer_read_events(struct tracer *tracer)
{
	const struct buf *batch = &tracer->session.batch.buf;
	u64 now = host_now(), lost = tracer->globals->lost;
	const struct task_report *report;

	if (now > tracer->calibrated_at + CALIBRATION_PERIOD)
		tracer_calibrate(tracer);
	put_misses(tracer, now);
	while (batch->len < READ_SIZE && !batch->failed &&
	       (report = report_ring_peek(&tracer->ring))) {
		advance(tracer, report->event.header.timestamp, report->lost);
		tracer->kind->put(tracer, report);
		report_ring_pop(&tracer->ring);
	}
	/* The horizon: a program that has read the clock, and has yet to send, gets this time. */
	if (!batch->len)
		advance(tracer, now, lost);
	return NULL;
}
