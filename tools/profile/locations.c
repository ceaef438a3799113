// SPDX-License-Identifier: GPL-2.0-or-later
/* From a sample's chain, or its copy of the stack, to a list of locations. */
#include "base/hash.h"
#include "capture/runtime_frame.h"
#include "profile/symbolizer.h"
#include "profile/wait_names.h"

/* A sample on its way to a stack key. */
struct locating {
	struct symbolizer *symbolizer;
	const struct nsd_sample *sample;
	const struct sample_context *context;
	struct error *err; /* from looking for a file */
};

/* Returns the location's index plus 1, or 0 without memory. */
static u64 add_location(struct symbolizer *symbolizer, struct table *table, u64 key,
			struct location location)
{
	if (symbolizer->locations.len == UINT32_MAX ||
	    !vec_push(&symbolizer->locations, location) ||
	    !table_put(table, key, symbolizer->locations.len))
		return 0;
	return symbolizer->locations.len;
}

static bool push(struct symbolizer *symbolizer, u64 number)
{
	struct stack_key *key = symbolizer->key;

	if (key->depth < MAX_DEPTH)
		key->locations[key->depth++] = (u32)number - 1;
	else
		key->cut |= CUT_IN_UNWINDING;
	return number;
}

/* Pushes what @table has for @key. The location that follows is only built if it has nothing. */
#define PUSH_FROM(symbolizer, table, key, ...) \
	push(symbolizer, table_get(table, key) ?: add_location(symbolizer, table, key, __VA_ARGS__))

/* When more of a JIT map arrives, an address may come to mean other code. */
static void update_epoch(const struct symbolizer *symbolizer, struct tracked_mapping *mapping,
			 u64 time)
{
	const struct stored_file *map =
		stored_files_find(&symbolizer->finder.stored, mapping->base.jit_id);
	size_t epoch = map ? stored_pieces_at(map, time) : 0;

	if (epoch == mapping->epoch)
		return;
	mapping->epoch = epoch;
	table_deinit(&mapping->locations[0]);
	table_deinit(&mapping->locations[1]);
}

static bool push_stray(struct symbolizer *symbolizer, u64 address, bool is_return)
{
	return PUSH_FROM(symbolizer, &symbolizer->stray_locations, address,
			 (struct location){ .address = address, .is_return = is_return });
}

/* Samples at one address share a location only if the jitdumps say the same of them. */
static u64 key_by_jitdumps(struct locating *locating, const struct location *location)
{
	struct symbolizer *symbolizer = locating->symbolizer;
	struct jitdump_answer answer;
	const struct jitdump *dump;
	u64 parts[7] = { location->address, (uintptr_t)location->image };

	locating->err =
		symbolizer_ask_jitdumps(symbolizer, locating->context->model, location, &answer);
	if (locating->err)
		return 0;
	dump = answer.found->jitdump;
	parts[2] = (uintptr_t)answer.found;
	parts[3] = answer.code ? (u64)(answer.code - dump->code.at) : UINT64_MAX;
	parts[4] = (uintptr_t)answer.miss.reason;
	parts[5] = answer.may_be_stale;
	/* More of a jitdump can change any answer but a sure name. */
	parts[6] = !answer.code || answer.may_be_stale ? answer.found->jit_size : 0;
	return hash_bytes(parts, sizeof(parts), 0);
}

