/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The finder's memory, its questions to the namer, and the records that it makes of the answers. */
#ifndef NSDUMP_CONTAINERS_ANNOUNCE_H
#define NSDUMP_CONTAINERS_ANNOUNCE_H

#include "containers/identify.h"

enum knowledge {
	NEW,
	UNREAD, /* its path or its host name could not be had, so far */
	PLAIN, /* a cgroup whose path names no container */
	ASKED, /* the same, and if it could be one all the same, the runtimes' files were asked */
	NAMELESS, /* it may yet get a host name */
	NAMED,
};

/* Forgetting, or failing to remember, costs only a repeated record. */
void container_finder_remember(struct container_finder *finder, struct table *table, u64 key,
			       u64 value);
/* Whether the answer has come already. */
bool container_finder_ask(struct container_finder *finder, const struct name_query *question);
/* Until the runtime's files have been read, the container of @task has only its id. */
void container_finder_announce(struct container_finder *finder, const struct nsd_task *task,
			       struct name_query *naming);

/* Looks for a machine's image by the root that @program has, if it is the machine's first. */
void container_finder_note_program(struct container_finder *finder,
				   const struct nsd_program *program);

/* Its id in its own PID namespace; 0 in ours. */
static inline s32 inner_id(const struct nsd_task *task)
{
	return task->nr_levels > 1 ? record_level(task, task->nr_levels - 1)->vtid : 0;
}

#endif
