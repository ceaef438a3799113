// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/python/python.h"

#include <sys/queue.h>

#include "base/host_clock.h"
#include "stacks/python/walker.h"
#include "stacks/python/weave.h"

/* A recorder that is behind has no horizon. No sample is overtaken by more than this. */
#define LONGEST_OVERTAKEN (10 * NSEC_PER_SEC)
#define EAGER_TIME (10 * NSEC_PER_SEC)
#define REMINDER_PAUSE (100 * NSEC_PER_MSEC)

#ifdef __x86_64__
#define REGISTERS_NOT_SUMMED 0xe00 /* the flags, cs and ss, by their places in a sample */
#else
#define REGISTERS_NOT_SUMMED 0
#endif

struct python_process {
	LIST_ENTRY(python_process) link;
	const struct runtime_process *process;
	u64 last_reminder; /* of the program, which had no stack for a sample */
	struct python_build file; /* with the file's own addresses */
	struct python_build mapped; /* with the process's */
};

struct python_reader {
	struct runtime_reader base;
	struct runtime_host *host;
	struct python_walker walker;
	bool is_running;
	struct error *failure; /* why it will never run, or NULL */
	LIST_HEAD(, python_process) processes;
	u64 latest_sample;
	u64 generation_began;
	u64 eager_until;
};

_Static_assert(sizeof(struct python_build) <= RUNTIME_FACTS_SIZE, "the facts must fit");

static struct python_reader *reader_of(struct runtime_reader *base)
{
	return container_of(base, struct python_reader, base);
}

/* Such as python, python3.12 and libpython3.12.so.1.0. */
static bool python_is_likely_name(const char *name)
{
	struct slice rest = slice_without(slice_of(name), "lib");

	return slice_starts(rest, "python") && (rest.len == 6 || is_digit(rest.at[6]));
}

static bool python_recognize(const struct elf_file *file, void *facts)
{
	return python_build_read(file, facts);
}

static struct runtime_reader *python_create(struct runtime_host *host)
{
	struct python_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return NULL;
	reader->host = host;
	reader->failure = python_walker_begin_loading(&reader->walker, host->wait_program_type);
	reader->base.is_starting = !reader->failure;
	reader->base.fd = reader->failure ? -1 : reader->walker.loader.socket;
	return &reader->base;
}

static void python_destroy(struct runtime_reader *base)
{
	struct python_reader *reader = reader_of(base);

	python_walker_deinit(&reader->walker);
	error_free(reader->failure);
	free(reader);
}

static void tell_walker(struct python_reader *reader, const struct python_process *python)
{
	if (!reader->is_running || python->file.obstacle)
		return;
	python_walker_add_file(&reader->walker, &python->file);
	if (!python->process->ended)
		python_walker_add_process(&reader->walker, python->process->pid,
					  &python->mapped.interpreter);
}

static void go_on_loading(struct python_reader *reader)
{
	struct python_walker *walker = &reader->walker;

	reader->failure = python_walker_receive(walker);
	if (walker->loader.pid)
		return;
	reader->base = (struct runtime_reader){ .fd = -1 };
	if (!reader->failure)
		reader->failure =
			reader->host->run_at_samples(reader->host, walker->fds[WALKER_PROGRAM]);
	if (!reader->failure && walker->wait_program_type)
		reader->failure =
			reader->host->run_at_waits(reader->host, walker->fds[WALKER_WAIT_PROGRAM],
						   walker->fds[WALKER_SWEEP_LINK]);
	reader->is_running = !reader->failure;
	for (const struct python_process *it = LIST_FIRST(&reader->processes); it;
	     it = LIST_NEXT(it, link))
		tell_walker(reader, it);
}

static void python_pump(struct runtime_reader *base, u64 horizon)
{
	struct python_reader *reader = reader_of(base);
	struct python_walker *walker = &reader->walker;

	if (base->is_starting)
		go_on_loading(reader);
	if (!reader->is_running)
		return;
	/* Deep stacks would fill the buffer while the recorder takes one of its longer rests. */
	if (python_walker_fetch(walker))
		reader->eager_until = host_now() + EAGER_TIME;
	base->is_eager = host_now() < reader->eager_until;
	if (horizon + LONGEST_OVERTAKEN < reader->latest_sample)
		horizon = reader->latest_sample - LONGEST_OVERTAKEN;
	horizon -= min(horizon, (u64)PYTHON_TIMES_APART);
	python_stacks_forget_before(&walker->stacks, horizon);
	/* No sample that is left has codes from before the present generation. */
	if (python_codes_are_many(&walker->codes) && horizon > reader->generation_began) {
		python_codes_begin_generation(&walker->codes);
		error_free(python_walker_reseed(walker));
		reader->generation_began = host_now();
	}
}