static bool push_user(struct locating *locating, u64 address, bool is_return)
{
	const struct sample_context *context = locating->context;
	struct tracked_mapping *mapping = maps_at(context->space, address - is_return);
	const struct task *leader = context->state->task->leader;
	struct location location = { .address = address,
				     .mapping = mapping,
				     .leader = leader,
				     .image = context->image,
				     .time = locating->sample->header.timestamp,
				     .is_return = is_return };
	u64 key = address;

	if (!mapping)
		return push_stray(locating->symbolizer, address, is_return);
	if (mapping->base.anonymous && mapping->base.jit_id)
		update_epoch(locating->symbolizer, mapping, location.time);
	/* After a fork, each side can put its own code there. */
	if (mapping->base.anonymous && task_pid(leader) != mapping->pid)
		key = hash_bytes(&address, sizeof(address), (uintptr_t)leader);
	if (image_has_jitdump(context->image) && mapping_may_hold_jit_code(&mapping->base))
		key = key_by_jitdumps(locating, &location);
	if (!mapping->state)
		mapping->state = context->state;
	return !locating->err &&
	       PUSH_FROM(locating->symbolizer, &mapping->locations[is_return], key, location);
}

static bool push_kernel(struct symbolizer *symbolizer, u64 address, bool is_return)
{
	return PUSH_FROM(symbolizer, &symbolizer->kernel_locations[is_return], address,
			 (struct location){ .address = address,
					    .kind = LOCATION_KERNEL,
					    .is_return = is_return,
					    .in_kernel = true });
}

/* Its source file stands for the file that it ran from. False without memory. */
static bool name_runtime_frame(struct symbolizer *symbolizer, struct location *location,
			       const struct nsd_frame *frame)
{
	struct frame_name name = {
		.function = location->function,
		.symbol = location->function,
		.source = symbolizer_text(symbolizer, record_text(frame, frame->source)),
		.line = frame->line,
		.inlined = frame->flags & NSD_FRAME_INLINED,
	};

	location->kind = LOCATION_RUNTIME;
	location->language = (u8)min(frame->language, (u16)UINT8_MAX);
	location->is_undescribed = frame->flags & NSD_FRAME_INFERRED;
	location->path = name.source;
	location->first_name = (u32)symbolizer->names.len;
	location->nr_names = 1;
	return name.source && vec_push(&symbolizer->names, name);
}

struct error *symbolizer_add_frame(struct symbolizer *symbolizer, const struct nsd_frame *frame)
{
	struct location location = {
		.address = frame->address,
		.function = symbolizer_text(symbolizer, record_text(frame, frame->function)),
		.path = symbolizer_text(symbolizer, record_text(frame, frame->path)),
		.kind = LOCATION_NAMED,
	};

	if (frame->language && table_get(&symbolizer->named_locations, frame->frame_id))
		return NULL;
	if (!location.function || !location.path ||
	    (frame->language && !name_runtime_frame(symbolizer, &location, frame)) ||
	    !add_location(symbolizer, &symbolizer->named_locations, frame->frame_id, location))
		return error_oom();
	return NULL;
}

static bool push_named(struct symbolizer *symbolizer, u64 id, bool in_kernel)
{
	u64 number = table_get(&symbolizer->named_locations, id);

	if (!number)
		return push_stray(symbolizer, 0, false);
	symbolizer->locations.at[number - 1].in_kernel = in_kernel;
	return push(symbolizer, number);
}

static bool push_runtime_frame(struct symbolizer *symbolizer, u64 id)
{
	u64 number = table_get(&symbolizer->named_locations, id);
	const struct location *location = number ? &symbolizer->locations.at[number - 1] : NULL;

	if (location && location->kind == LOCATION_RUNTIME &&
	    symbolizer->finder.options->no_inline &&
	    symbolizer->names.at[location->first_name].inlined)
		return true;
	return push_named(symbolizer, id, false);
}

/* For an entry in the user part of the sample's chain. */
static bool push_entry(struct locating *locating, u64 entry, bool is_return)
{
	u64 address = chain_entry_address(locating->sample, entry);

	if (chain_entry_is_frame(locating->sample, entry))
		return push_runtime_frame(locating->symbolizer, entry);
	if (address != entry && !locating->symbolizer->finder.options->internals)
		return true;
	return push_user(locating, address, is_return);
}

