// SPDX-License-Identifier: LGPL-2.1-or-later
/* The id and time of any record, and the contents of all but samples. */
#include "perf/decode.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <time.h>

#define WORD sizeof(u64)

static u64 word_from_start(struct cursor c, unsigned int skipped)
{
	cursor_take(&c, skipped, WORD);
	return cursor_u64(&c);
}

static u64 word_from_end(struct cursor c, unsigned int skipped)
{
	if (c.left < (skipped + 1) * WORD)
		return 0;
	cursor_take(&c, c.left - (skipped + 1) * WORD, 1);
	return cursor_u64(&c);
}

u64 perf_record_id(const struct perf_event *any, const struct perf_record *rec)
{
	const u64 before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	u64 type = any->sample_type;

	if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return 0;
	if (type & PERF_SAMPLE_IDENTIFIER)
		type = 0;
	if (rec->type == PERF_RECORD_SAMPLE)
		return word_from_start(rec->body, perf_words(type, before));
	if (!any->sample_id_all)
		return 0;
	return word_from_end(rec->body, perf_words(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
}

bool perf_record_time(const struct perf_event *event, const struct perf_record *rec, u64 *time)
{
	const u64 before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	const u64 after =
		PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

	if (!(event->sample_type & PERF_SAMPLE_TIME))
		return false;
	if (rec->type == PERF_RECORD_SAMPLE)
		*time = word_from_start(rec->body, perf_words(event->sample_type, before));
	else if (event->sample_id_all)
		*time = word_from_end(rec->body, perf_words(event->sample_type, after));
	else
		return false;
	/* perf inject marks "no time" with all ones, and perf record with zero. */
	if (*time == UINT64_MAX)
		*time = 0;
	return true;
}

static struct task_ref take_ref(struct cursor *c)
{
	s32 pid = (s32)cursor_u32(c);

	return (struct task_ref){ .pid = pid, .tid = (s32)cursor_u32(c) };
}

bool perf_parse_task_change(const struct perf_record *rec, struct perf_task_change *change)
{
	struct cursor c = rec->body;

	*change = (struct perf_task_change){ 0 };
	if (rec->type == PERF_RECORD_COMM) {
		change->task = take_ref(&c);
		change->name = cursor_text(&c);
		change->is_exec = rec->misc & PERF_RECORD_MISC_COMM_EXEC;
	} else {
		change->task.pid = (s32)cursor_u32(&c);
		change->parent.pid = (s32)cursor_u32(&c);
		change->task.tid = (s32)cursor_u32(&c);
		change->parent.tid = (s32)cursor_u32(&c);
		/* An older perf leaves the time 0 instead. */
		change->was_found = !cursor_u64(&c) || rec->misc & MISC_FORK_FOUND;
	}
	return !c.overrun;
}

bool perf_parse_namespaces(const struct perf_record *rec, struct task_ref *task, u32 *inums,
			   size_t count)
{
	struct cursor c = rec->body;

	*task = take_ref(&c);
	for (u64 left = min(cursor_u64(&c), (u64)count); left; left--) {
		cursor_u64(&c); /* device */
		*inums++ = (u32)cursor_u64(&c);
	}
	return !c.overrun;
}

bool perf_parse_lost(const struct perf_record *rec, u64 *count)
{
	struct cursor c = rec->body;

	if (rec->type == PERF_RECORD_LOST)
		cursor_u64(&c); /* id */
	*count = cursor_u64(&c);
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

bool perf_parse_map(const struct perf_record *rec, struct perf_map *map)
{
	u16 mode = rec->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct nsd_map *fixed = &map->fixed;
	struct cursor c = rec->body;

	*map = (struct perf_map){ .fixed.pid = take_ref(&c).pid };
	fixed->start = cursor_u64(&c);
	fixed->length = min(cursor_u64(&c), UINT64_MAX - fixed->start);
	fixed->file_offset = cursor_u64(&c);
	fixed->flags = mode == PERF_RECORD_MISC_KERNEL ? NSD_MAP_KERNEL : 0;
	map->is_code = fixed->length && (fixed->flags || fixed->pid > 0) &&
		       !(rec->misc & PERF_RECORD_MISC_MMAP_DATA) &&
		       mode != PERF_RECORD_MISC_GUEST_KERNEL && mode != PERF_RECORD_MISC_GUEST_USER;
	if (rec->type == PERF_RECORD_MMAP2)
		map->is_code &= take_identity(&c, rec->misc, fixed, &map->build_id);
	map->path = cursor_text(&c);
	return map->path;
}

void perf_put_map(struct perf_map *map, u64 time, struct buf *out)
{
	size_t at = record_begin(out, NSD_MAP);

	map->fixed.build_id = record_add_bytes(out, at, map->build_id.bytes, map->build_id.size);
	map->fixed.path = record_add_text(out, at, map->path);
	record_end(out, at, &map->fixed, time);
}

void perf_put_exec_map(s32 pid, u64 time, struct buf *out)
{
	record_put(out, NSD_MAP, &(struct nsd_map){ .pid = pid, .flags = NSD_MAP_EXEC }, time);
}

bool perf_parse_ksymbol(const struct perf_record *rec, struct perf_ksymbol *symbol)
{
	struct cursor c = rec->body;

	*symbol = (struct perf_ksymbol){ .fixed.start = cursor_u64(&c) };
	symbol->fixed.length = cursor_u32(&c);
	symbol->is_bpf = cursor_u16(&c) == PERF_RECORD_KSYMBOL_TYPE_BPF;
	symbol->is_removed = cursor_u16(&c) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	symbol->name = cursor_text(&c);
	return symbol->name;
}

void perf_put_ksymbol(struct perf_ksymbol *symbol, u64 time, struct buf *out)
{
	size_t at = record_begin(out, NSD_KERNEL_SYMBOL);

	symbol->fixed.since = time;
	symbol->fixed.name = record_add_text(out, at, symbol->name);
	symbol->fixed.module = record_add_text(out, at, symbol->is_bpf ? "bpf" : "");
	record_end(out, at, &symbol->fixed, time);
}

enum nsd_clock perf_clock(s32 clockid)
{
	switch (clockid) {
	case -1:
		return NSD_CLOCK_LOCAL;
	case CLOCK_MONOTONIC:
		return NSD_CLOCK_MONOTONIC;
	case CLOCK_BOOTTIME:
		return NSD_CLOCK_BOOTTIME;
	default:
		return clockid == CLOCK_REALTIME ? NSD_CLOCK_REALTIME : NSD_CLOCK_UNKNOWN;
	}
}

void perf_put_start(struct nsd_stream_start start, const struct perf_host *host, u64 time,
		    struct buf *out)
{
	size_t at = record_begin(out, NSD_STREAM_START);
	char producer[sizeof(host->version) + 8];

	if (start.clock == NSD_CLOCK_REALTIME)
		start.flags |= NSD_STREAM_HAS_REALTIME;
	snprintf(producer, sizeof(producer), "perf%s%s", *host->version ? " " : "", host->version);
	start.arch = record_add_text(out, at, host->arch);
	start.kernel_release = record_add_text(out, at, host->release);
	start.hostname = record_add_text(out, at, host->hostname);
	start.producer = record_add_text(out, at, producer);
	record_end(out, at, &start, time);
}

void perf_put_event(const struct perf_event *event, const char *name, u64 time, struct buf *out)
{
	struct nsd_sample_event fixed = {
		.frequency = event->by_frequency ? event->period : 0,
		.period = event->by_frequency ? 0 : event->period,
		.regs_mask = event->regs_user,
		.number = event->number,
	};
	size_t at = record_begin(out, NSD_SAMPLE_EVENT);

	fixed.name = record_add_text(out, at, name);
	record_end(out, at, &fixed, time);
}

bool perf_chains_keep_deferred(struct perf_chains *chains, const struct perf_record *rec)
{
	struct cursor c = rec->body, *copy;
	u64 cookie = cursor_u64(&c), count = cursor_u64(&c);
	struct cursor chain = cursor_split(&c, count, WORD);

	if (c.overrun || table_get(&chains->deferred, cookie))
		return true;
	copy = malloc(sizeof(*copy) + chain.left);
	if (!copy || !table_put_ptr(&chains->deferred, cookie, copy)) {
		free(copy);
		return false;
	}
	*copy = chain;
	copy->at = memcpy(copy + 1, chain.at, chain.left);
	return true;
}

void perf_chains_drop_deferred(struct perf_chains *chains, const struct perf_record *rec)
{
	u64 cookie = word_from_start(rec->body, 0);

	free(table_get_ptr(&chains->deferred, cookie));
	table_remove(&chains->deferred, cookie);
}

void perf_chains_deinit(struct perf_chains *chains)
{
	table_for_each(slot, &chains->deferred)
		free(slot->pointer);
	table_deinit(&chains->deferred);
}
