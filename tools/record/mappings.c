// SPDX-License-Identifier: GPL-2.0-or-later
/* Map records, from the module, from perf and from /proc. */
#include <string.h>

#include "base/text.h"
#include "base/host_clock.h"
#include "record/maps_file.h"
#include "record/spaces.h"

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon",    "[anon",	       "[heap]", "[stack",
						"/dev/zero", "/anon_hugepage", "/SYSV" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text_skip_prefix(path, prefixes[i]))
			return true;
	return false;
}

static u64 jit_id(struct spaces *spaces, struct space *space)
{
	struct store *store = spaces->store;
	s64 started = (s64)space->start_boottime - store->boottime_offset + store->realtime_offset;

	if (!space->jit)
		space->jit = jit_create(store, space->innermost.vpid, started);
	return space->jit ? jit_file_id(space->jit) : 0;
}

void mappings_put(struct spaces *spaces, struct space *space, const struct mapping *mapping,
		  u64 file_id, u32 flags)
{
	struct region region = { .start = mapping->start,
				 .end = mapping->start + mapping->length,
				 .file_id = file_id };
	struct sink *sink = &spaces->store->sink;
	struct nsd_map rec = {
		.pid = space->pid,
		.flags = flags,
		.start = mapping->start,
		.length = mapping->length,
		.file_offset = mapping->file_offset,
		.file_id = file_id,
		.device = mapping->device,
		.inode = mapping->inode,
	};

	/* A memory file may hold a program, or a JIT's code. */
	if (is_anonymous(mapping->path) || text_skip_prefix(mapping->path, "/memfd:"))
		rec.jit_id = jit_id(spaces, space);
	sink_begin(sink, NSD_MAP);
	rec.path = sink_text(sink, mapping->path);
	sink_end(sink, &rec);
	if (!space_add_region(space, &spaces->files, region) ||
	    (!hold_sees_moves(spaces->store->hold) && !moves_add(&space->moves, mapping, file_id)))
		sink_fail(sink, error_oom());
}

static void put_map(struct spaces *spaces, struct space *space, const struct mapping *mapping,
		    u64 file_id)
{
	mappings_put(spaces, space, mapping, file_id, 0);
}

static u64 identify(struct spaces *spaces, const struct mapping *mapping,
		    u64 (*add)(struct files *files, const struct mapping *mapping))
{
	/* A 32-bit process has another vDSO than ours. */
	if (!strcmp(mapping->path, "[vdso]") && (mapping->start > UINT32_MAX) == (sizeof(long) > 4))
		return files_add_vdso(&spaces->files);
	return !mapping->inode || is_anonymous(mapping->path) ? 0 : add(&spaces->files, mapping);
}

#define MAPPING_OF(rec, from)                                                                      \
	(struct mapping)                                                                           \
	{                                                                                          \
		.origin = (from), .start = (rec)->start, .length = (rec)->length,                  \
		.file_offset = (rec)->file_offset, .device = (rec)->device, .inode = (rec)->inode, \
		.path = record_text(rec, (rec)->path), .time = (rec)->header.timestamp             \
	}

void mappings_add(struct spaces *spaces, const struct nsd_map *rec)
{
	struct space *space = spaces_get(spaces, rec->pid);
	struct mapping mapping;

	if (!space)
		return;
	for (size_t i = 0; i < SPACE_RECENT && rec->inode; i++) {
		if (space->recent[i] == rec->start) {
			space->recent[i] = 0;
			return;
		}
	}
	mapping = MAPPING_OF(rec, space_origin(space));
	put_map(spaces, space, &mapping, identify(spaces, &mapping, files_add));
}

void spaces_preview(void *context, struct nsd_header *header)
{
	struct nsd_mapped *rec = (void *)header;
	struct spaces *spaces = context;
	struct mapping mapping;

	if (header->id != NSD_MAPPED ||
	    (rec->flags & (NSD_HOLD_NEW_FILE | NSD_HOLD_AT_EXIT)) != NSD_HOLD_NEW_FILE)
		return;
	mapping = MAPPING_OF(rec, (struct origin){ .pid = rec->pid });
	mapping.origin.root = rec->flags & NSD_HOLD_OWN_ROOT ? "/" : NULL;
	if (is_anonymous(mapping.path))
		return;
	files_add_held(&spaces->files, &mapping, rec);
	rec->flags &= ~NSD_HOLD_NEW_FILE;
}

static void add_at_exit(struct spaces *spaces, struct space *space, const struct nsd_mapped *rec)
{
	u64 hold = rec->flags & NSD_HOLD_NEW_FILE ? rec->file_id : rec->root_id;
	const struct region *region = space ? space_region(space, rec->start) : NULL;

	if (region && rec->inode) {
		files_add_at_exit(&spaces->files, region->file_id,
				  MAPPING_OF(rec, space_origin(space)), rec);
		/* From Linux 6.16 on, the exit event comes first. */
		if (space->ended)
			files_leave(&spaces->files, region->file_id);
	} else if (space && space->jit && !rec->inode) {
		space_finish_jit(space, hold);
	} else {
		/* If we knew all its mappings, this file is saved, and need not be held again. */
		hold_release(spaces->store->hold, hold, !space || !space->known);
	}
}

void mappings_add_held(struct spaces *spaces, const struct nsd_mapped *rec)
{
	struct space *space = table_get_ptr(&spaces->by_pid, (u32)rec->pid);
	struct mapping mapping;

	if (rec->flags & NSD_HOLD_AT_EXIT)
		return add_at_exit(spaces, space, rec);
	space = space ?: spaces_get(spaces, rec->pid);
	if (!space)
		return;
	if (rec->flags & NSD_HOLD_OWN_ROOT)
		root_assign(&space->root, &spaces->roots.own);
	else if (space->root == &spaces->roots.own)
		root_assign(&space->root, NULL);
	mapping = MAPPING_OF(rec, space_origin(space));
	/* Its exec, which tells of its mount namespace, comes after its first mappings. */
	mapping.origin.mnt_ns = space->in_exec ? 0 : mapping.origin.mnt_ns;
	if (!(rec->flags & NSD_HOLD_MOVED))
		space->recent[space->next_recent++ % SPACE_RECENT] = rec->start;
	else if (!rec->inode)
		mapping.path = "//anon";
	if (is_anonymous(mapping.path)) {
		hold_release(spaces->store->hold, rec->file_id, false);
		return put_map(spaces, space, &mapping, 0);
	}
	put_map(spaces, space, &mapping, files_add_held(&spaces->files, &mapping, rec));
}

void mappings_add_listed(struct spaces *spaces, struct space *space, char *lines, const char *root)
{
	struct maps_entry entry;

	while (maps_next(&lines, &entry)) {
		/* /proc gives paths from our root, where perf gives them from the process's. */
		const char *below = strlen(root) > 1 ? text_skip_prefix(entry.path, root) : NULL;
		struct mapping mapping = { .origin = space_origin(space),
					   .start = entry.start,
					   .length = entry.length,
					   .file_offset = entry.file_offset,
					   .device = entry.device,
					   .inode = entry.inode,
					   .path = below && *below == '/' ? below : entry.path,
					   .time = host_now() };

		put_map(spaces, space, &mapping, identify(spaces, &mapping, files_add_listed));
	}
}