/* A frame that is no code, but shows a sample's @flag. Returns as add_location() does. */
static u64 find_mark(struct symbolizer *symbolizer, u16 flag, const char *name)
{
	struct location mark = {
		.function = name, .path = name, .kind = LOCATION_NAMED, .is_mark = true
	};

	return table_get(&symbolizer->marks, flag) ?:
		       add_location(symbolizer, &symbolizer->marks, flag, mark);
}

u32 symbolizer_truncation(struct symbolizer *symbolizer)
{
	return (u32)find_mark(symbolizer, NSD_SAMPLE_TRUNCATED, "[truncated]") - 1;
}

u32 symbolizer_wait_mark(struct symbolizer *symbolizer, enum nsd_wait kind)
{
	u64 number = find_mark(symbolizer, (u16)(kind << NSD_SAMPLE_WAIT_SHIFT), wait_mark(kind));

	/* It goes before the kernel's frames, which come first in every format. */
	if (number)
		symbolizer->locations.at[number - 1].in_kernel = true;
	return (u32)number - 1;
}

static bool push_mark(const struct locating *locating, u16 flag, const char *name)
{
	return !(locating->sample->flags & flag) ||
	       push(locating->symbolizer, find_mark(locating->symbolizer, flag, name));
}

/* For a stack that is the sample's own chain. */
static bool push_marks(const struct locating *locating)
{
	struct stack_key *key = locating->symbolizer->key;
	u16 flags = locating->sample->flags;

	key->walk = flags & NSD_SAMPLE_UNWOUND	? WALK_IN_RECORDER :
		    flags & NSD_SAMPLE_DEGRADED ? WALK_DEGRADED :
						  WALK_FRAME_POINTERS;
	key->runtime_lost = !!(flags & NSD_SAMPLE_RUNTIME_LOST);
	if (flags & NSD_SAMPLE_TRUNCATED)
		key->cut |= CUT_IN_UNWINDING;
	if ((flags & NSD_SAMPLE_CUT) && !(flags & NSD_SAMPLE_UNWOUND))
		key->cut |= CUT_BY_KERNEL;
	if (flags & NSD_SAMPLE_RECORDER) {
		key->walk = WALK_NONE;
		return push_mark(locating, NSD_SAMPLE_RECORDER, "[recorder]");
	}
	return key->depth || (push_mark(locating, NSD_SAMPLE_IN_GUEST, "[virtual machine]") &&
			      push_mark(locating, NSD_SAMPLE_PAUSED, "[no tick]"));
}

static bool push_chain(struct locating *locating, size_t from, size_t to)
{
	const struct nsd_sample *sample = locating->sample;
	const u64 *chain = record_bytes(sample, sample->chain);
	bool ok = true;

	for (size_t i = from; i < to && ok; i++) {
		if (sample->flags & NSD_SAMPLE_NAMED)
			ok = push_named(locating->symbolizer, chain[i], i < sample->nr_kernel);
		else if (i < sample->nr_kernel)
			ok = push_kernel(locating->symbolizer, chain[i], i > 0);
		else if (chain[i] || i + 1 < to) /* a last 0 marks the outermost frame */
			ok = push_entry(locating, chain[i], i > sample->nr_kernel);
	}
	return ok;
}

bool symbolizer_can_unwind(const struct symbolizer *symbolizer, const struct model *model,
			   const struct nsd_sample *sample)
{
	const struct unwind_arch *arch =
		sample->regs.size ? unwind_arch_find(model->info.arch) : NULL;

	return arch && !(sample->flags & (NSD_SAMPLE_REGS_32 | NSD_SAMPLE_NAMED)) &&
	       sample->number < symbolizer->events.len &&
	       unwind_can_start(arch, symbolizer->events.at[sample->number].regs_mask,
				sample->regs.size) &&
	       (sample->stack.size || sample->chain.size / sizeof(u64) <= sample->nr_kernel);
}

