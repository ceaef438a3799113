// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives each location its frames, or the reason why it has no name. */
#include <string.h>

#include "base/text.h"
#include "elf/demangler.h"
#include "profile/symbolizer.h"

static const struct found_file nowhere = { .origin = "" };

/* An address to look up in a binary. */
struct binary_lookup {
	struct binary *binary;
	u64 address;
	struct location *location;
};

/* The lookups of one binary. Many processes share an address, so each is asked about once. */
struct lookup_batch {
	const struct naming_pass *naming;
	const struct binary_lookup *next, *end;
	VEC(u64) addresses;
	size_t first_name; /* of the address being answered */
};

struct error *naming_give(const struct naming_pass *naming, struct named_frame frame,
			  const char *function)
{
	CLEANUP(buf_deinit) struct buf marked = { 0 };

	if (function && frame.is_inferred) {
		buf_printf(&marked, "%s (inferred)", function);
		if (marked.failed)
			return error_oom();
		function = buf_str(&marked);
	}
	if (function) {
		frame.name.function = frame.name.symbol =
			symbolizer_text(naming->symbolizer, function);
		if (!frame.name.function)
			return error_oom();
	}
	return naming->visit(naming->context, &frame);
}

static struct named_frame mapped_frame(const struct location *location, const struct miss *miss)
{
	return (struct named_frame){ .location = location,
				     .path = mapping_label(location->mapping),
				     .found = location->mapping->found,
				     .miss = miss };
}

static struct error *name_jit(const struct naming_pass *naming, const struct location *location)
{
	struct jit_name name = { 0 };
	struct named_frame frame = mapped_frame(location, &name.miss);
	struct error *err = naming_find_jit(naming, location, &name);

	if (err)
		return err;
	frame.found = name.found;
	frame.is_inferred = name.is_inferred;
	return naming_give(naming, frame, name.function);
}

static struct error *name_without_symbol(const struct naming_pass *naming,
					 struct location *location)
{
	const struct found_file *found = location->mapping->found;
	struct miss miss = {
		.kind = MISS_NO_SYMBOL,
		.reason = "it is stripped: no symbol covers these addresses",
		.cure = found->build_id.size ?
				"install its debug file beside it before recording, or "
				"supply that with --binaries or --debuginfod" :
				"install its debug file beside it before recording",
	};
	CLEANUP(buf_deinit) struct buf reason = { 0 };
	struct named_frame frame = mapped_frame(location, &miss);
	struct jit_name name = { 0 };
	struct error *err = naming_find_jit(naming, location, &name);

	frame.is_inferred = name.is_inferred;
	if (name.function)
		location->code.flags &= ~(u64)CODE_IN_NO_FUNCTION;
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
	}
	return err ?: naming_give(naming, frame, name.function);
}

static struct error *name_imported(const struct naming_pass *naming,
				   const struct location *location)
{
	static const struct miss miss = {
		.kind = MISS_UNNAMED_INPUT,
		.reason = "perf script gave no name",
		.cure = "use the perf.data file, or record with nsdump record"
	};
	static const struct found_file text = { .origin = "perf script" };
	struct named_frame frame = { .location = location,
				     .path = location->path[0] ? location->path : "[unknown]",
				     .found = location->is_mark ? &nowhere : &text,
				     .miss = &miss };

	if (location->nr_names) {
		frame.name = naming->symbolizer->names.at[location->first_name];
		return naming->visit(naming->context, &frame);
	}
	return naming_give(naming, frame, location->function[0] ? location->function : NULL);
}

static struct error *name_runtime(const struct naming_pass *naming, const struct location *location)
{
	static const struct found_file recorded = { .origin = "capture" };
	struct named_frame frame = { .location = location,
				     .path = location->path[0] ? location->path : "[no source]",
				     .found = &recorded,
				     .name = naming->symbolizer->names.at[location->first_name] };

	frame.is_inferred = location->is_undescribed && frame.name.inlined;
	return naming_give(naming, frame, frame.is_inferred ? frame.name.function : NULL);
}

static struct error *name_stray(const struct naming_pass *naming, const struct location *location)
{
	static const struct miss miss = {
		.kind = MISS_NO_MAPPING,
		.reason = "these addresses are in no known mapping",
		.cure = "record with nsdump record, and see whether nsdump info shows lost mappings",
	};
	struct named_frame frame = {
		.location = location, .path = "[unknown]", .found = &nowhere, .miss = &miss
	};

