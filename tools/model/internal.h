/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the model's files share. */
#ifndef NSDUMP_MODEL_INTERNAL_H
#define NSDUMP_MODEL_INTERNAL_H

#include "capture/record.h"
#include "model/model.h"

/* /proc gives start times in ticks of 10 ms; converting them between clocks adds a little. */
#define COARSE_START_SLACK (11 * NSEC_PER_MSEC)

static inline bool times_agree(u64 a, u64 b, u32 flags)
{
	return max(a, b) - min(a, b) <= (flags & NSD_TASK_COARSE_START ? COARSE_START_SLACK : 0);
}

static inline u64 id_key(const struct pidns *ns, s32 id)
{
	return table_key(ns->id, (u32)id);
}

static inline void model_note_time(struct model *model, u64 time)
{
	model->info.first_time = model->info.first_time ?: time;
	model->info.last_time = max(model->info.last_time, time);
}

/* The functions that give a pointer or a bool give NULL or false when memory runs out. */

/* model.c */
bool replace_text(char **text, const char *value);

/* clocks.c. Ignores the offsets of clocks that the stream's flags do not name. */
bool clocks_apply(struct model *model, u64 time, s64 realtime, s64 boottime, s64 local);
bool clocks_add_boot(struct model *model, u64 time);
/* See model_adopt_outline(). */
bool clocks_adopt(struct model *model, const struct model *outline, u64 base);
void clocks_prune(struct model *model, u64 time);

/* gaps.c */
bool gaps_apply(struct model *model, const struct nsd_resume *rec);
/* Before the record is applied. */
bool gaps_note_sleep(struct model *model, const struct nsd_clocks *rec);
void gaps_deinit(struct model *model);

/* namespaces.c */
struct pidns *pidns_create(struct model *model, struct pidns *parent);
/* The namespace of a process that is new to the model, found or made. */
struct pidns *pidns_of_process(struct model *model, const struct nsd_task *rec);
struct pidns *pidns_find(const struct model *model, u32 inum, u64 start_time, u32 flags);
void pidns_enter(struct pidns *ns);
void pidns_leave(struct pidns *ns, u64 time);

/* history.c */
struct task *task_alloc(unsigned int nr_ids, bool is_leader);
void task_free(struct task *task);
/* @filename is NULL unless the record is that of an exec. */
bool task_update_state(struct task *task, const struct nsd_task *rec, const char *filename,
		       u64 time);
bool task_update_parent(struct model *model, struct task *task, const struct nsd_task *rec,
			u64 time);
bool task_set_cmdline(struct task *task, const char *args, size_t size, u64 time);
void task_forget_history(struct task *task, u64 time);

/* identity.c */
/*
 * The task that @rec describes, found or made. @id is that of the record that carries it.
 * A new task is TASK_INFERRED until task_update_state().
 */
struct task *task_identify(struct model *model, const struct nsd_task *rec, u16 id, u64 time);
void task_end(struct task *task, u64 time, bool guessed);
void task_end_others(struct task *task, u64 time, bool guessed);
void task_revive(struct task *task);

/* ending.c */
void ending_apply(struct task *task, const struct nsd_exit *exit);

/* lifecycle.c: dumps and lifecycle events. Ignores other records. */
bool lifecycle_apply(struct model *model, const struct nsd_header *rec);

/* sample_owner.c */
struct task *placeholder_create(struct model *model, s32 tid, s32 pid);
/* Gives a new task the samples that came before its first record. */
void samples_adopt(struct model *model, struct task *task);

/* containers.c */
/* It has @change more live processes from @time on. @cgroup may be NULL. */
void cgroup_count(struct cgroup *cgroup, int change, u64 time);
/* Moves the process to the cgroup of its latest state. */
bool cgroup_follow(struct model *model, struct task *leader, u64 time);
/* By the cgroup alone; or NULL. */
const struct container *container_of_cgroup(const struct model *model,
					    const struct task_state *state);
bool containers_apply(struct model *model, const struct nsd_container *rec);
void containers_prune(struct model *model, u64 time);
void containers_deinit(struct model *model);

#endif
