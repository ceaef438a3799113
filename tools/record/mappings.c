// SPDX-License-Identifier: GPL-2.0-or-later
/* Map records, from the module, from perf and from /proc. */
#include <limits.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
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
		space->jit = jit_create(store, spaces_find_root(spaces, space),
					space->innermost.vpid, started);
	return space->jit ? jit_file_id(space->jit) : 0;
}

void mappings_put(struct spaces *spaces, struct space *space, const struct mapping *mapping,
		  u64 file_id, u32 flags)
{
	struct region region = { mapping->start, mapping->start + mapping->length, file_id };
	struct sink *sink = &spaces->store->sink;
	struct nsd_map rec = {
		.pid = mapping->pid,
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

static u64 identify(struct spaces *spaces, struct space *space, struct mapping *mapping)
{
	/* A 32-bit process has another vDSO than ours. */
	if (!strcmp(mapping->path, "[vdso]") && (mapping->start > UINT32_MAX) == (sizeof(long) > 4))
		return files_add_vdso(&spaces->files, spaces->roots.own);
	if (!mapping->inode || is_anonymous(mapping->path))
		return 0;
	mapping->root = spaces_find_root(spaces, space);
	return files_add(&spaces->files, mapping);
}

void mappings_add(struct spaces *spaces, const struct nsd_map *rec)
{
	struct space *space = spaces_get(spaces, rec->pid);
	struct mapping mapping = {
		rec->pid,
		rec->start,
		rec->length,
		rec->file_offset,
		rec->device,
		rec->inode,
		record_text(rec, rec->path),
		rec->header.timestamp,
	};

	if (!space)
		return;
	for (size_t i = 0; i < SPACE_RECENT && rec->inode; i++) {
		if (space->recent[i] == rec->start) {
			space->recent[i] = 0;
			return;
		}
	}
	put_map(spaces, space, &mapping, identify(spaces, space, &mapping));
}

void mappings_add_held(struct spaces *spaces, const struct nsd_mapped *rec)
{
	struct space *space = spaces_get(spaces, rec->pid);
	struct mapping mapping = {
		rec->pid,
		rec->start,
		rec->length,
		rec->file_offset,
		rec->device,
		rec->inode,
		record_text(rec, rec->path),
		rec->header.timestamp,
	};

	mapping.root = roots_of_hold(&spaces->roots, rec->root_id, rec->flags);
	if (!space)
		return;
	if (mapping.root)
		root_assign(&space->root, mapping.root);
	if (!(rec->flags & NSD_HOLD_MOVED))
		space->recent[space->next_recent++ % SPACE_RECENT] = rec->start;
	else if (!rec->inode)
		mapping.path = "//anon";
	if (is_anonymous(mapping.path)) {
		hold_release(spaces->store->hold, rec->file_id);
		return put_map(spaces, space, &mapping, 0);
	}
	put_map(spaces, space, &mapping, files_add_held(&spaces->files, &mapping, rec));
}

/* Neither the device nor the inode alone tells files apart on btrfs, or across overlays. */
static u64 identify_once(struct spaces *spaces, struct space *space, struct mapping *mapping,
			 struct table *seen)
{
	u64 what[] = { mapping->device, mapping->inode, space->root ? space->root->key : 0 };
	u64 key =
		hash_bytes(mapping->path, strlen(mapping->path), hash_bytes(what, sizeof(what), 0));
	u64 id = seen && space->root ? table_get(seen, key) : 0;

	if (id)
		return id;
	id = identify(spaces, space, mapping);
	if (id && seen && !table_put(seen, key, id))
		sink_fail(&spaces->store->sink, error_oom());
	return id;
}

void mappings_scan(struct spaces *spaces, struct space *space, struct table *seen)
{
	char *at = maps_read(space->pid, &spaces->text), root[PATH_MAX];
	struct maps_entry entry;

	if (!at || !*at)
		return;
	spaces_find_root(spaces, space);
	/* /proc gives paths from our root, where perf gives them from the process's. */
	programs_read_root(space->pid, NULL, root);
	while (maps_next(&at, &entry)) {
		const char *below = root[1] ? text_skip_prefix(entry.path, root) : NULL;
		struct mapping mapping = { space->pid,
					   entry.start,
					   entry.length,
					   entry.file_offset,
					   entry.device,
					   entry.inode,
					   below && *below == '/' ? below : entry.path };

		if (entry.executable)
			put_map(spaces, space, &mapping,
				identify_once(spaces, space, &mapping, seen));
	}
}
