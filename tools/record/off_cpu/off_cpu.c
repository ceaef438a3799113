// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/off_cpu/off_cpu.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <bpf/bpf.h>
#include <bpf/btf.h>

#include "base/host_clock.h"
#include "base/proc_file.h"
#include "base/vec.h"
#include "ebpf/object.h"
#include "perf/decode.h"
#include "perf/sampler.h"
#include "record/off_cpu/sweeper.h"
#include "record/off_cpu/wait_samples.h"

/* In periods of the clock: how finely short waits are sampled, and how often a CPU reports one. */
#define SHORTEST_PERIOD 4
#define SAMPLE_INTERVAL 2
#define USUAL_REPORT 4096
#define RING_MIN ((u64)2 << 20)
#define RING_MAX ((u64)128 << 20)
/* A report is stamped before it is written. This is the time allowed in between. */
#define WRITE_DELAY (10 * NSEC_PER_MSEC)
/* A sweep is given up once it has reported nothing for so long; before the last, some periods more. */
#define STUCK_PERIODS 3
#define SWEEP_PATIENCE (2 * NSEC_PER_SEC)
#define BATCH ((size_t)256 << 10)

static const unsigned char program[] = {
#include "record/off_cpu/off_cpu.bpf.inc"
};

struct off_cpu {
	struct source source;
	struct off_cpu_options options;
	struct bpf_object *object;
	VEC(struct bpf_link *) links;
	struct ring_buffer *ring;
	volatile struct wait_globals *globals;
	struct child sweeper;
	pid_t killed; /* a sweeper that has yet to end, and to be replaced; or 0 */
	struct sweep_plan sweeps;
	struct record_queue queue;
	u64 last_time; /* no record may be stamped earlier */
	u64 lost; /* as told so far */
	u64 heard_at; /* when the sweeper last gave a sign */
	bool has_told_of_sweeper, is_stopping, is_over;
};

static struct bpf_program *program_called(const struct off_cpu *self, const char *name)
{
	return bpf_object__find_program_by_name(self->object, name);
}

static struct bpf_map *map_called(const struct off_cpu *self, const char *name)
{
	return bpf_object__find_map_by_name(self->object, name);
}

/* A negative result ends the batch. */
static int take_report(void *context, void *data, size_t size)
{
	struct off_cpu *self = context;
	const struct wait_report *report = data;

	/* CPUs write in an order that is some microseconds off that of their times. */
	self->last_time = max(self->last_time, report->time);
	if (report->cpu == WAIT_GOES_ON)
		self->heard_at = host_now();
	wait_put_samples(report, &self->options, self->last_time, &self->queue.buf);
	return self->queue.buf.len >= BATCH ? -EAGAIN : 0;
}

static void tell_losses(struct off_cpu *self, u64 since)
{
	struct nsd_lost lost = { .count = self->globals->lost - self->lost,
				 .since = since,
				 .kind = NSD_LOST_SAMPLES,
				 .cpu = -1 };

	if (!lost.count)
		return;
	if (!self->lost)
		record_put_note(&self->queue.buf, self->last_time,
				"some time off the CPU is missing, because its samples came faster "
				"than they could be saved; lower -F");
	record_put(&self->queue.buf, NSD_LOST, &lost, self->last_time);
	self->lost += lost.count;
}

static struct error *start_sweeper(struct off_cpu *self)
{
	self->heard_at = host_now();
	return sweeper_start(&self->sweeper, &self->sweeps);
}

/* One that waits for a page cannot be killed, and the next would wait for the same page. */
static struct error *replace_sweeper(struct off_cpu *self)
{
	if (!self->killed || self->is_stopping || !waitpid(self->killed, NULL, WNOHANG))
		return NULL;
	self->killed = 0;
	return start_sweeper(self);
}

static void tell_of_sweeper(struct off_cpu *self, enum sweeper_state state)
{
	record_put_note(&self->queue.buf, self->last_time,
			"some long waits are counted %s, because the process nsdump-waits %s",
			self->is_stopping ? "only in part" : "late",
			state == SWEEPER_FAILED ? "died" : "got stuck on a task's memory");
}

/* Ends one that is done, dead or stuck. */
static void watch_sweeper(struct off_cpu *self, u64 now)
{
	u64 patience =
		SWEEP_PATIENCE + (self->is_stopping ? 0 : STUCK_PERIODS * self->sweeps.period);
	enum sweeper_state state = sweeper_state(&self->sweeper);

	self->heard_at = max(self->heard_at, self->globals->sweep_began);
	if (state == SWEEPER_RUNNING && now < self->heard_at + patience)
		return;
	if (state != SWEEPER_FINISHED && (self->is_stopping || !self->has_told_of_sweeper))
		tell_of_sweeper(self, state);
	self->has_told_of_sweeper = true;
	self->killed = self->sweeper.pid;
	child_stop(&self->sweeper, 0);
}

