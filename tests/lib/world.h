/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A make-believe kernel: tasks and PID namespaces, and the records that they would give. */
#ifndef NSDUMP_TESTS_WORLD_H
#define NSDUMP_TESTS_WORLD_H

#include "base/vec.h"
#include "capture/record.h"

#define WORLD_HOST_INUM 4026531836U
#define WORLD_FIRST_INUM 4026532200U
#define WORLD_EPOCH (1767225600 * NSEC_PER_SEC) /* the boot: 2026-01-01T00:00:00Z */

struct world_ns {
	struct world_ns *parent;
	struct world_task *init;
	u32 level;
	u32 inum;
	s32 last_pid;
};

struct world_task {
	struct world_ns *ns;
	struct world_task *leader;
	struct world_task *parent; /* a leader; kept in leaders only */
	u64 start_time;
	u64 end_time; /* 0 while it runs */
	u64 cgroup_id;
	char name[NSD_COMM_LEN];
	s32 ids[];
};

/* Running out of memory aborts. */
struct world {
	u64 now;
	u32 task_flags; /* for every task record */
	struct buf records;
	struct world_ns *host;
	VEC(struct world_task *) tasks;
	VEC(struct world_ns *) namespaces;
};

/* With the start record, and pid 1. */
void world_init(struct world *world, u64 now, u32 stream_flags);
void world_deinit(struct world *world);

struct world_ns *world_unshare(struct world *world, struct world_ns *parent, u32 inum);
/* These two take the next id in each namespace, start now, and write no record. */
struct world_task *world_process(struct world *world, struct world_task *parent,
				 struct world_ns *ns, const char *name);
struct world_task *world_thread(struct world *world, struct world_task *leader, const char *name);

/* A record stamped now: NSD_TASK, a lifecycle event or NSD_REFRESH. An exit also ends the task. */
void world_event(struct world *world, enum nsd_record_id id, struct world_task *task);
void world_mark(struct world *world, enum nsd_record_id id); /* a record of zeros */
void world_dump(struct world *world); /* of the tasks that run */
void world_lost(struct world *world, enum nsd_loss kind, u64 count);
void world_samples(struct world *world, s32 tid, s32 pid, unsigned int count);
void world_container(struct world *world, u64 cgroup_id, const char *runtime, const char *id,
		     const char *name);
void world_container_of(struct world *world, u64 cgroup_id, const char *runtime, const char *id,
			const char *name, const char *image);

/* Steps through the records from *@at on; NULL after the last. */
const struct nsd_header *world_next(const struct world *world, size_t *at);
/* The records as a capture. */
void world_save(const struct world *world, int fd, int zstd_level);

#endif
