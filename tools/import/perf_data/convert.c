// SPDX-License-Identifier: GPL-2.0-or-later
/* The records about tasks, mappings and losses. Each parser gives false for a malformed one. */
#include "import/perf_data/convert.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/text.h"
#include "containers/cgroup_path.h"

#define KERNEL_IMAGE "[kernel.kallsyms]"

static struct task_ref take_ref(struct cursor *c)
{
	s32 pid = (s32)cursor_u32(c);

	return (struct task_ref){ .pid = pid, .tid = (s32)cursor_u32(c) };
}

static bool convert_comm(struct perf_convert *convert, struct cursor c, u16 misc, u64 time)
{
	struct task_ref task = take_ref(&c);
	const char *name = cursor_text(&c);
	bool exec = misc & PERF_RECORD_MISC_COMM_EXEC;

	if (!name)
		return false;
	/* A capture's exec event comes only after the new program has been mapped. */
	if (exec && task.pid > 0) {
		tasks_flush(&convert->tasks);
		record_put(convert->out, NSD_MAP,
			   &(struct nsd_map){ .pid = task.pid, .flags = NSD_MAP_EXEC }, time);
	}
	tasks_name(&convert->tasks, time, task, name, exec);
	return true;
}

static bool convert_fork_or_exit(struct perf_convert *convert, const struct perf_record *rec,
				 u64 time)
{
	struct cursor c = rec->body;
	struct task_ref task, other;
	u64 own_time;

	task.pid = (s32)cursor_u32(&c);
	other.pid = (s32)cursor_u32(&c);
	task.tid = (s32)cursor_u32(&c);
	other.tid = (s32)cursor_u32(&c);
	own_time = cursor_u64(&c);
	if (c.overrun)
		return false;
	if (rec->type == PERF_RECORD_EXIT)
		tasks_exit(&convert->tasks, time, task);
	else if (rec->misc & MISC_FORK_FOUND || !own_time)
		tasks_found(&convert->tasks, time, task, other);
	else
		tasks_fork(&convert->tasks, time, task, other);
	return true;
}

static bool convert_namespaces(struct perf_convert *convert, struct cursor c, u64 time)
{
	struct task_ref task = take_ref(&c);
	u32 inums[TASKS_NAMESPACES] = { 0 };
	u64 count = cursor_u64(&c);

	for (size_t i = 0; i < count && i < TASKS_NAMESPACES; i++) {
		cursor_u64(&c); /* device */
		inums[i] = (u32)cursor_u64(&c);
	}
	if (!c.overrun)
		tasks_namespaces(&convert->tasks, time, task, inums);
	return !c.overrun;
}

/* What MMAP2 has beyond MMAP. False if the mapping is not executable. */
static bool take_identity(struct cursor *c, u16 misc, struct nsd_map *map, struct perf_build_id *id)
{
	struct cursor identity = cursor_split(c, 3, sizeof(u64));
	u32 prot = cursor_u32(c);

	cursor_u32(c); /* flags */
	if (identity.left && misc & MISC_MMAP_BUILD_ID) {
		id->size = min((u8)identity.at[0], (u8)PERF_BUILD_ID_MAX);
		memcpy(id->bytes, identity.at + sizeof(u32), id->size);
	} else {
		u32 major = cursor_u32(&identity);

		map->device = makedev(major, cursor_u32(&identity));
		map->inode = cursor_u64(&identity);
	}
	/* perf gives no protection to what it describes itself, such as the kernel. */
	return !prot || prot & PROT_EXEC;
}

static bool convert_map(struct perf_convert *convert, const struct perf_record *rec, u64 time)
{
	u16 mode = rec->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct perf_build_id own_id = { 0 };
	const struct perf_build_id *id;
	struct cursor c = rec->body;
	struct nsd_map map = { .pid = take_ref(&c).pid };
	bool wanted = !(rec->misc & PERF_RECORD_MISC_MMAP_DATA) &&
		      mode != PERF_RECORD_MISC_GUEST_KERNEL && mode != PERF_RECORD_MISC_GUEST_USER;
	const char *path;
	size_t at;

	map.start = cursor_u64(&c);
	map.length = min(cursor_u64(&c), UINT64_MAX - map.start);
	map.file_offset = cursor_u64(&c);
	if (rec->type == PERF_RECORD_MMAP2)
		wanted &= take_identity(&c, rec->misc, &map, &own_id);
	path = cursor_text(&c);
	convert->tally.map_timeouts += !!(rec->misc & MISC_MAP_TIMEOUT);
	if (mode == PERF_RECORD_MISC_KERNEL)
		map.flags = NSD_MAP_KERNEL;
	if (!path || !wanted || !map.length || (!map.flags && map.pid <= 0))
		return path;

	id = perf_meta_build_id(convert->meta,
				text_skip_prefix(path, KERNEL_IMAGE) ? KERNEL_IMAGE : path);
	if (own_id.size || !id)
		id = &own_id;
	else if (!map.flags)
		map.flags = NSD_MAP_ID_BY_PATH;
	tasks_flush(&convert->tasks);
	at = record_begin(convert->out, NSD_MAP);
	map.build_id = record_add_bytes(convert->out, at, id->bytes, id->size);
	map.path = record_add_text(convert->out, at, path);
	record_end(convert->out, at, &map, time);
	return true;
}

