// SPDX-License-Identifier: LGPL-2.1-or-later
#include "containers/identify.h"

#include <string.h>

#include "base/hash.h"
#include "containers/announce.h"

#define NSPAWN "systemd-nspawn"
#define NAMELESS_BYTES_MAX (256U << 10)

/* Bits above the hash of a namespace's host name. */
#define LABEL (1ULL << 63)
#define LABEL_HAS_ID (1ULL << 62)

/* A task, and what the module noted beside it. The texts are empty where it noted none. */
struct container_sighting {
	const struct nsd_task *task;
	const char *cgroup;
	const char *hostname;
	bool first; /* the first program of its PID namespace */
};

static bool has_own_host_name(const struct container_finder *finder, const struct nsd_task *task)
{
	return task->uts_ns && task->uts_ns != finder->reader.own_uts_ns;
}

/* A host name that is ours, or merely a copy of it, names nothing. False if it cannot be had. */
static bool find_host_name(const struct container_finder *finder,
			   const struct container_sighting *seen, struct name_query *naming)
{
	const char *name = seen->hostname;
	struct utsname names;

	if (!has_own_host_name(finder, seen->task))
		return true;
	if (!*name && !place_host_name(seen->task, &names))
		return false;
	name = *name ? name : names.nodename;
	if (strcmp(name, finder->reader.own.nodename))
		snprintf(naming->hostname, sizeof(naming->hostname), "%s", name);
	return true;
}

static void revisit_later(struct container_finder *finder, const struct nsd_task *task)
{
	if (task->uts_ns != finder->reader.own_uts_ns && finder->nameless.len < NAMELESS_BYTES_MAX)
		buf_add(&finder->nameless, task, task->header.size);
}

/* containerd calls a cgroup what its user calls the container, so a path can be any. */
static enum knowledge examine_plain(struct container_finder *finder, const struct nsd_task *task,
				    const char *path, struct name_query *naming)
{
	if (!has_own_host_name(finder, task))
		return PLAIN;
	if (cgroup_may_be_container(path) && strlen(path) < sizeof(naming->cgroup)) {
		naming->kind = QUERY_CGROUP;
		strcpy(naming->cgroup, path);
		container_finder_ask(finder, naming);
	}
	return table_get(&finder->cgroups, task->cgroup_id) == NAMED ? NAMED : ASKED;
}

static enum knowledge examine_cgroup(struct container_finder *finder,
				     const struct container_sighting *seen, enum knowledge known)
{
	const struct nsd_task *task = seen->task;
	struct name_query naming = { .place.cgroup_id = task->cgroup_id, .uid = task->uid };
	char found[PATH_MAX];
	const char *path = *seen->cgroup ? seen->cgroup : found;

	find_host_name(finder, seen, &naming);
	if (known == NAMELESS && !seen->first && !*naming.hostname)
		return known;
	/* A zombie's cgroup may have been removed long ago. */
	if (!*seen->cgroup && !place_cgroup_path(&finder->reader, task, found))
		return task->state == 'Z' ? NEW : UNREAD;
	if (!container_from_cgroup(path, &naming.container))
		return known == ASKED ? known : examine_plain(finder, task, path, &naming);
	container_finder_announce(finder, task, &naming);
	if (*naming.hostname || table_get(&finder->cgroups, task->cgroup_id) == NAMED)
		return NAMED;
	if (seen->first)
		revisit_later(finder, task);
	return NAMELESS;
}

static bool may_tell_more(const struct container_finder *finder,
			  const struct container_sighting *seen, enum knowledge known)
{
	/* An older module can pair a cgroup's id with the path of the one that a task has left. */
	bool has_sure_path = seen->first && *seen->cgroup;

	switch (known) {
	case NEW:
		return true;
	case UNREAD:
		return seen->first || *seen->hostname || *seen->cgroup;
	case PLAIN:
		return has_sure_path || has_own_host_name(finder, seen->task);
	case ASKED:
		return has_sure_path;
	case NAMELESS:
		return seen->first || *seen->hostname;
	default:
		return false;
	}
}

/* Whether the task's cgroup is a container's. */
static bool note_cgroup(struct container_finder *finder, const struct container_sighting *seen)
{
	u64 id = seen->task->cgroup_id;
	enum knowledge known;

	if (id <= ROOT_CGROUP_ID)
		return false;
	known = table_get(&finder->cgroups, id);
	if (may_tell_more(finder, seen, known)) {
		known = max(known, examine_cgroup(finder, seen, known));
		if (known != NEW)
			container_finder_remember(finder, &finder->cgroups, id, known);
	}
	return known >= NAMELESS;
}

static u64 namespace_key(const struct nsd_task *task, unsigned int depth)
{
	const struct nsd_level *level = record_level(task, depth);
	u64 key[] = { level->ns_start_time, level->ns_inum, task->uts_ns };

	return hash_bytes(key, sizeof(key), 0);
}