static bool has_arrived(const struct symbolizer *symbolizer, const struct model *model,
			const struct tracked_mapping *mapping)
{
	if (!mapping->base.file_id)
		return model->info.source == NSD_SOURCE_PERF_DATA && mapping->build_id &&
		       !mapping->id_by_path;
	return stored_file_is_whole(
		stored_files_find(&symbolizer->finder.stored, mapping->base.file_id));
}

static bool find_rule(void *data, struct mapping *base, u64 address,
		      const struct unwind_rule **rule)
{
	struct tracked_mapping *mapping = (struct tracked_mapping *)base;
	struct locating *locating = data;
	const struct sample_context *context = locating->context;
	struct symbolizer *symbolizer = locating->symbolizer;
	struct binary *binary;

	mapping->state = mapping->state ?: context->state;
	if (context->can_wait && !(mapping->found && mapping->found->binary) &&
	    !has_arrived(symbolizer, context->model, mapping))
		return false;
	locating->err = symbolizer_find_file(symbolizer, context->model, mapping);
	binary = locating->err ? NULL : mapping->found->binary;
	if (binary) {
		locating->err = binary_make_table(&symbolizer->finder.binaries, binary);
		*rule = unwind_table_find(&binary->table, &base->place, address);
	}
	return !locating->err;
}

static bool push_unwound(struct locating *locating, enum unwind_end *end)
{
	struct symbolizer *symbolizer = locating->symbolizer;
	const struct nsd_sample *sample = locating->sample;
	size_t length = sample->chain.size / sizeof(u64), count;
	size_t kernel = min(length, (size_t)sample->nr_kernel);
	struct unwind_input input = {
		.arch = unwind_arch_find(locating->context->model->info.arch),
		.regs_mask = symbolizer->events.at[sample->number].regs_mask,
		.regs = record_bytes(sample, sample->regs),
		.stack = { .at = record_bytes(sample, sample->stack), .len = sample->stack.size },
		.in_kernel = kernel,
		.fp_chain = (const u64 *)record_bytes(sample, sample->chain) + kernel,
		.fp_count = length - kernel,
		.space = locating->context->space,
		.find_rule = find_rule,
		.context = locating,
	};
	bool ok = push_chain(locating, 0, kernel);

	*end = unwind(&input, symbolizer->unwound, MAX_DEPTH, &count);
	for (const struct unwind_frame *at = symbolizer->unwound; ok && count--; at++)
		ok = push_user(locating, at->address, at->is_return);
	symbolizer->key->walk = WALK_COPY;
	if (*end != UNWIND_OUTERMOST)
		symbolizer->key->cut |= CUT_IN_UNWINDING;
	/* Frame pointers may have got further than no unwind table at all. */
	if (ok && symbolizer->key->depth == kernel + 1 &&
	    (*end == UNWIND_NO_RULE || *end == UNWIND_NO_MAPPING))
		return push_chain(locating, kernel + 1, length) && push_marks(locating);
	return ok;
}

struct error *symbolizer_locate(struct symbolizer *symbolizer, const struct nsd_sample *sample,
				const struct sample_context *context, const struct stack_key **key)
{
	struct locating locating = { .symbolizer = symbolizer,
				     .sample = sample,
				     .context = context };
	enum unwind_end end = UNWIND_OUTERMOST;
	bool ok;

	*symbolizer->key = (struct stack_key){ .state = context->state,
					       .event = sample->number,
					       .wait = sample_wait(sample) };
	if (symbolizer_can_unwind(symbolizer, context->model, sample))
		ok = push_unwound(&locating, &end);
	else
		ok = push_chain(&locating, 0, sample->chain.size / sizeof(u64)) &&
		     push_marks(&locating);
	*key = end == UNWIND_NOT_READY ? NULL : symbolizer->key;
	if (ok && *key && !(*key)->depth)
		ok = push_stray(symbolizer, 0, false);
	return locating.err ?: ok ? NULL : error_oom();
}
