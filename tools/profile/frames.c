// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds to the profile's files, mappings and frames. */
#include <string.h>

#include "base/text.h"
#include "profile/builder.h"

const char *builder_text(struct profile_builder *builder, const char *text)
{
	u32 number = intern_add_str(&builder->text, text);

	return number == INTERN_NONE ? NULL : intern_get(&builder->text, number);
}

u32 builder_file(struct profile *profile, const char *path, const struct found *found)
{
	struct profile_builder *builder = profile->builder;
	CLEANUP(buf_deinit) struct buf id = { 0 };
	struct profile_file file = { .reason = "", .cure = "", .unverified = found->unverified };
	const void *key[6];
	u32 number;

	text_add_hex(&id, found->build_id.bytes, found->build_id.size);
	key[0] = file.path = builder_text(builder, path);
	key[1] = file.build_id = builder_text(builder, buf_str(&id));
	key[2] = file.origin = builder_text(builder, found->origin);
	key[3] = found->binary;
	key[4] = found->miss.reason;
	key[5] = found->unverified ? file.path : NULL;
	if (!file.path || !file.build_id || !file.origin)
		return PROFILE_NONE;
	number = intern_add(&builder->file_keys, key, sizeof(key));
	if (number == profile->files.len && !vec_push(&profile->files, file))
		return PROFILE_NONE;
	return number;
}

u32 builder_mapping(struct profile *profile, struct tracked_mapping *mapping, u32 file)
{
	const struct placement *place = &mapping->base.place;

	if (!mapping->number && file != PROFILE_NONE &&
	    vec_push(&profile->mappings,
		     (struct profile_mapping){ place->start, place->length, place->offset, file }))
		mapping->number = (u32)profile->mappings.len;
	return mapping->number - 1;
}

static const char *unknown_name(struct profile_builder *builder, const char *path)
{
	CLEANUP(buf_deinit) struct buf name = { 0 };
	const char *base = strrchr(path, '/');

	if (!strcmp(path, "[unknown]"))
		return builder_text(builder, path);
	if (path[0] == '[')
		buf_printf(&name, "[unknown in %.*s]", (int)strcspn(path + 1, "]"), path + 1);
	else
		buf_printf(&name, "[unknown in %s]", base ? base + 1 : path);
	return name.failed ? NULL : builder_text(builder, buf_str(&name));
}

static bool set_name(struct profile_builder *builder, struct profile_frame *frame,
		     const struct frame_name *name)
{
	frame->symbol = builder_text(builder, name->symbol);
	frame->function = builder->options.symbols.no_demangle ?
				  frame->symbol :
				  builder_text(builder, name->function);
	frame->source = builder_text(builder, name->source);
	frame->line = name->line;
	frame->inlined = name->inlined;
	frame->named = true;
	return frame->function && frame->symbol && frame->source;
}

static bool set_miss(struct profile_builder *builder, struct profile_frame *frame,
		     struct profile_file *file, const struct miss *miss, bool is_caller)
{
	frame->function = unknown_name(builder, file->path);
	/* A caller may be a false one, so it tells less about the file. */
	if (!file->miss || (file->miss == miss->kind && !is_caller)) {
		file->miss = miss->kind;
		file->reason = builder_text(builder, miss->reason);
		file->cure = builder_text(builder, miss->cure);
	}
	return frame->function && file->reason && file->cure;
}

struct error *builder_frame(struct profile *profile, struct location *location, u32 file,
			    const struct frame_name *name, const struct miss *miss)
{
	struct profile_builder *builder = profile->builder;
	struct profile_frame frame = { .symbol = "",
				       .source = "",
				       .address = location->address,
				       .file = file,
				       .mapping = PROFILE_NONE,
				       .kernel = location->in_kernel };
	u64 key[2] = { file };

	if (file == PROFILE_NONE || !(name ? set_name(builder, &frame, name) :
					     set_miss(builder, &frame, &profile->files.at[file],
						      miss, location->is_return)))
		return error_oom();
	if (location->kind == LOCATION_USER && location->mapping) {
		frame.mapping = builder_mapping(profile, location->mapping, file);
		if (frame.mapping == PROFILE_NONE)
			return error_oom();
	}
	key[1] = (uintptr_t)frame.function;
	frame.function_id = intern_add(&builder->function_keys, key, sizeof(key));
	if (frame.function_id == INTERN_NONE || profile->frames.len == PROFILE_NONE ||
	    !vec_push(&profile->frames, frame))
		return error_oom();
	profile->nr_functions = (u32)builder->function_keys.entries.len;
	if (!location->nr_frames++)
		location->frame = (u32)profile->frames.len - 1;
	return NULL;
}