static bool python_attach(struct runtime_process *process, const void *facts)
{
	struct python_reader *reader = reader_of(process->reader);
	struct python_process *python = calloc(1, sizeof(*python));

	if (!python)
		return false;
	python->process = process;
	python->mapped = python->file = *(const struct python_build *)facts;
	python->mapped.interpreter.runtime += process->bias;
	python->mapped.interpreter.code_type += process->bias;
	python->mapped.interpreter.text_start += process->bias;
	for (size_t i = 0; i < ARRAY_SIZE(python->mapped.loop); i++)
		python->mapped.loop[i].start += process->bias;
	LIST_INSERT_HEAD(&reader->processes, python, link);
	process->state = python;
	tell_walker(reader, python);
	return true;
}

static void python_detach(struct runtime_process *process)
{
	struct python_process *python = process->state;

	LIST_REMOVE(python, link);
	free(python);
}

static const struct python_stack *stack_of(const struct python_reader *reader,
					   const struct python_process *python,
					   const struct nsd_sample *sample)
{
	struct python_stack wanted = { .cpu = sample->cpu,
				       .time = sample->header.timestamp,
				       .pid = (u32)sample->pid };
	const u64 *regs = record_bytes(sample, sample->regs);
	const struct python_stack *stack;

	/* It would get the stack of another sample that has the same registers. */
	if (reader->host->events_without_programs >> sample->number & 1)
		return NULL;
	for (size_t i = 0; i < min(sample->regs.size / sizeof(*regs), (size_t)64); i++)
		wanted.registers += (u64)REGISTERS_NOT_SUMMED >> i & 1 ? 0 : regs[i];
	stack = python_stacks_find(&reader->walker.stacks, &wanted);
	/* One from before the time that a wait's sample stands for may be that of an earlier wait. */
	if (stack && sample->cpu == PYTHON_NO_CPU && stack->time + sample->period < wanted.time)
		return NULL;
	/* The program may have taken another file of the same size for this one. */
	return stack && stack->runtime == python->mapped.interpreter.runtime &&
			       !python->file.obstacle ?
		       stack :
		       NULL;
}

static void explain_loss(const struct python_reader *reader, const struct python_build *build)
{
	static const char *const kinds[] = { [PYTHON_PRERELEASE] = "an alpha or beta release",
					     [PYTHON_FREE_THREADED] = "a free-threaded build",
					     [PYTHON_DEBUG] = "a debug build",
					     [PYTHON_MODIFIED] = "a modified build" };
	struct runtime_host *host = reader->host;

	if (build->obstacle == PYTHON_TOO_OLD)
		host->note(host, "Python before 3.%d has only native frames", PYTHON_OLDEST);
	else if (build->obstacle == PYTHON_TOO_NEW)
		host->note(host, "Python 3.%u has only native frames: this nsdump knows up to 3.%d",
			   build->minor, PYTHON_NEWEST);
	else if (build->obstacle && build->obstacle < ARRAY_SIZE(kinds))
		host->note(host,
			   "%s of Python 3.%u has only native frames: its layout is not known",
			   kinds[build->obstacle], build->minor);
	else if (reader->failure)
		host->note(host, "Python has only native frames: %s", reader->failure->message);
}

static enum runtime_outcome python_weave_sample(struct runtime_process *process,
						const struct runtime_sample *sample,
						struct runtime_chain *chain)
{
	struct python_reader *reader = reader_of(process->reader);
	struct python_process *python = process->state;
	u64 time = sample->record->header.timestamp;
	const struct python_stack *stack = stack_of(reader, python, sample->record);
	enum runtime_outcome outcome =
		python_weave(&python->mapped, stack, &reader->walker.codes, sample, chain);

	reader->latest_sample = max(reader->latest_sample, time);
	if (outcome != RUNTIME_LOST || stack)
		return outcome;
	explain_loss(reader, &python->file);
	/* Other processes may have pushed it out of the program's map. */
	if (time > python->last_reminder + REMINDER_PAUSE) {
		python->last_reminder = time;
		tell_walker(reader, python);
	}
	return outcome;
}

const struct runtime python_runtime = {
	.is_likely_name = python_is_likely_name,
	.recognize = python_recognize,
	.reads_at_sample = true,
	.create = python_create,
	.destroy = python_destroy,
	.pump = python_pump,
	.attach = python_attach,
	.detach = python_detach,
	.weave = python_weave_sample,
};
