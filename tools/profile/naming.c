// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives each location its frames, or the reason why it has no name. */
#include <string.h>

#include "profile/builder.h"

static const struct found nowhere = { .origin = "" };

/* An address to look up in a binary. */
struct lookup {
	struct binary *binary;
	u64 address;
	struct location *location;
};

/* The lookups of one binary. Many processes share an address, so each is asked about once. */
struct batch {
	struct profile *profile;
	const struct lookup *next, *end;
	VEC(u64) addresses;
	VEC(struct frame_name) names; /* of the address being answered */
};

struct error *builder_find(struct profile_builder *builder, const struct model *model,
			   struct tracked_mapping *mapping)
{
	struct file_query query;
	u64 jit_id;

	if (mapping->found)
		return NULL;
	maps_describe(&builder->maps, mapping, model, &query, &jit_id);
	if (mapping->base.anonymous)
		return finder_find_jit(&builder->finder, &query.owner, jit_id, &mapping->found);
	return finder_find(&builder->finder, &query, &mapping->found);
}

static u32 file_of(struct profile *profile, const struct tracked_mapping *mapping)
{
	if (mapping->number)
		return profile->mappings.at[mapping->number - 1].file;
	return builder_file(profile, mapping->base.anonymous ? "[jit]" : mapping->base.path,
			    mapping->found);
}

static struct error *add_plain_frame(struct profile *profile, struct location *location, u32 file,
				     const char *function, const struct miss *miss)
{
	struct frame_name name = { .function = function, .symbol = function, .source = "" };

	return builder_frame(profile, location, file, function ? &name : NULL, miss);
}

static struct error *name_jit(struct profile *profile, struct location *location)
{
	struct miss miss;
	const char *name;
	struct error *err = builder_find_jit_name(profile, location, &name, &miss);

	return err   ?:
		       add_plain_frame(profile, location, file_of(profile, location->mapping), name,
				       &miss);
}

/* Whether the stacks were copied, so that advice to do that would be of no use. */
static bool has_copied_stacks(const struct profile_builder *builder)
{
	vec_for_each(event, &builder->events)
		if (event->regs_mask)
			return true;
	return false;
}

static struct error *name_without_symbol(struct profile *profile, struct location *location)
{
	const struct found *found = location->mapping->found;
	struct miss miss = {
		.kind = MISS_NO_SYMBOL,
		.reason = "it is stripped: no symbol covers these addresses",
		.cure = found->build_id.size ?
				"install its debug file beside it before recording, or "
				"supply that with --binaries or --debuginfod" :
				"install its debug file beside it before recording",
	};
	CLEANUP(buf_deinit) struct buf reason = { 0 };
	CLEANUP(buf_deinit) struct buf cure = { 0 };
	struct miss of_jit;
	const char *name;
	struct error *err = builder_find_jit_name(profile, location, &name, &of_jit);

	if (!found->binary) {
		miss = found->miss;
	} else if (found->binary->fault) {
		miss.kind = MISS_BAD_FILE;
		miss.reason = found->binary->fault;
		miss.cure = "record again with a file that readelf -s can read";
	} else if (!strcmp(location->mapping->base.path, "[vdso]")) {
		miss.reason = "the kernel gives only the names of the vDSO's entry points";
		miss.cure = "name the directory of the kernel's debug files with --binaries";
	} else if (found->warning[0]) {
		buf_printf(&reason, "%s; %s", miss.reason, found->warning);
		miss.reason = buf_str(&reason);
	} else if (location->is_return && !has_copied_stacks(profile->builder)) {
		miss.reason = "it is stripped, or these are false callers: no symbol covers them";
		buf_printf(&cure,
			   "%s; false callers come of code without frame pointers, and go with "
			   "--call-graph dwarf",
			   miss.cure);
		miss.cure = buf_str(&cure);
	}
	return err   ?:
		       add_plain_frame(profile, location, file_of(profile, location->mapping), name,
				       &miss);
}

static struct error *name_imported(struct profile *profile, struct location *location)
{
	static const struct miss miss = {
		.kind = MISS_UNNAMED_INPUT,
		.reason = "perf script gave no name",
		.cure = "use the perf.data file, or record with nsdump record"
	};
	static const struct found text = { .origin = "perf script" };
	u32 file = builder_file(profile, location->path[0] ? location->path : "[unknown]",
				location->is_mark ? &nowhere : &text);

	return add_plain_frame(profile, location, file,
			       location->function[0] ? location->function : NULL, &miss);
}

static struct error *name_stray(struct profile *profile, struct location *location)
{
	struct miss miss = { .kind = MISS_NO_MAPPING,
			     .reason = "these addresses are in no known mapping" };