	return naming_give(naming, frame, NULL);
}

static struct error *name_replaced(const struct naming_pass *naming,
				   const struct location *location)
{
	static const struct miss miss = {
		.kind = MISS_AMBIGUOUS,
		.reason = "other code was moved to these addresses, at an unknown time",
		.cure = "record with the module, which sees such moves; nsdump check tells if it can"
	};

	return naming_give(naming, mapped_frame(location, &miss), NULL);
}

/* Gives the names that the location's binary had for it. */
static struct error *give_names(const struct naming_pass *naming, const struct location *location)
{
	struct named_frame frame = mapped_frame(location, NULL);
	struct error *err = NULL;

	for (u32 i = 0; i < location->nr_names && !err; i++) {
		frame.name = naming->symbolizer->names.at[location->first_name + i];
		err = naming->visit(naming->context, &frame);
	}
	return err;
}

static bool keep_name(struct symbolizer *symbolizer, struct frame_name name)
{
	name.symbol = symbolizer_text(symbolizer, name.symbol);
	name.function = symbolizer->finder.options->no_demangle ?
				name.symbol :
				symbolizer_text(symbolizer, name.function);
	name.source = symbolizer_text(symbolizer, name.source);
	return name.symbol && name.function && name.source && symbolizer->names.len < UINT32_MAX &&
	       vec_push(&symbolizer->names, name);
}

static struct error *take_name(void *context, size_t index, const struct frame_name *name)
{
	struct lookup_batch *batch = context;
	struct symbolizer *symbolizer = batch->naming->symbolizer;
	size_t inlined = symbolizer->names.len - batch->first_name;
	u64 address = batch->addresses.at[index];
	struct error *err = NULL;

	if (name->inlined && (symbolizer->finder.options->no_inline || inlined == MAX_INLINE_DEPTH))
		return NULL;
	if (!keep_name(symbolizer, *name))
		return error_oom();
	if (name->inlined)
		return NULL;
	for (; !err && batch->next < batch->end && batch->next->address <= address; batch->next++) {
		if (batch->next->address != address)
			continue;
		batch->next->location->first_name = (u32)batch->first_name;
		batch->next->location->nr_names = (u16)(inlined + 1);
		err = give_names(batch->naming, batch->next->location);
	}
	batch->first_name = symbolizer->names.len;
	return err;
}

static struct error *describe_batch(const struct lookup_batch *batch)
{
	AUTO_FREE struct code_facts *facts = calloc(batch->addresses.len, sizeof(*facts));
	struct error *err = !facts ? error_oom() :
				     binary_describe(&batch->naming->symbolizer->finder.binaries,
						     batch->next->binary, batch->addresses.at,
						     batch->addresses.len, facts);
	size_t index = 0;

	for (const struct binary_lookup *at = batch->next; at < batch->end && !err; at++) {
		index += at->address != batch->addresses.at[index];
		at->location->code = facts[index];
		/* A signal handler returns to the start of a trampoline there. */
		if (!strcmp(at->location->mapping->base.path, "[vdso]"))
			at->location->code.flags &= ~(u64)CODE_IN_NO_FUNCTION;
	}
	return err;
}

static struct error *name_batch(const struct naming_pass *naming, const struct binary_lookup *first,
				const struct binary_lookup *end)
{
	struct binaries *binaries = &naming->symbolizer->finder.binaries;
	struct lookup_batch batch = { .naming = naming,
				      .next = first,
				      .end = end,
				      .first_name = naming->symbolizer->names.len };
	struct error *err = NULL;

	for (const struct binary_lookup *at = first; at < end && !err; at++)
		if ((at == first || at->address != at[-1].address) &&
		    !vec_push(&batch.addresses, at->address))
			err = error_oom();
	err = err ?: describe_batch(&batch);
	err = err   ?:
		      binary_name(binaries, first->binary, batch.addresses.at, batch.addresses.len,
				  take_name, &batch);
	for (const struct binary_lookup *at = first; at < end && !err; at++) {
		at->location->looked_up = true;
		if (!at->location->nr_names)
			err = name_without_symbol(naming, at->location);
	}
	vec_deinit(&batch.addresses);
	return err ?: binary_unload(binaries, first->binary);
}