static bool convert_ksymbol(struct perf_convert *convert, struct cursor c, u64 time)
{
	struct nsd_kernel_symbol symbol = { .start = cursor_u64(&c), .since = time };
	const char *name;
	u16 kind, flags;
	size_t at;

	symbol.length = cursor_u32(&c);
	kind = cursor_u16(&c);
	flags = cursor_u16(&c);
	name = cursor_text(&c);
	if (!name || flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return name;
	tasks_flush(&convert->tasks);
	at = record_begin(convert->out, NSD_KERNEL_SYMBOL);
	symbol.name = record_add_text(convert->out, at, name);
	symbol.module = record_add_text(convert->out, at,
					kind == PERF_RECORD_KSYMBOL_TYPE_BPF ? "bpf" : "");
	record_end(convert->out, at, &symbol, time);
	return true;
}

static bool convert_cgroup(struct perf_convert *convert, struct cursor c, u64 time)
{
	struct nsd_container container = { .cgroup_id = cursor_u64(&c) };
	const char *path = cursor_text(&c);
	struct container_id found;
	size_t at;

	if (!path || !container.cgroup_id || !container_from_cgroup(path, &found))
		return path;
	tasks_flush(&convert->tasks);
	at = record_begin(convert->out, NSD_CONTAINER);
	container.runtime = record_add_text(convert->out, at, found.runtime);
	container.id = record_add_text(convert->out, at, found.id);
	container.name = record_add_text(convert->out, at, found.name);
	record_end(convert->out, at, &container, time);
	return true;
}

static bool convert_lost(struct perf_convert *convert, const struct perf_record *rec, u64 time)
{
	const struct perf_event *event = perf_record_event(convert->meta, rec);
	struct nsd_lost lost = { .since = time, .kind = NSD_LOST_SAMPLES, .cpu = -1 };
	struct cursor c = rec->body;
	u64 own_time = 1;

	if (rec->type == PERF_RECORD_LOST)
		cursor_u64(&c); /* id */
	lost.count = cursor_u64(&c);
	if (c.overrun || rec->misc & MISC_LOST_TO_FILTER)
		return !c.overrun;
	if (event)
		perf_record_time(event, rec, &own_time);
	if (rec->type == PERF_RECORD_LOST_SAMPLES && !own_time) {
		convert->tally.lost_in_summary += lost.count;
		return true;
	}
	if (rec->type == PERF_RECORD_LOST)
		convert->tally.lost_in_rings += lost.count;
	tasks_flush(&convert->tasks);
	record_put(convert->out, NSD_LOST, &lost, time);
	return true;
}

static bool convert_any(struct perf_convert *convert, const struct perf_record *rec, u64 time)
{
	switch (rec->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return convert_map(convert, rec, time);
	case PERF_RECORD_COMM:
		return convert_comm(convert, rec->body, rec->misc, time);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return convert_fork_or_exit(convert, rec, time);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return convert_lost(convert, rec, time);
	case RECORD_NAMESPACES:
		return convert_namespaces(convert, rec->body, time);
	case RECORD_CGROUP:
		return convert_cgroup(convert, rec->body, time);
	case RECORD_KSYMBOL:
		return convert_ksymbol(convert, rec->body, time);
	case RECORD_CALLCHAIN_DEFERRED:
		perf_convert_drop_deferred(convert, rec);
		return true;
	default:
		return true;
	}
}

void perf_convert_record(struct perf_convert *convert, const struct perf_record *rec, u64 time)
{
	if (rec->type == PERF_RECORD_SAMPLE)
		perf_convert_sample(convert, rec, time);
	else if (!convert_any(convert, rec, time))
		convert->tally.malformed++;
}

void perf_convert_deinit(struct perf_convert *convert)
{
	for (size_t i = 0; i < convert->deferred.cap; i++)
		free(convert->deferred.slots[i].pointer);
	table_deinit(&convert->deferred);
	table_deinit(&convert->counters);
	tasks_deinit(&convert->tasks);
}
