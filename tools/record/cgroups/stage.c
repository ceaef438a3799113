// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/cgroups/stage.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "base/host_clock.h"
#include "base/table.h"
#include "base/vec.h"
#include "capture/cgroup_stat.h"
#include "record/cgroups/reader.h"

#define PATIENCE (5 * NSEC_PER_SEC)
#define HURRIED_PATIENCE (300 * NSEC_PER_MSEC)
#define WAITING_MAX 8192
/* An older process was moved to its container, at some time that no event may have told. */
#define LONGEST_START NSEC_PER_SEC
#define RECENT_CGROUPS 64

/* The init of a PID namespace, which can enter its cgroup before or after it gets its name. */
struct known_init {
	struct container_lead lead;
	bool is_named;
};

struct named_cgroup {
	u64 cgroup_id;
	char id[CONTAINER_TEXT_MAX];
};

struct cgroup_stage {
	struct source source;
	struct child reader;
	VEC(struct container_lead) waiting; /* to be sent */
	size_t first_waiting;
	struct record_queue ready;
	struct container_lead last; /* from the last task, which a container's record follows */
	struct named_cgroup recent[RECENT_CGROUPS]; /* a ring */
	size_t nr_named;
	struct table inits; /* by the namespace's inode, which the kernel soon uses again */
	struct table watched; /* the keys of those that have had a record, and not their last */
	u64 now, started;
	u64 deadline; /* for the last readings; 0 until there is one */
	bool any_asked, has_refused, is_shut;
};

static void send_leads(struct cgroup_stage *stage)
{
	while (stage->waiting.len &&
	       send(stage->reader.socket, &stage->waiting.at[stage->first_waiting],
		    sizeof(*stage->waiting.at), MSG_DONTWAIT | MSG_NOSIGNAL) > 0)
		if (++stage->first_waiting == stage->waiting.len)
			stage->first_waiting = stage->waiting.len = 0;
}

static void ask(struct cgroup_stage *stage, const struct container_lead *lead)
{
	if (!stage->reader.pid)
		return;
	stage->any_asked = true;
	if ((stage->waiting.len >= WAITING_MAX || !vec_push(&stage->waiting, *lead)) &&
	    !stage->has_refused) {
		stage->has_refused = true;
		record_put_note(&stage->ready.buf, 0,
				"some containers have no cgroup statistics, because they came "
				"faster than their cgroups could be read");
	}
	send_leads(stage);
}

static const char *path_in(const struct nsd_header *rec, const struct nsd_task *task)
{
	const struct nsd_cgroup_move *move = record_as(rec, nsd_cgroup_move);

	if (rec->id == NSD_EXEC)
		return record_text(rec, record_as(rec, nsd_exec)->cgroup);
	if (rec->id == NSD_CGROUP_MOVE && move->target_id == task->cgroup_id)
		return record_text(rec, move->cgroup);
	return rec->id == NSD_EXIT ? record_text(rec, record_as(rec, nsd_exit)->cgroup) : "";
}

static void note_init(struct cgroup_stage *stage, const struct nsd_header *rec,
		      const struct nsd_level *own)
{
	struct known_init *init = table_get_ptr(&stage->inits, own->ns_inum);
	struct container_lead lead = stage->last;
	bool moved;

	if (!init) {
		init = calloc(1, sizeof(*init));
		if (!init || !table_put_ptr(&stage->inits, own->ns_inum, init)) {
			stage->ready.buf.failed = true;
			return free(init);
		}
	}
	if (init->lead.tid != lead.tid)
		*init = (struct known_init){ 0 };
	moved = init->lead.cgroup_id != lead.cgroup_id;
	lead.ns_inum = own->ns_inum;
	lead.ns_start_time = own->ns_start_time;
	strcpy(lead.id, init->lead.id);
	if (!moved && !*lead.path)
		strcpy(lead.path, init->lead.path);
	init->lead = lead;
	if (init->is_named && (moved || rec->id == NSD_EXEC))
		ask(stage, &lead);
}