static struct error *fetch(struct off_cpu *self)
{
	u64 now = host_now(), since = self->last_time;
	bool was_sweeping = self->sweeper.pid;

	if (!ring_buffer__consume(self->ring)) {
		self->last_time =
			max(self->last_time, min(now - WRITE_DELAY, self->globals->until));
		self->is_over = self->is_stopping && !was_sweeping;
	}
	tell_losses(self, since);
	if (was_sweeping)
		watch_sweeper(self, now);
	return replace_sweeper(self);
}

static struct error *off_cpu_next(struct source *source, const struct nsd_header **rec)
{
	struct off_cpu *self = container_of(source, struct off_cpu, source);
	struct error *err = NULL;

	*rec = record_queue_pop(&self->queue);
	if (!*rec && !self->is_over) {
		err = fetch(self);
		*rec = record_queue_pop(&self->queue);
	}
	source->horizon = self->last_time;
	source->ended = !*rec && self->is_over;
	return err ?: self->queue.buf.failed ? error_oom() : NULL;
}

static void off_cpu_stop(struct source *source)
{
	struct off_cpu *self = container_of(source, struct off_cpu, source);

	if (self->is_stopping)
		return;
	self->is_stopping = true;
	self->globals->until = self->heard_at = host_now();
	if (self->sweeper.pid)
		sweeper_finish(&self->sweeper);
	else if (self->killed)
		tell_of_sweeper(self, SWEEPER_RUNNING);
}

static void off_cpu_destroy(struct source *source)
{
	struct off_cpu *self = container_of(source, struct off_cpu, source);

	child_stop(&self->sweeper, 0);
	vec_for_each(link, &self->links)
		bpf_link__destroy(*link);
	vec_deinit(&self->links);
	ring_buffer__free(self->ring);
	if (self->globals)
		munmap((void *)self->globals, sizeof(*self->globals));
	bpf_object__close(self->object);
	buf_deinit(&self->queue.buf);
	free(self);
}

/* Takes @link over. Returns its descriptor, or -1 with errno. */
static int keep_link(struct off_cpu *self, struct bpf_link *link)
{
	if (!link)
		return -1;
	if (vec_push(&self->links, link))
		return bpf_link__fd(link);
	bpf_link__destroy(link);
	errno = ENOMEM;
	return -1;
}

static int attach(struct off_cpu *self, const char *name)
{
	return keep_link(self, bpf_program__attach(program_called(self, name)));
}

static struct error *attach_after_switch(struct off_cpu *self)
{
	/* The compiler renames it. */
	static const char *const names[] = { "finish_task_switch.isra.0", "finish_task_switch",
					     "finish_task_switch.constprop.0" };
	struct bpf_program *probe = program_called(self, "on_switch_finish");

	if (!bpf_program__autoload(probe))
		return attach(self, "on_schedule_exit") < 0 ? error_errno("sched_exit_tp") : NULL;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (keep_link(self, bpf_program__attach_kprobe(probe, false, names[i])) >= 0)
			return NULL;
	return error_errno("cannot put a kprobe on finish_task_switch");
}

static struct error *choose_programs(struct off_cpu *self)
{
	struct btf *types = btf__load_vmlinux_btf();
	bool has_locks, has_exit;

	/* Loading will say what is wrong. */
	if (!types)
		return NULL;
	has_locks = btf__find_by_name_kind(types, "btf_trace_contention_end", BTF_KIND_TYPEDEF) > 0;
	has_exit = btf__find_by_name_kind(types, "btf_trace_sched_exit_tp", BTF_KIND_TYPEDEF) > 0;
	btf__free(types);
	bpf_program__set_autoload(
		program_called(self, has_exit ? "on_switch_finish" : "on_schedule_exit"), false);
	return has_locks ? NULL : error_new(ENOTSUP, "it needs Linux 5.19 or later");
}

/* About a second's worth. */
static u32 ring_size(u32 frequency)
{
	u64 rate = (u64)sysconf(_SC_NPROCESSORS_ONLN) * frequency / SAMPLE_INTERVAL,
	    size = RING_MIN;

	while (size < RING_MAX && size < rate * USUAL_REPORT)
		size *= 2;
	return (u32)size;
}