/* Names the location, or else fills @lookup. */
static struct error *name_user(const struct naming_pass *naming, struct location *location,
			       struct binary_lookup *lookup)
{
	u64 address = location->address - location->is_return;
	struct tracked_mapping *mapping = location->mapping;
	struct error *err;

	if (!mapping || mapping->is_jitdump)
		return name_stray(naming, location);
	err = symbolizer_find_file(naming->symbolizer, naming->model, mapping);
	if (err)
		return err;
	if (address >= mapping->doubt_start && address < mapping->doubt_end)
		return name_replaced(naming, location);
	if (mapping->base.anonymous)
		return name_jit(naming, location);
	if (location->nr_names)
		return give_names(naming, location);
	if (location->looked_up || !mapping->found->binary ||
	    !binary_address(mapping->found->binary, &mapping->base.place, address,
			    &lookup->address))
		return name_without_symbol(naming, location);
	lookup->binary = mapping->found->binary;
	return NULL;
}

static int compare_lookups(const void *left, const void *right)
{
	const struct binary_lookup *a = left, *b = right;
	int order = compare(a->binary->number, b->binary->number);

	order = order ?: compare(a->address, b->address);
	return order ?: compare(a->location, b->location);
}

static bool is_mangled_import(const struct naming_pass *naming, size_t index)
{
	const struct location *location = &naming->symbolizer->locations.at[index];

	return naming->requests[index].wanted && location->kind == LOCATION_NAMED &&
	       !location->nr_names &&
	       (text_skip_prefix(location->function, "_Z") ||
		text_skip_prefix(location->function, "_R"));
}

static struct error *demangle_imported(const struct naming_pass *naming)
{
	struct symbolizer *symbolizer = naming->symbolizer;
	struct location *locations = symbolizer->locations.at;
	CLEANUP(buf_deinit) struct buf symbols = { 0 };
	CLEANUP(buf_deinit) struct buf names = { 0 };
	struct error *err;
	const char *at;

	for (size_t i = 0; i < symbolizer->locations.len; i++)
		if (is_mangled_import(naming, i))
			buf_add(&symbols, locations[i].function, strlen(locations[i].function) + 1);
	if (!symbols.len || symbolizer->finder.options->no_demangle)
		return NULL;
	err = demangle_all(&symbols, &names);
	if (err || !names.len)
		return err;
	at = buf_str(&names);
	for (size_t i = 0; i < symbolizer->locations.len && at < names.data + names.len; i++) {
		if (!is_mangled_import(naming, i))
			continue;
		if (!keep_name(symbolizer, (struct frame_name){ .function = at,
								.symbol = locations[i].function,
								.source = "" }))
			return error_oom();
		locations[i].first_name = (u32)symbolizer->names.len - 1;
		locations[i].nr_names = 1;
		at += strlen(at) + 1;
	}
	return NULL;
}

struct error *symbolizer_name(const struct naming_pass *naming)
{
	const struct name_request *request = naming->requests;
	VEC(struct binary_lookup) lookups = { 0 };
	struct error *err = demangle_imported(naming);

	for (size_t i = 0; i < naming->symbolizer->locations.len && !err; i++, request++) {
		struct location *location = &naming->symbolizer->locations.at[i];
		struct binary_lookup lookup = { .location = location };

		if (!request->wanted)
			continue;
		if (location->kind == LOCATION_NAMED)
			err = name_imported(naming, location);
		else if (location->kind == LOCATION_RUNTIME)
			err = name_runtime(naming, location);
		else if (location->kind == LOCATION_KERNEL)
			err = naming_give_kernel(naming, location, request);
		else
			err = name_user(naming, location, &lookup);
		if (lookup.binary && !vec_push(&lookups, lookup))
			err = error_oom();
	}
	vec_sort(&lookups, compare_lookups);
	for (size_t first = 0, end = 0; first < lookups.len && !err; first = end) {
		while (end < lookups.len && lookups.at[end].binary == lookups.at[first].binary)
			end++;
		err = name_batch(naming, lookups.at + first, lookups.at + end);
	}
	vec_deinit(&lookups);
	return err;
}
