// SPDX-License-Identifier: GPL-2.0-or-later
/* Map records, from the module, from perf and from /proc. */
#include <string.h>

#include "base/host_clock.h"
#include "base/text.h"
#include "record/files/maps_file.h"
#include "record/processes/process_tracker.h"

/* Of an NSD_MAP or an NSD_MAPPED. */
#define MAPPING_OF(rec)                                               \
	((struct mapping){ .place = { .start = (rec)->start,          \
				      .length = (rec)->length,        \
				      .offset = (rec)->file_offset }, \
			   .device = (rec)->device,                   \
			   .inode = (rec)->inode,                     \
			   .path = record_text(rec, (rec)->path) })

static u64 jit_id(struct record_context *context, struct recorded_process *process)
{
	s64 started = (s64)process->start_boottime - context->clocks.boottime_offset +
		      context->clocks.realtime_offset;

	if (!process->jit)
		process->jit = jit_create_map(context, process->innermost.vpid, started);
	return process->jit ? jit_file_id(process->jit) : 0;
}

/* /proc lists a mapping again after losses. */
static u64 jitdump_id(struct record_context *context, struct recorded_process *process,
		      const struct mapping *mapping)
{
	struct jit **dump = process_find_jitdump(process, mapping->place.start);

	if (!dump) {
		dump = &process->jitdumps[process->next_jitdump++ % JITDUMPS_MAX];
		process_finish_jit(process, dump);
		*dump = jit_create_dump(context, mapping);
	}
	return *dump ? jit_file_id(*dump) : 0;
}

void mappings_put(struct process_tracker *tracker, struct recorded_process *process,
		  const struct mapping *mapping, u32 flags)
{
	struct recorded_mapping *own = calloc(1, sizeof(*own) + strlen(mapping->path) + 1);
	struct record_context *context = tracker->context;
	struct buf *out = &tracker->made.buf;
	struct nsd_map rec = {
		.pid = process->pid,
		.flags = flags,
		.start = mapping->place.start,
		.length = mapping->place.length,
		.file_offset = mapping->place.offset,
		.file_id = files_id(&tracker->files, mapping->file_id),
		.device = mapping->device,
		.inode = mapping->inode,
	};
	size_t at;

	if (!check_memory(context, own))
		return;
	own->base = *mapping;
	own->base.users = 1;
	own->base.path = strcpy(own->path, mapping->path);
	own->base.anonymous = path_is_anonymous(own->path);
	if (path_is_jitdump(own->path))
		rec.jit_id = own->base.jit_id = jitdump_id(context, process, mapping);
	else if (mapping_may_hold_jit_code(&own->base))
		rec.jit_id = own->base.jit_id = jit_id(context, process);
	at = record_begin(out, NSD_MAP);
	rec.path = record_add_text(out, at, own->path);
	record_end(out, at, &rec, context->now);
	check_memory(context, address_space_insert(&process->space, &own->base) &&
				      moves_note(&process->moves, &own->base));
	runtimes_add_mapping(&tracker->runtimes, process, &own->base);
	mapping_put(&own->base);
}

static bool may_have_symbols(const char *path)
{
	return !path_is_anonymous(path) && !path_is_jitdump(path);
}

static void put_identified(struct process_tracker *tracker, struct recorded_process *process,
			   struct mapping mapping, u64 time,
			   u64 (*add)(struct mapped_files *files, const struct mapping_site *site))
{
	struct mapping_site site = { .origin = process_origin(process),
				     .mapping = &mapping,
				     .time = time };

	/* A 32-bit process has another vDSO than ours. */
	if (!strcmp(mapping.path, "[vdso]") &&
	    (mapping.place.start > UINT32_MAX) == (sizeof(long) > 4))
		mapping.file_id = files_add_vdso(&tracker->files);
	else if (mapping.inode && may_have_symbols(mapping.path))
		mapping.file_id = add(&tracker->files, &site);
	mappings_put(tracker, process, &mapping, 0);
}

void mappings_add(struct process_tracker *tracker, const struct nsd_map *rec)
{
	struct recorded_process *process = tracker_get(tracker, rec->pid);

	if (!process)
		return;
	for (size_t i = 0; i < RECENT_MAPPINGS && rec->inode; i++) {
		if (process->recent[i] == rec->start) {
			process->recent[i] = 0;
			return;
		}
	}
	process_finish_jit(process, process_find_jitdump(process, rec->start));
	put_identified(tracker, process, MAPPING_OF(rec), rec->header.timestamp, files_add);
}

