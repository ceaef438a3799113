// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/lasting_names.h"

#include <ctype.h>
#include <string.h>

#include "base/slice.h"

void lasting_add_file(struct buf *buf, const struct profile_file *file)
{
	const char *base = file->path[0] == '/' ? strrchr(file->path, '/') + 1 : file->path;
	const char *version = strstr(base, ".so.");

	buf_add(buf, base, version ? (size_t)(version - base) + strlen(".so") : strlen(base));
}

/* The length of @name without one ending such as ".isra.0". */
static size_t without_clone(const char *name, size_t len)
{
	static const char *const marks[] = { ".constprop.", ".isra.",	  ".part.",  ".cold.",
					     ".llvm.",	    ".lto_priv.", ".__uniq." };
	struct slice stem = { .at = name, .len = len };

	while (stem.len && isdigit((unsigned char)name[stem.len - 1]))
		stem.len--;
	for (size_t i = 0; i < ARRAY_SIZE(marks) && stem.len < len; i++)
		if (stem.len > strlen(marks[i]) && slice_ends(stem, marks[i]))
			return stem.len - strlen(marks[i]);
	return len;
}

void lasting_add_function(struct buf *buf, const struct profile *profile,
			  const struct profile_frame *frame)
{
	const struct profile_file *file = &profile->files.at[frame->file];
	size_t len = strlen(frame->function);

	if (!frame->named && file->path[0] == '/') {
		buf_add_str(buf, "[unknown in ");
		lasting_add_file(buf, file);
		buf_add_char(buf, ']');
		return;
	}
	for (size_t shorter; (shorter = without_clone(frame->function, len)) < len;)
		len = shorter;
	buf_add(buf, frame->function, len);
}

static bool is_same_stream(const struct stream_info *a, const struct stream_info *b)
{
	return a->first_time && a->first_time == b->first_time && !strcmp(a->boot_id, b->boot_id);
}

/* Inode numbers are reused, so only a container's id means the same in two streams. */
static bool is_in_both(const struct model *model, const struct model *other,
		       const struct container *container)
{
	if (is_same_stream(&model->info, &other->info))
		return true;
	vec_for_each(known, &other->containers)
		if (container && (*known)->identity == container->identity)
			return true;
	return false;
}

void lasting_add_places(struct buf *buf, const struct profile *profile,
			const struct task_state *state, const struct model *other)
{
	const struct model *model = profile->model;
	u32 count = profile_nr_places(profile, state);

	if (count == 1)
		profile_add_place(buf, profile, state, 0);
	for (u32 i = 1; i < count; i++) {
		const struct pidns *ns = pidns_ancestor(state->task->ns, i);
		const struct container *container =
			ns ? pidns_container(model, ns) : model_container(model, state);

		if (container && container->name[0])
			buf_add_str(buf, container->name);
		else if (is_in_both(model, other, container))
			profile_add_place(buf, profile, state, i);
		else
			buf_add_str(buf, "[unnamed]");
		buf_add_str(buf, i + 1 < count ? "/" : "");
	}
}