/* With --keep-unit, or on version 1, it has no cgroup of its name. It calls the host after it. */
static void name_machine(struct name_query *naming)
{
	naming->container.runtime = NSPAWN;
	strcpy(naming->container.id, naming->hostname);
	strcpy(naming->container.name, naming->hostname);
}

static void note_namespace(struct container_finder *finder, const struct container_sighting *seen)
{
	const struct nsd_task *task = seen->task;
	const struct nsd_level *own = record_level(task, task->nr_levels - 1);
	u64 key = namespace_key(task, own->level), known = table_get(&finder->namespaces, key);
	struct name_query naming = {
		.place = { .ns_start_time = own->ns_start_time, .ns_inum = own->ns_inum },
		.container.runtime = "",
		.uid = task->uid,
	};
	const char *id = naming.container.id;
	u64 label;
	bool read;

	/* A later program counts only if it has the same UTS namespace as the first. */
	if (!seen->first && (known == NEW || known > NAMELESS))
		return;
	/* A namespace that shares its host name with one around it is part of that container. */
	for (unsigned int depth = 1; depth < own->level; depth++)
		if (table_get(&finder->namespaces, namespace_key(task, depth)) > NAMELESS)
			return;
	read = find_host_name(finder, seen, &naming);
	if ((finder->reader.has_v1 || !task->cgroup_id) && (seen->first || *naming.hostname))
		read &= place_any_container(&finder->reader, task->tid, &naming.container);
	if (!*id && *naming.hostname && !(known & LABEL_HAS_ID) &&
	    table_get(&finder->nspawns, (u32)task->ppid))
		name_machine(&naming);
	if (*id || *naming.hostname)
		label = hash_bytes(naming.hostname, strlen(naming.hostname), 0) >> 2 | LABEL |
			(*id ? LABEL_HAS_ID : 0);
	else
		label = max(known, (u64)(read ? NAMELESS : UNREAD));
	/* A task that is ending has left its cgroups of version 1. */
	if (label == known || (known & ~label & LABEL_HAS_ID))
		return;
	container_finder_remember(finder, &finder->namespaces, key, label);
	if (label == NAMELESS)
		revisit_later(finder, task);
	else if (label != UNREAD)
		container_finder_announce(finder, task, &naming);
}

static void note(struct container_finder *finder, const struct container_sighting *seen)
{
	if (!note_cgroup(finder, seen) && seen->task->nr_levels > 1 &&
	    (seen->first || *seen->hostname))
		note_namespace(finder, seen);
}

static void note_nspawn(struct container_finder *finder, const struct nsd_header *rec,
			const struct nsd_task *task)
{
	if (task->tid != task->pid)
		return;
	if (rec->id != NSD_EXIT && task->nr_levels == 1 && !strcmp(task->name, NSPAWN))
		container_finder_remember(finder, &finder->nspawns, (u32)task->pid, NAMED);
	else if (finder->nspawns.len)
		table_remove(&finder->nspawns, (u32)task->pid);
}

void container_finder_inspect(struct container_finder *finder, const struct nsd_header *rec)
{
	struct container_sighting seen = { .task = record_task(rec), .cgroup = "", .hostname = "" };

	if (rec->id == NSD_PROGRAM)
		container_finder_note_program(finder, record_as(rec, nsd_program));
	if (!seen.task || seen.task->type == NSD_TYPE_KERNEL)
		return;
	if (rec->id == NSD_EXEC) {
		seen.cgroup = record_text(rec, record_as(rec, nsd_exec)->cgroup);
		seen.hostname = record_text(rec, record_as(rec, nsd_exec)->hostname);
	} else if (rec->id == NSD_EXIT) {
		seen.cgroup = record_text(rec, record_as(rec, nsd_exit)->cgroup);
		seen.hostname = record_text(rec, record_as(rec, nsd_exit)->hostname);
	} else if (rec->id == NSD_CGROUP_MOVE &&
		   record_as(rec, nsd_cgroup_move)->target_id == seen.task->cgroup_id) {
		seen.cgroup = record_text(rec, record_as(rec, nsd_cgroup_move)->cgroup);
	}
	note_nspawn(finder, rec, seen.task);
	/* Under bubblewrap, pid 1 never calls exec and pid 2 does. */
	seen.first = (rec->id == NSD_TASK || rec->id == NSD_EXEC || *seen.hostname) &&
		     seen.task->nr_levels > 1 && inner_id(seen.task) <= 2;
	note(finder, &seen);
}

void container_finder_revisit(struct container_finder *finder)
{
	CLEANUP(buf_deinit) struct buf tasks = finder->nameless;

	finder->nameless = (struct buf){ 0 };
	for (size_t at = 0; at < tasks.len;) {
		struct container_sighting seen = { .task = (const void *)(tasks.data + at),
						   .cgroup = "" };
		struct utsname names;

		at += seen.task->header.size;
		if (!place_host_name(seen.task, &names))
			continue;
		seen.hostname = names.nodename;
		if (strcmp(seen.hostname, finder->reader.own.nodename))
			note(finder, &seen);
		else
			revisit_later(finder, seen.task);
	}
}
