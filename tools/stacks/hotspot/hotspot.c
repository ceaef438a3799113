// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A sample is unwound natively as far as generated code. From there the child walks it, while the
 * sample waits. The child's runs of Java frames and the native frames between them make its chain.
 */
#include "stacks/hotspot/hotspot.h"

#include "base/hash.h"
#include "base/host_clock.h"
#include "elf/lookup.h"
#include "stacks/hotspot/client.h"

#ifdef __x86_64__
#define IS_SUPPORTED true
#else
#define IS_SUPPORTED false
#endif

#define NATIVE_FRAMES 4096
#define MAX_REPLY_BYTES ((size_t)32 << 20)
#define MAX_REQUESTS 16 /* for one sample */
/* The interpreter calls the JVM from so little below the stack pointer that it notes. */
#define ANCHOR_SLACK 64
#define STALLED_PAUSE (60 * NSEC_PER_SEC)
#define EAGER_FOR NSEC_PER_SEC

struct java_process {
	struct runtime_process *process;
	struct jvm_request request; /* the part that never changes */
	bool is_refused;
	u64 paused_until;
};

/* For one sample, from one place in its stack. */
struct java_question {
	u64 time;
	bool is_settled;
	struct jvm_reply *reply; /* or NULL */
};

struct java_reader {
	struct runtime_reader base;
	struct runtime_host *host;
	struct jvm_client client;
	struct table processes; /* by their numbers */
	struct table questions; /* by key */
	size_t reply_bytes;
	u64 last_number, last_asked, horizon;
	struct unwind_frame frames[NATIVE_FRAMES];
};

static struct java_reader *reader_of(struct runtime_reader *base)
{
	return container_of(base, struct java_reader, base);
}

static bool is_likely_name(const char *name)
{
	return IS_SUPPORTED && slice_starts(slice_of(name), "libjvm.so");
}

/* They start its threads. */
static bool is_companion(const char *path)
{
	return strstr(path, "/libjli.so") || path_is_c_library(path);
}

static bool recognize(const struct elf_file *file, void *facts)
{
	struct elf_export exported, own[JVM_SYMBOLS];
	u64 *addresses = facts;

	elf_find_exports(file, &jvm_symbol_names[JVM_STRUCTS], 1, &exported);
	if (!exported.address)
		return false;
	elf_find_symbols(file, jvm_symbol_names, JVM_SYMBOLS, own);
	for (size_t i = 0; i < JVM_SYMBOLS; i++)
		addresses[i] = own[i].address;
	return true;
}

static struct runtime_reader *create(struct runtime_host *host)
{
	struct java_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return NULL;
	reader->base.fd = -1;
	reader->host = host;
	return &reader->base;
}

static bool forget_if_past(void *context, struct table_slot *slot)
{
	struct java_question *question = slot->pointer;
	struct java_reader *reader = context;

	if (question->time >= reader->horizon)
		return false;
	reader->reply_bytes -= question->reply ? question->reply->size : 0;
	free(question->reply);
	free(question);
	return true;
}

static void destroy(struct runtime_reader *base)
{
	struct java_reader *reader = reader_of(base);

	jvm_client_stop(&reader->client);
	reader->horizon = UINT64_MAX;
	table_remove_if(&reader->questions, forget_if_past, reader);
	table_deinit(&reader->questions);
	table_deinit(&reader->processes);
	free(reader);
}

static bool send_request(struct java_reader *reader, const struct jvm_request *request,
			 struct slice stack)
{
	bool sent = jvm_client_send(&reader->client, request, stack);

	reader->base.fd = reader->client.child.pid ? reader->client.child.socket : -1;
	return sent;
}

static void refuse(struct java_reader *reader, struct java_process *java, const char *why)
{
	java->is_refused = true;
	reader->host->note(reader->host, "a JVM keeps its native stacks, because %s", why);
}

