/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The one decoder of the kernel's perf records, whether they come from a ring or from a file. A
 * perf_parse_*() trusts nothing, and gives false for a record that is shorter than its kind. What
 * it fills in points into the record. A perf_put_*() appends one of our records to @out.
 */
#ifndef NSDUMP_PERF_DECODE_H
#define NSDUMP_PERF_DECODE_H

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "base/table.h"
#include "capture/record.h"

/* Numbers that <linux/perf_event.h> may lack: a kernel or a file can be newer than it. */
enum {
	RECORD_NAMESPACES = 16,
	RECORD_KSYMBOL = 17,
	RECORD_CGROUP = 19,
	RECORD_CALLCHAIN_DEFERRED = 22,
};

#define SAMPLE_CGROUP (1ULL << 21)
#define SAMPLE_WEIGHT_STRUCT (1ULL << 24)

#define FORMAT_LOST (1ULL << 4)
#define FORMAT_KNOWN ((1ULL << 5) - 1)

#define BRANCH_HW_INDEX (1ULL << 17)
#define BRANCH_COUNTERS (1ULL << 19)

#define CONTEXT_USER_DEFERRED ((u64)-640)

#define MISC_MAP_TIMEOUT (1 << 12)
#define MISC_FORK_FOUND (1 << 13) /* not a birth: perf found the task in /proc */
#define MISC_MMAP_BUILD_ID (1 << 14)
#define MISC_LOST_TO_FILTER (1 << 15)

/* How many of the one-word @fields are in @type. */
static inline unsigned int perf_words(u64 type, u64 fields)
{
	unsigned int count = 0;

	if (__builtin_constant_p(type & fields))
		return (unsigned int)__builtin_popcountll(type & fields);
	for (type &= fields; type; type &= type - 1)
		count++;
	return count;
}

#define PERF_MAX_EVENTS 16384
#define PERF_BUILD_ID_MAX 20
/* What the sampler asks for, unless it copies stacks. This layout is the quickest to decode. */
#define PERF_USUAL_SAMPLE                                                           \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | \
	 PERF_SAMPLE_CALLCHAIN)

struct perf_record {
	u32 type;
	u16 misc;
	struct cursor body; /* what follows the header */
};

/* The parts of a struct perf_event_attr that are needed to read its records. */
struct perf_event {
	u64 config;
	u64 period; /* or the frequency */
	u64 sample_type;
	u64 read_format;
	u64 branch_sample_type;
	u64 regs_user;
	u64 regs_intr;
	u32 type;
	s32 clockid; /* -1 is perf's default clock */
	u16 max_stack; /* 0 if it was left to the kernel's setting */
	u16 number; /* of its NSD_SAMPLE_EVENT record */
	bool inherited;
	bool by_frequency;
	bool sample_id_all;
	char *name; /* NULL unless a file gives one */
};

/* The cursors are empty for what the event does not sample. */
struct perf_sample {
	u64 ip;
	u64 time;
	u64 period;
	u64 cgroup_id;
	u64 regs_abi;
	s32 pid, tid; /* -1 if not sampled */
	u32 cpu; /* likewise */
	u16 misc;
	struct cursor counters; /* each a value and an id, at a stride of counter_size */
	size_t counter_size;
	size_t counter_gap; /* between the value and the id */
	struct cursor chain;
	struct cursor calls; /* the branch stack, if it is a call stack */
	struct cursor regs;
	struct cursor stack;
};

/* What lasts from one call chain to the next. All zeros is a new one. */
struct perf_chains {
	struct table deferred; /* cookie -> the user part of a call chain */
	size_t longest;
	u64 of_guests; /* samples with frames of a virtual machine or a hypervisor */
	u64 without_user_part; /* samples whose deferred call chain never came */
};

struct task_ref {
	s32 pid;
	s32 tid;
};

/* A fork, an exit or a new name. */
struct perf_task_change {
	struct task_ref task;
	struct task_ref parent; /* not with a name */
	const char *name;
	bool is_exec;
	bool was_found; /* not a fork: perf found the task in /proc */
};

struct perf_build_id {
	u8 bytes[PERF_BUILD_ID_MAX];
	u8 size; /* 0 when the file gives several for one path */
};

struct perf_map {
	struct nsd_map fixed;
	struct perf_build_id build_id;
	const char *path;
	bool is_code; /* of this machine's kernel, or of a process that has a pid */
};

struct perf_ksymbol {
	struct nsd_kernel_symbol fixed;
	const char *name;
	bool is_bpf;
	bool is_removed;
};

static inline struct perf_record perf_record_of(const struct perf_event_header *header)
{
	return (struct perf_record){
		.type = header->type,
		.misc = header->misc,
		.body = { .at = (const char *)(header + 1),
			  .left = header->size - sizeof(*header) },
	};
}

/* The id of the event that wrote @rec, or 0. All events of a stream have it at the same place. */
u64 perf_record_id(const struct perf_event *any, const struct perf_record *rec);
/* False if the record has no time. */
bool perf_record_time(const struct perf_event *event, const struct perf_record *rec, u64 *time);

bool perf_parse_sample(const struct perf_event *event, const struct perf_record *rec,
		       struct perf_sample *sample);
/* The result is valid until @out changes, or NULL. */
const struct nsd_sample *perf_put_sample(struct perf_chains *chains, const struct perf_event *event,
					 const struct perf_sample *sample, struct buf *out);
/* Both in one step, for the ring of @cpu. */
const struct nsd_sample *perf_decode_sample(struct perf_chains *chains,
					    const struct perf_event *event,
					    const struct perf_event_header *header, u32 cpu,
					    struct buf *out);

/*
 * A deferred call chain follows the samples that it completes. Keep it as soon as it is read, and
 * drop it when its turn comes. False when memory runs out.
 */
bool perf_chains_keep_deferred(struct perf_chains *chains, const struct perf_record *rec);
void perf_chains_drop_deferred(struct perf_chains *chains, const struct perf_record *rec);
void perf_chains_deinit(struct perf_chains *chains);

bool perf_parse_task_change(const struct perf_record *rec, struct perf_task_change *change);
/* @inums has room for @count, in perf's order, and keeps its values where the record has none. */
bool perf_parse_namespaces(const struct perf_record *rec, struct task_ref *task, u32 *inums,
			   size_t count);
bool perf_parse_lost(const struct perf_record *rec, u64 *count);

bool perf_parse_map(const struct perf_record *rec, struct perf_map *map);
void perf_put_map(struct perf_map *map, u64 time, struct buf *out);
/* Marks that the address space of @pid is replaced, before the new program is mapped. */
void perf_put_exec_map(s32 pid, u64 time, struct buf *out);

bool perf_parse_ksymbol(const struct perf_record *rec, struct perf_ksymbol *symbol);
void perf_put_ksymbol(struct perf_ksymbol *symbol, u64 time, struct buf *out);

/* For a clockid as struct perf_event has it. */
enum nsd_clock perf_clock(s32 clockid);

/* The machine and the perf that made a recording. What is not known is empty. */
struct perf_host {
	char hostname[128], release[128], arch[32], version[64];
};

void perf_put_start(struct nsd_stream_start start, const struct perf_host *host, u64 time,
		    struct buf *out);
void perf_put_event(const struct perf_event *event, const char *name, u64 time, struct buf *out);

#endif