/* A runtime puts a task into its cgroups one at a time, and has done so by the init's exec. */
static void ask_again(struct cgroup_stage *stage)
{
	struct container_lead lead = stage->last;

	for (size_t i = 0; i < min(stage->nr_named, (size_t)RECENT_CGROUPS); i++) {
		if (stage->recent[i].cgroup_id != lead.cgroup_id)
			continue;
		strcpy(lead.id, stage->recent[i].id);
		return ask(stage, &lead);
	}
}

static void note_task(struct cgroup_stage *stage, const struct nsd_header *rec,
		      const struct nsd_task *task)
{
	const struct nsd_level *own = record_level(task, task->nr_levels - 1);
	struct container_lead *last = &stage->last;

	last->cgroup_id = task->cgroup_id;
	last->born = max((u64)task->pid_start_time, stage->now - min(stage->now, LONGEST_START));
	last->born = max(rec->id == NSD_CGROUP_MOVE ? stage->now : last->born, stage->started);
	last->tid = task->pid;
	last->launcher = task->ppid;
	snprintf(last->path, sizeof(last->path), "%s", path_in(rec, task));
	if (!own->level || own->vtid != 1)
		return;
	note_init(stage, rec, own);
	if (rec->id == NSD_EXEC)
		ask_again(stage);
}

static void note_named_cgroup(struct cgroup_stage *stage, const struct nsd_container *rec)
{
	struct named_cgroup *recent = &stage->recent[stage->nr_named++ % RECENT_CGROUPS];
	struct container_lead lead = { .cgroup_id = rec->cgroup_id, .born = stage->now };

	if (stage->last.cgroup_id == rec->cgroup_id)
		lead = stage->last;
	snprintf(lead.id, sizeof(lead.id), "%s", record_text(rec, rec->id));
	recent->cgroup_id = rec->cgroup_id;
	strcpy(recent->id, lead.id);
	ask(stage, &lead);
}

static void note_named_namespace(struct cgroup_stage *stage, const struct nsd_container *rec)
{
	struct known_init *init = table_get_ptr(&stage->inits, rec->ns_inum);

	if (!init || init->lead.ns_start_time != rec->ns_start_time)
		return;
	init->is_named = true;
	snprintf(init->lead.id, sizeof(init->lead.id), "%s", record_text(rec, rec->id));
	ask(stage, &init->lead);
}

static void inspect(struct cgroup_stage *stage, const struct nsd_header *rec)
{
	const struct nsd_container *container = record_as(rec, nsd_container);
	const struct nsd_task *task = record_task(rec);

	if (task && !(task->flags & NSD_TASK_REDACTED))
		note_task(stage, rec, task);
	else if (rec->id == NSD_CONTAINER && !container->cgroup_id)
		note_named_namespace(stage, container);
	else if (rec->id == NSD_CONTAINER && container->id.size)
		note_named_cgroup(stage, container);
}

static void end_reader(struct cgroup_stage *stage)
{
	child_stop(&stage->reader, 0);
	stage->first_waiting = stage->waiting.len = 0;
}

static void receive(struct cgroup_stage *stage)
{
	struct buf *buf = &stage->ready.buf;
	ssize_t got;
	char *room;

	while ((room = buf_reserve(buf, CGROUP_MESSAGE_MAX))) {
		got = recv(stage->reader.socket, room, CGROUP_MESSAGE_MAX, MSG_DONTWAIT);
		if (got < 0 && errno == EAGAIN)
			return;
		if (got <= 0)
			break;
		buf->len += (size_t)got;
	}
	if (!stage->is_shut)
		record_put_note(buf, 0,
				"nsdump-cgroups has ended, so there are no more cgroup "
				"statistics; restart the recorder");
	end_reader(stage);
}