static void take_reply(struct java_reader *reader, const struct jvm_reply *reply)
{
	struct java_process *java = table_get_ptr(&reader->processes, reply->jvm);
	struct java_question *question = table_get_ptr(&reader->questions, reply->key);

	if (java)
		java->process->is_awaited = false;
	if (java && reply->refusal[0])
		refuse(reader, java, reply->refusal);
	if (!question || question->is_settled)
		return;
	question->is_settled = true;
	question->reply = reader->reply_bytes < MAX_REPLY_BYTES ? malloc(reply->size) : NULL;
	if (question->reply) {
		memcpy(question->reply, reply, reply->size);
		reader->reply_bytes += reply->size;
	}
}

static void give_up_waiting(struct java_reader *reader, u64 culprit)
{
	table_for_each(slot, &reader->questions)
		((struct java_question *)slot->pointer)->is_settled = true;
	table_for_each(slot, &reader->processes) {
		struct java_process *java = slot->pointer;

		java->process->is_awaited = false;
		/* Each stall can leave a child that cannot be killed. */
		if (slot->key == culprit && java->paused_until)
			refuse(reader, java, "reading its memory has stalled twice");
		if (slot->key == culprit)
			java->paused_until = host_now() + STALLED_PAUSE;
	}
	reader->host->note(
		reader->host,
		"some samples lack their Java frames, because reading a JVM's memory stalled");
}

static void pump(struct runtime_reader *base, u64 horizon)
{
	struct java_reader *reader = reader_of(base);
	u64 culprit;

	for (const struct jvm_reply *reply; (reply = jvm_client_receive(&reader->client));)
		take_reply(reader, reply);
	if (jvm_client_has_failed(&reader->client, &culprit))
		give_up_waiting(reader, culprit);
	if (horizon > reader->horizon && horizon != UINT64_MAX) {
		reader->horizon = horizon;
		table_remove_if(&reader->questions, forget_if_past, reader);
	}
	if (!reader->questions.len)
		table_deinit(&reader->questions);
	if (!reader->processes.len)
		jvm_client_stop(&reader->client);
	base->fd = reader->client.child.pid ? reader->client.child.socket : -1;
	base->is_starting &= reader->client.unanswered > 0;
	base->is_eager = host_now() - reader->last_asked < EAGER_FOR;
}

static bool attach(struct runtime_process *process, const void *facts)
{
	struct java_reader *reader = reader_of(process->reader);
	struct java_process *java = calloc(1, sizeof(*java));
	const u64 *addresses = facts;

	if (!java || !table_put_ptr(&reader->processes, ++reader->last_number, java)) {
		free(java);
		return false;
	}
	process->state = java;
	java->process = process;
	java->request = (struct jvm_request){ .verb = JVM_WATCH,
					      .jvm = reader->last_number,
					      .pid = process->pid };
	for (size_t i = 0; i < JVM_SYMBOLS; i++)
		java->request.symbols[i] = addresses[i] ? addresses[i] + process->bias : 0;
	if (!IS_SUPPORTED)
		refuse(reader, java, "Java frames are read only on x86-64");
	else if (!process->ended)
		reader->base.is_starting |=
			send_request(reader, &java->request, (struct slice){ 0 });
	return true;
}

static void detach(struct runtime_process *process)
{
	struct java_reader *reader = reader_of(process->reader);
	struct java_process *java = process->state;

	java->request.verb = JVM_DROP;
	if (reader->client.child.pid)
		send_request(reader, &java->request, (struct slice){ 0 });
	table_remove(&reader->processes, java->request.jvm);
	free(java);
}

/* The question about the sample from @state on, which is asked if it is new. NULL if it cannot be. */
static const struct java_question *ask(struct java_process *java,
				       const struct runtime_sample *sample,
				       const struct unwind_state *state, struct slice stack)
{
	struct java_reader *reader = reader_of(java->process->reader);
	u64 time = sample->record->header.timestamp;
	u64 place[] = { java->request.jvm, time, state->pc, state->values[X86_64_SP] };
	u64 key = hash_bytes(place, sizeof(place), 0);
	struct java_question *question = table_get_ptr(&reader->questions, key);
	struct jvm_request request;

	if (question || !sample->may_wait || java->process->ended ||
	    host_now() < java->paused_until)
		return question;
	question = calloc(1, sizeof(*question));
	if (!question || !table_put_ptr(&reader->questions, key, question)) {
		free(question);
		return NULL;
	}
	request = java->request;
	request.verb = JVM_WALK;
	request.key = key;
	request.time = question->time = time;
	request.from = *state;
	question->is_settled = !send_request(reader, &request, stack);
	reader->last_asked = host_now();
	reader->base.is_eager = true;
	return question;
}

