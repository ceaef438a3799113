// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump who, as text: a labelled line for each fact that is known. */
#include <pwd.h>
#include <string.h>

#include "base/text.h"
#include "cmd/nsdump/who.h"

static struct buf *begin_line(struct inquiry *job, const char *label)
{
	buf_printf(&job->out.buf, "\n  %-11s", label);
	return &job->out.buf;
}

static void print_ids(struct inquiry *job, const struct task *task)
{
	CLEANUP(buf_deinit) struct buf label = { 0 };

	for (u32 level = 0; level <= task->ns->level; level++) {
		const struct pidns *ns = pidns_ancestor(task->ns, level);
		struct buf *buf = begin_line(job, level ? "" : "ids");

		label.len = 0;
		pidns_add_label(&label, job->loaded.model, ns);
		buf_printf(buf, "%d in ", task->ids[level].vtid);
		text_add_printable(buf, buf_str(&label));
		if (level && ns->inum && !text_skip_prefix(buf_str(&label), "pid:["))
			buf_printf(buf, " pid:[%u]", ns->inum);
		if (level)
			buf_printf(buf, " id:%u", ns->id);
	}
	if (task->flags & NSD_TASK_NO_INNER)
		buf_add_str(begin_line(job, ""), "any inner ids are not known");
}

static void print_container(struct inquiry *job, const struct container *container)
{
	char short_id[SHORT_ID_LEN + 1];
	struct buf *buf;

	if (!container)
		return;
	buf = begin_line(job, "container");
	text_add_printable(buf, container_label(container));
	if (*container->runtime) {
		buf_add_str(buf, " (");
		text_add_printable(buf, container->runtime);
		if (*container->name && *container->id && strcmp(container->name, container->id)) {
			snprintf(short_id, sizeof(short_id), "%s", container->id);
			buf_add_char(buf, ' ');
			text_add_printable(buf, short_id);
		}
		buf_add_char(buf, ')');
	}
	if (container->image)
		text_add_printable(begin_line(job, "image"), container->image);
}

/* A capture may be from a machine with other users. */
static void print_user(struct inquiry *job, u32 uid)
{
	const struct passwd *user = job->live && uid ? getpwuid(uid) : NULL;
	struct buf *buf;

	if (uid == NSD_UID_UNKNOWN)
		return;
	buf = begin_line(job, "user");
	buf_add_u64(buf, uid);
	if (user || !uid) {
		buf_add_str(buf, " (");
		text_add_printable(buf, user ? user->pw_name : "root");
		buf_add_char(buf, ')');
	}
}

static void print_life(struct inquiry *job, const struct task *task, const struct ending *ending)
{
	bool has_start = !(task->flags & NSD_TASK_NO_START);
	const struct model *model = job->loaded.model;
	const struct gap *gap = ending->guessed ? model_gap_at(model, ending->time) : NULL;
	u64 until = min(ending->time, model->info.last_time);
	struct buf *buf = &job->out.buf;

	if (has_start)
		moment_add_text(begin_line(job, "started"), model, task->start_time);
	begin_line(job, "ended");
	if (gap) {
		struct gap unseen = *gap;

		unseen.from = max(gap->last_seen, task->start_time);
		buf_add_str(buf, "unseen: nothing was recorded ");
		gap_add_text(buf, model, &unseen);
	} else if (ending->kind != ENDING_NONE) {
		buf_add_str(buf, ending->guessed ? "at or before " : "");
		moment_add_text(buf, model, ending->time);
	} else if (task->state->state == 'Z' && !task->next_thread) {
		buf_add_str(buf, "yes, at an unknown time: it is a zombie");
		return;
	} else {
		buf_add_str(buf, job->live ? "not yet" : "not by the end of the input");
	}
	if (has_start && !ending->guessed && until >= task->start_time) {
		buf_add_str(buf, ", after ");
		ending_add_duration(buf, until - task->start_time);
	}
	if (ending->kind == ENDING_UNKNOWN)
		buf_add_str(begin_line(job, "outcome"), "not recorded");
	else if (ending->kind != ENDING_NONE)
		ending_add_text(begin_line(job, "outcome"), ending);
	if (ending_has_usage(ending))
		ending_add_usage(begin_line(job, "used"), ending);
}

static void print_task(struct buf *buf, const struct task *task, u64 time)
{
	const char *name = task_state_at(task, time)->name;

	text_add_printable(buf, *name ? name : "?");
	buf_add_char(buf, ' ');
	task_add_ids(buf, task);
}

void who_print_text(struct inquiry *job, const struct task *task, u64 time,
		    const struct ending *ending)
{
	struct ancestry walk = { .model = job->loaded.model, .task = task, .time = time };
	const struct task_state *program = task_state_at(task->leader, time);
	const struct task_state *state = task_state_at(task, time);
	struct buf *buf = &job->out.buf;

	buf_add_str(buf, job->shown++ ? "\n" : "");
	print_task(buf, task, time);
	if (task->type == NSD_TYPE_KERNEL)
		buf_add_str(buf, " (kernel thread)");
	if (task != task->leader)
		print_task(begin_line(job, "thread of"), task->leader, time);
	print_ids(job, task);
	print_container(job, model_container(job->loaded.model, state));
	if (program->cmdline)
		text_add_printable(begin_line(job, "command"), program->cmdline);
	if (program->filename)
		text_add_printable(begin_line(job, "program"), program->filename);
	if (task_state_renamed_from(state))
		task_add_former_names(begin_line(job, "was named"), state, NULL);
	print_user(job, state->uid);
	print_life(job, task, ending);
	while (ancestry_next(&walk))
		print_task(begin_line(job, walk.steps == 1 ? "ancestors" : ""), walk.task, time);
	buf_add_char(buf, '\n');
}