void process_tracker_preview(void *context, struct nsd_header *header)
{
	struct nsd_mapped *rec = (void *)header;
	struct process_tracker *tracker = context;

	if (header->id != NSD_MAPPED ||
	    (rec->flags & (NSD_HOLD_NEW_FILE | NSD_HOLD_AT_EXIT)) != NSD_HOLD_NEW_FILE ||
	    !may_have_symbols(record_text(rec, rec->path)))
		return;
	files_add_held(
		&tracker->files,
		&(struct mapping_site){ .origin.pid = rec->pid,
					.origin.root = rec->flags & NSD_HOLD_OWN_ROOT ? "/" : NULL,
					.mapping = &MAPPING_OF(rec),
					.time = header->timestamp },
		rec);
	rec->flags &= ~NSD_HOLD_NEW_FILE;
}

static void add_at_exit(struct process_tracker *tracker, struct recorded_process *process,
			const struct nsd_mapped *rec)
{
	u64 hold = rec->flags & NSD_HOLD_NEW_FILE ? rec->file_id : rec->root_id;
	const struct mapping *known =
		process ? address_space_find(process->space, rec->start) : NULL;
	struct jit **dump =
		process && rec->inode ? process_find_jitdump(process, rec->start) : NULL;

	if (dump) {
		jit_hold(*dump, hold, true);
		process_finish_jit(process, dump);
	} else if (known && known->file_id && rec->inode) {
		struct mapping mapping = MAPPING_OF(rec);

		mapping.path = known->path;
		files_add_at_exit(&tracker->files, known->file_id,
				  &(struct mapping_site){ .origin = process_origin(process),
							  .mapping = &mapping,
							  .time = rec->header.timestamp },
				  rec);
		/* From Linux 6.16 on, the exit event comes first. */
		if (process->ended)
			files_leave(&tracker->files, known->file_id);
	} else if (process && process->jit && !rec->inode) {
		jit_hold(process->jit, hold, true);
		process_finish_jit(process, &process->jit);
	} else {
		hold_release(tracker->context->hold, hold, !known);
	}
}

/* The process has the file mapped anyway, so a hold for as long as it lives pins nothing more. */
static void add_held_jitdump(struct process_tracker *tracker, struct recorded_process *process,
			     const struct nsd_mapped *rec)
{
	u64 hold = rec->flags & NSD_HOLD_NEW_FILE ? rec->file_id : 0;
	struct jit **dump;

	mappings_put(tracker, process, &MAPPING_OF(rec), 0);
	dump = process_find_jitdump(process, rec->start);
	if (dump)
		jit_hold(*dump, hold, false);
	else
		hold_release(tracker->context->hold, hold, true);
}

void mappings_add_held(struct process_tracker *tracker, const struct nsd_mapped *rec)
{
	struct recorded_process *process = table_get_ptr(&tracker->by_pid, (u32)rec->pid);
	struct mapping mapping = MAPPING_OF(rec);
	struct mapping_site site = { .mapping = &mapping, .time = rec->header.timestamp };

	if (rec->flags & NSD_HOLD_AT_EXIT)
		return add_at_exit(tracker, process, rec);
	process = process ?: tracker_get(tracker, rec->pid);
	if (!process)
		return;
	if (rec->flags & NSD_HOLD_OWN_ROOT)
		root_assign(&process->root, &tracker->roots.own);
	else if (process->root == &tracker->roots.own)
		root_assign(&process->root, NULL);
	site.origin = process_origin(process);
	/* Its exec, which tells of its mount namespace, comes after its first mappings. */
	site.origin.mnt_ns = process->in_exec ? 0 : site.origin.mnt_ns;
	if (!(rec->flags & NSD_HOLD_MOVED))
		process->recent[process->next_recent++ % RECENT_MAPPINGS] = rec->start;
	else if (!rec->inode)
		mapping.path = "//anon";
	process_finish_jit(process, process_find_jitdump(process, rec->start));
	if (path_is_jitdump(mapping.path))
		return add_held_jitdump(tracker, process, rec);
	/* A path that was too long for the record is empty. */
	if (*mapping.path && path_is_anonymous(mapping.path))
		hold_release(tracker->context->hold, rec->file_id, false);
	else
		mapping.file_id = files_add_held(&tracker->files, &site, rec);
	mappings_put(tracker, process, &mapping, 0);
}

void mappings_add_listed(struct process_tracker *tracker, struct recorded_process *process,
			 char *lines, const char *root)
{
	struct mapping mapping;

	while (maps_next(&lines, &mapping)) {
		/* /proc gives paths from our root, where perf gives them from the process's. */
		const char *below = strlen(root) > 1 ? text_skip_prefix(mapping.path, root) : NULL;

		mapping.path = below && *below == '/' ? below : mapping.path;
		put_identified(tracker, process, mapping, host_now(), files_add_listed);
	}
}