static struct error *load_programs(struct off_cpu *self)
{
	u64 clock_period = NSEC_PER_SEC / self->options.frequency;
	int cpus = libbpf_num_possible_cpus();
	struct error *err = ebpf_open("off_cpu", program, sizeof(program), &self->object);
	void *globals;

	err = err ?: choose_programs(self);
	if (err || cpus < 0)
		return err ?: error_errno("cannot count the CPUs");
	bpf_map__set_max_entries(map_called(self, "drafts"), (u32)cpus + 1);
	bpf_map__set_max_entries(map_called(self, "reports"), ring_size(self->options.frequency));
	err = ebpf_load(self->object);
	if (err)
		return err;
	globals = mmap(NULL, sizeof(*self->globals), PROT_READ | PROT_WRITE, MAP_SHARED,
		       bpf_map__fd(map_called(self, ".bss")), 0);
	if (globals == MAP_FAILED)
		return error_errno("cannot share memory with the BPF program");
	self->globals = globals;
	*self->globals = (struct wait_globals){
		.shortest_period = SHORTEST_PERIOD * clock_period,
		.longest_period = self->options.sweep_period,
		.sample_interval = SAMPLE_INTERVAL * clock_period,
		.until = UINT64_MAX,
		.spare_draft = (u32)cpus,
	};
	self->source.fd = bpf_map__fd(map_called(self, "reports"));
	self->ring = ring_buffer__new(self->source.fd, take_report, self, NULL);
	return self->ring ? NULL : error_errno("cannot map a buffer for samples");
}

/* They do nothing for a task until it is followed. */
static struct error *attach_programs(struct off_cpu *self)
{
	static const char *const names[] = { "on_contention_end", "on_contention", "on_wakeup",
					     "on_first_wakeup",	  "on_switch",	   "on_birth" };
	struct error *err = attach_after_switch(self);

	for (size_t i = 0; !err && i < ARRAY_SIZE(names); i++)
		if (attach(self, names[i]) < 0)
			err = error_errno("cannot attach the BPF program %s", names[i]);
	return err;
}

struct error *off_cpu_open(const struct off_cpu_options *options, struct source **ret)
{
	static const struct source_ops ops = { .next = off_cpu_next,
					       .stop = off_cpu_stop,
					       .destroy = off_cpu_destroy };
	struct perf_event event = { .number = options->number,
				    .regs_user = options->stack_size ? SAMPLER_REGS : 0 };
	struct off_cpu *self = calloc(1, sizeof(*self));
	struct error *err;

	if (!self)
		return error_oom();
	self->source = (struct source){ .ops = &ops, .fd = -1 };
	self->options = *options;
	self->sweeps = (struct sweep_plan){ .first_link = -1, .period = options->sweep_period };
	self->last_time = host_now();
	perf_put_event(&event, NSD_OFF_CPU, 0, &self->queue.buf);
	if (SAMPLER_HAS_STACKS)
		err = ebpf_check_user_reads() ?: load_programs(self) ?: attach_programs(self);
	else
		err = error_new(ENOTSUP, "it works only on x86-64 and arm64");
	return source_give(&self->source, error_wrap(err, "cannot record time off the CPU"), ret);
}

struct error *off_cpu_start(struct source *source)
{
	struct off_cpu *self = container_of(source, struct off_cpu, source);
	int begin = attach(self, "begin"), sweep = attach(self, "sweep");

	/* From now on, new tasks are followed. */
	self->globals->pid_ns = proc_ns_inum(AT_FDCWD, "/proc/self/ns/pid");
	if (begin < 0 || sweep < 0 || !sweep_tasks(begin))
		return error_errno("cannot record time off the CPU: cannot iterate over tasks");
	self->sweeps.link = sweep;
	self->sweeps.began = &self->globals->sweep_began;
	return start_sweeper(self);
}

int off_cpu_program_type(struct source *source)
{
	struct off_cpu *self = container_of(source, struct off_cpu, source);

	return bpf_program__autoload(program_called(self, "on_switch_finish")) ?
		       BPF_PROG_TYPE_KPROBE :
		       BPF_PROG_TYPE_RAW_TRACEPOINT;
}

struct error *off_cpu_add_programs(struct source *source, int after_wait, int link)
{
	struct off_cpu *self = container_of(source, struct off_cpu, source);

	self->sweeps.first_link = link;
	if (bpf_map_update_elem(bpf_map__fd(map_called(self, "after_waits")), &(u32){ 0 },
				&after_wait, BPF_ANY) ||
	    (self->sweeper.pid && !self->is_stopping && !sweeper_add(&self->sweeper, link)))
		return error_errno("cannot run a BPF program at waits");
	return NULL;
}
