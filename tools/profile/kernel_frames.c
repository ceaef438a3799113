// SPDX-License-Identifier: GPL-2.0-or-later
/* Frames for the kernel's addresses. */
#include "base/text.h"
#include "profile/builder.h"

/* Streams do not say where the kernel lies, so its mapping spans the addresses that were seen. */
static bool cover_kernel_frame(struct profile *profile)
{
	struct table *mapping_of_file = &profile->builder->kernel_mappings;
	struct profile_frame *frame = &profile->frames.at[profile->frames.len - 1];
	struct profile_mapping *mapping;
	u64 end;

	if (!table_get(mapping_of_file, frame->file) &&
	    !(vec_push(&profile->mappings,
		       (struct profile_mapping){ frame->address, 1, 0, frame->file, true }) &&
	      table_put(mapping_of_file, frame->file, profile->mappings.len)))
		return false;
	frame->mapping = (u32)table_get(mapping_of_file, frame->file) - 1;
	mapping = &profile->mappings.at[frame->mapping];
	end = max(mapping->start + mapping->length, frame->address + 1);
	mapping->start = min(mapping->start, frame->address);
	mapping->length = end - mapping->start;
	return true;
}

static struct error *add_frame(struct profile *profile, struct location *location,
			       const struct kernel_name *name)
{
	struct found found = { .origin = name->origin, .unverified = name->unverified };
	const char *function = name->function ? name->function->name : NULL;
	struct frame_name text = { .function = function, .symbol = function, .source = "" };
	struct error *err;
	char path[80];

	snprintf(path, sizeof(path), "[%.70s]", name->module[0] ? name->module : "kernel");
	if (!name->module[0])
		found.build_id = profile->builder->kernel.build_id;
	err = builder_frame(profile, location, builder_file(profile, path, &found),
			    function ? &text : NULL, &name->miss);
	return err || cover_kernel_frame(profile) ? err : error_oom();
}

struct error *builder_name_kernel(struct profile *profile, struct location *location)
{
	struct profile_builder *builder = profile->builder;
	u64 from = location->first_time, to = location->last_time;
	struct kernel_name call, own;
	struct error *err = NULL;

	if (!builder->kernel_mappings.len)
		err = kernel_finder_finish(&builder->kernel, &builder->finder, profile->model);
	if (err)
		return err;
	own = kernel_finder_find(&builder->kernel, location->address, from, to);
	call = kernel_finder_find(&builder->kernel, location->address - location->is_return, from,
				  to);
	if (!own.function || own.function == call.function)
		return add_frame(profile, location, &call);
	/* A function's first byte: interrupted there, or behind a call that does not return. */
	if (!call.function || text_skip_prefix(call.function->name, "__pfx_"))
		return add_frame(profile, location, &own);
	err = add_frame(profile, location, &call) ?: add_frame(profile, location, &own);
	location->nr_frames = 1;
	location->has_spare = true;
	return err;
}

bool frame_is_interrupt_entry(const struct profile_frame *frame)
{
	return frame->kernel && (text_skip_prefix(frame->symbol, "asm_") ||
				 text_skip_prefix(frame->symbol, "el1h_64_"));
}