/* Only now, since the last records can have named more containers. */
static void wind_up(struct cgroup_stage *stage)
{
	u64 now = host_now();

	stage->deadline = stage->deadline ?: now + PATIENCE;
	if (!stage->is_shut && !stage->waiting.len) {
		shutdown(stage->reader.socket, SHUT_WR);
		stage->is_shut = true;
	}
	if (stage->any_asked && now < stage->deadline)
		return;
	if (stage->watched.len)
		record_put_note(&stage->ready.buf, 0,
				"the last reading of some cgroups was not ready in time");
	end_reader(stage);
}

/* A reading waits until the stream has come to its time, unless the stream has ended. */
static const struct nsd_header *take_ready(struct cgroup_stage *stage)
{
	const struct nsd_header *rec = record_queue_peek(&stage->ready);
	const struct nsd_cgroup_stat *stat = record_as(rec, nsd_cgroup_stat);
	u64 time = 0;

	if (rec && rec->id != NSD_NOTE)
		time = rec->id == NSD_CGROUP_STAT ? stat->until :
						    record_as(rec, nsd_cgroup_round)->until;
	if (!rec || !stage->now || (time > stage->now && !stage->source.inner->ended))
		return NULL;
	if (rec->id == NSD_CGROUP_STAT && stat->flags & NSD_CGROUP_LAST)
		table_remove(&stage->watched, cgroup_stat_key(stat));
	else if (rec->id == NSD_CGROUP_STAT)
		stage->ready.buf.failed |= !table_put(&stage->watched, cgroup_stat_key(stat), 1);
	((struct nsd_header *)rec)->timestamp = stage->now;
	return record_queue_pop(&stage->ready);
}

static struct error *stage_next(struct source *source, const struct nsd_header **rec)
{
	struct cgroup_stage *stage = container_of(source, struct cgroup_stage, source);
	struct source *inner = source->inner;
	struct error *err;

	*rec = take_ready(stage);
	err = *rec ? NULL : source_next(inner, rec);
	if (err)
		return err;
	if (*rec) {
		stage->now = max(stage->now, (u64)(*rec)->timestamp);
		if ((*rec)->id != NSD_SAMPLE)
			inspect(stage, *rec);
		return NULL;
	}
	if (stage->now && inner->horizon != UINT64_MAX && !inner->ended)
		stage->now = max(stage->now, inner->horizon);
	if (stage->reader.pid) {
		send_leads(stage);
		receive(stage);
	}
	if (stage->reader.pid && inner->ended)
		wind_up(stage);
	*rec = take_ready(stage);
	source->horizon = inner->horizon;
	source->ended = !*rec && inner->ended && !stage->reader.pid;
	return stage->ready.buf.failed ? error_oom() : NULL;
}

void cgroup_stage_hurry(struct source *source)
{
	struct cgroup_stage *stage = container_of(source, struct cgroup_stage, source);

	stage->deadline = min(stage->deadline ?: UINT64_MAX, host_now() + HURRIED_PATIENCE);
}

static void stage_destroy(struct source *source)
{
	struct cgroup_stage *stage = container_of(source, struct cgroup_stage, source);

	child_stop(&stage->reader, 0);
	table_for_each(slot, &stage->inits)
		free(slot->pointer);
	table_deinit(&stage->inits);
	table_deinit(&stage->watched);
	vec_deinit(&stage->waiting);
	buf_deinit(&stage->ready.buf);
	free(stage);
}

struct error *cgroup_stage_wrap(struct source *inner, u64 period, struct source **ret)
{
	static const struct source_ops ops = { .next = stage_next, .destroy = stage_destroy };
	struct cgroup_stage *stage = source_wrap(inner, &ops, sizeof(*stage));
	u64 now = host_now();
	struct nsd_cgroup_round first = { .since = now, .until = now, .period = period };
	struct error *err;

	if (!stage)
		return error_oom();
	stage->started = now;
	err = cgroup_reader_start(&stage->reader, first);
	if (err)
		record_put_note(&stage->ready.buf, 0, "there are no cgroup statistics: %s",
				err->message);
	else
		record_put(&stage->ready.buf, NSD_CGROUP_ROUND, &first, 0);
	error_free(err);
	*ret = &stage->source;
	return NULL;
}