	if (!has_copied_stacks(profile->builder))
		miss.cure =
			"if they are callers, the code has no frame pointers: record with --call-graph dwarf";
	else
		miss.cure =
			"if they are callers, the code has no unwind tables: build it with -fasynchronous-unwind-tables";
	return add_plain_frame(profile, location, builder_file(profile, "[unknown]", &nowhere),
			       NULL, &miss);
}

static struct error *name_replaced(struct profile *profile, struct location *location)
{
	static const struct miss miss = {
		.kind = MISS_AMBIGUOUS,
		.reason = "other code was moved to these addresses, at an unknown time",
		.cure = "record with the module, which sees such moves; nsdump check tells if it can"
	};

	return add_plain_frame(profile, location, file_of(profile, location->mapping), NULL, &miss);
}

static struct error *give_names(struct batch *batch, struct location *location)
{
	struct profile *profile = batch->profile;
	u32 file = file_of(profile, location->mapping);
	struct error *err = NULL;

	for (size_t i = 0; i < batch->names.len && !err; i++)
		err = builder_frame(profile, location, file, &batch->names.at[i], NULL);
	return err;
}

static struct error *take_name(void *context, size_t index, const struct frame_name *name)
{
	struct batch *batch = context;
	u64 address = batch->addresses.at[index];
	struct error *err = NULL;

	if (name->inlined && (batch->profile->builder->options.symbols.no_inline ||
			      batch->names.len == MAX_INLINE_DEPTH))
		return NULL;
	if (!vec_push(&batch->names, *name))
		return error_oom();
	if (name->inlined)
		return NULL;
	for (; !err && batch->next < batch->end && batch->next->address <= address; batch->next++)
		if (batch->next->address == address)
			err = give_names(batch, batch->next->location);
	batch->names.len = 0;
	return err;
}

static struct error *name_batch(struct profile *profile, const struct lookup *first,
				const struct lookup *end)
{
	struct binaries *binaries = &profile->builder->finder.binaries;
	struct batch batch = { .profile = profile, .next = first, .end = end };
	struct error *err = NULL;

	for (const struct lookup *at = first; at < end && !err; at++)
		if ((at == first || at->address != at[-1].address) &&
		    !vec_push(&batch.addresses, at->address))
			err = error_oom();
	err = err   ?:
		      binary_name(binaries, first->binary, batch.addresses.at, batch.addresses.len,
				  take_name, &batch);
	for (const struct lookup *at = first; at < end && !err; at++)
		if (!at->location->nr_frames)
			err = name_without_symbol(profile, at->location);
	vec_deinit(&batch.addresses);
	vec_deinit(&batch.names);
	return err ?: binary_unload(binaries, first->binary);
}

/* Names the location, or else fills @lookup. */
static struct error *name_user(struct profile *profile, struct location *location,
			       struct lookup *lookup)
{
	u64 address = location->address - location->is_return;
	struct tracked_mapping *mapping = location->mapping;
	struct error *err;

	if (!mapping)
		return name_stray(profile, location);
	err = builder_find(profile->builder, profile->model, mapping);
	if (err)
		return err;
	if (address >= mapping->doubt_start && address < mapping->doubt_end)
		return name_replaced(profile, location);
	if (mapping->base.anonymous)
		return name_jit(profile, location);
	if (!mapping->found->binary || !binary_address(mapping->found->binary, &mapping->base.place,
						       address, &lookup->address))
		return name_without_symbol(profile, location);
	lookup->binary = mapping->found->binary;
	return NULL;
}

static int compare_lookups(const void *left, const void *right)
{
	const struct lookup *a = left, *b = right;
	int order = compare(a->binary->number, b->binary->number);

	order = order ?: compare(a->address, b->address);
	return order ?: compare(a->location, b->location);
}

struct error *builder_name(struct profile *profile)
{
	VEC(struct lookup) lookups = { 0 };
	struct error *err = NULL;

	vec_for_each(location, &profile->builder->locations) {
		struct lookup lookup = { .location = location };

		if (err || !location->wanted)
			continue;
		if (location->kind == LOCATION_NAMED)
			err = name_imported(profile, location);
		else if (location->kind == LOCATION_KERNEL)
			err = builder_name_kernel(profile, location);
		else
			err = name_user(profile, location, &lookup);
		if (lookup.binary && !vec_push(&lookups, lookup))
			err = error_oom();
	}
	vec_sort(&lookups, compare_lookups);
	for (size_t first = 0, end = 0; first < lookups.len && !err; first = end) {
		while (end < lookups.len && lookups.at[end].binary == lookups.at[first].binary)
			end++;
		err = name_batch(profile, lookups.at + first, lookups.at + end);
	}
	vec_deinit(&lookups);
	return err;
}