static void add_run(struct runtime_chain *chain, const struct packed_run *run)
{
	struct slice rest = { .at = (const char *)(run + 1), .len = run->size - sizeof(*run) };

	for (const struct packed_frame *it; (it = jvm_take_message(&rest, sizeof(*it)));)
		if (it->text[0])
			runtime_chain_add_frame(
				chain, &(struct runtime_frame){ .id = it->id,
								.function = it->text,
								.source = it->text + it->source,
								.line = it->line,
								.language = NSD_LANGUAGE_JAVA,
								.flags = it->flags });
		else
			runtime_chain_add_native(
				chain,
				&(struct unwind_frame){ .address = it->id, .is_return = true },
				true);
}

/* The next of @runs, if it is the one that the native walk has come to. */
static const struct packed_run *take_run(struct slice *runs, const struct unwind_state *state)
{
	const struct packed_run *run = jvm_take_message(runs, sizeof(*run));

	return run && run->sp - state->values[X86_64_SP] <= ANCHOR_SLACK ? run : NULL;
}

static enum unwind_end add_native(struct java_reader *reader, const struct runtime_sample *sample,
				  struct unwind_state *state, struct slice *stack,
				  struct runtime_chain *chain)
{
	size_t count;
	enum unwind_end end =
		unwind_part(sample->input, state, stack, reader->frames, NATIVE_FRAMES, &count);

	for (size_t i = 0; i < count; i++)
		runtime_chain_add_native(chain, &reader->frames[i], false);
	return end;
}

static enum runtime_outcome weave(struct runtime_process *process,
				  const struct runtime_sample *sample, struct runtime_chain *chain)
{
	struct java_process *java = process->state;
	struct unwind_state state = { 0 };
	struct slice stack, runs = { 0 };
	enum unwind_end end;
	size_t asked = 0;

	if (java->is_refused || !sample->count)
		return RUNTIME_NATIVE;
	chain->is_truncated = false;
	while ((end = add_native(reader_of(process->reader), sample, &state, &stack, chain)) ==
		       UNWIND_GENERATED &&
	       stack.len) {
		const struct packed_run *run = take_run(&runs, &state);

		if (!run) {
			const struct java_question *question =
				asked++ < MAX_REQUESTS ? ask(java, sample, &state, stack) : NULL;

			process->is_awaited |= question && !question->is_settled;
			if (!question || !question->reply)
				return question && !question->is_settled ? RUNTIME_WAIT :
									   RUNTIME_LOST;
			runs = (struct slice){ .at = (const char *)(question->reply + 1),
					       .len = question->reply->size -
						      sizeof(*question->reply) };
			run = take_run(&runs, &state);
		}
		if (!run || run->end > JVM_END_TRUNCATED)
			return RUNTIME_LOST;
		if (run->end == JVM_END_FOREIGN && state.pc == sample->frames[0].address)
			return RUNTIME_NATIVE;
		add_run(chain, run);
		if (run->end != JVM_END_NATIVE)
			break;
		state = jvm_caller_state(run->caller_pc, run->caller_sp, run->caller_fp);
	}
	if (!asked)
		return end == UNWIND_GENERATED ? RUNTIME_LOST : RUNTIME_NATIVE;
	chain->is_truncated |= end != UNWIND_OUTERMOST;
	return end == UNWIND_NOT_READY && sample->may_wait ? RUNTIME_WAIT : RUNTIME_WOVEN;
}

const struct runtime hotspot_runtime = {
	.is_likely_name = is_likely_name,
	.recognize = recognize,
	.reads_at_sample = IS_SUPPORTED,
	.is_companion = is_companion,
	.create = create,
	.destroy = destroy,
	.pump = pump,
	.attach = attach,
	.detach = detach,
	.weave = weave,
};
