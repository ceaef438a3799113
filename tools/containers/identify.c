// SPDX-License-Identifier: LGPL-2.1-or-later
#include "containers/identify.h"

#include <string.h>

#include "base/hash.h"

#define ROOT_CGROUP_ID 1
#define REMEMBERED_MAX 32768
#define NAMELESS_BYTES_MAX (256U << 10)
/* A name that comes this soon precedes the container's next record. */
#define PROMPT_ANSWER_MS 10

enum knowledge {
	NEW,
	UNREAD, /* its path or its host name could not be had, so far */
	PLAIN, /* a cgroup that is no container's */
	NAMELESS, /* it may yet get a host name */
	NAMED,
};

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

void container_finder_init(struct container_finder *finder, namer_starter start)
{
	*finder = (struct container_finder){ 0 };
	namer_init(&finder->namer, start);
	place_reader_init(&finder->reader);
}

void container_finder_deinit(struct container_finder *finder)
{
	namer_deinit(&finder->namer);
	place_reader_deinit(&finder->reader);
	table_deinit(&finder->awaited);
	table_deinit(&finder->cgroups);
	table_deinit(&finder->namespaces);
	buf_deinit(&finder->found.buf);
	buf_deinit(&finder->nameless);
}

static u64 count_unread(const struct table *table)
{
	u64 count = 0;

	for (size_t i = 0; i < table->cap; i++)
		count += table->slots[i].value == UNREAD;
	return count;
}

u64 container_finder_unread(const struct container_finder *finder)
{
	return finder->unread + count_unread(&finder->cgroups) + count_unread(&finder->namespaces);
}

/* Forgetting, or failing to remember, costs only a repeated record. */
static void remember(struct container_finder *finder, struct table *table, u64 key, u64 value)
{
	if (table->len < REMEMBERED_MAX && table_put(table, key, value))
		return;
	finder->unread += count_unread(table);
	table_deinit(table);
}

static void add(struct container_finder *finder, const struct name_query *naming)
{
	const struct container_id *container = &naming->container;
	struct nsd_container rec = naming->place;
	struct buf *buf = &finder->found.buf;
	size_t at = record_begin(buf, NSD_CONTAINER);

	rec.runtime = record_add_text(buf, at, container->runtime);
	rec.id = record_add_text(buf, at, container->id);
	rec.name = record_add_text(buf, at, container->name);
	rec.image = record_add_text(buf, at, container->image);
	record_end(buf, at, &rec, finder->now);
	if (rec.cgroup_id && *container->name)
		remember(finder, &finder->cgroups, rec.cgroup_id, NAMED);
}

static u64 id_key(const struct name_query *naming)
{
	return hash_bytes(naming->container.id, strlen(naming->container.id), 0);
}

bool container_finder_collect(struct container_finder *finder, int timeout_ms)
{
	struct name_query answer;

	if (!namer_take(&finder->namer, timeout_ms, &answer))
		return false;
	table_remove(&finder->awaited, id_key(&answer));
	add(finder, &answer);
	return true;
}

/* Until the runtime's files have been read, the container has only its id. */
static void announce(struct container_finder *finder, struct name_query *naming)
{
	struct container_id *container = &naming->container;

	if (!*container->id)
		snprintf(container->name, sizeof(container->name), "%s", naming->hostname);
	if (!*container->name) {
		while (container_finder_collect(finder, 0))
			;
		namer_ask(&finder->namer, naming);
		if (finder->awaited.len < REMEMBERED_MAX)
			finder->found.buf.failed |= !table_put(&finder->awaited, id_key(naming), 1);
		if (finder->namer.unanswered == 1 &&
		    container_finder_collect(finder, PROMPT_ANSWER_MS))
			return;
	}
	add(finder, naming);
}

/* A host name that is ours, or merely a copy of it, names nothing. False if it cannot be had. */
static bool find_host_name(const struct container_finder *finder,
			   const struct container_sighting *seen, struct name_query *naming)
{
	const char *name = seen->hostname;
	struct utsname names;

	if (!seen->task->uts_ns || seen->task->uts_ns == finder->reader.own_uts_ns)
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

static enum knowledge examine_cgroup(struct container_finder *finder,
				     const struct container_sighting *seen, enum knowledge known)
{
	const struct nsd_task *task = seen->task;
	struct name_query naming = { .place.cgroup_id = task->cgroup_id, .uid = task->uid };
	char path[PATH_MAX];

	find_host_name(finder, seen, &naming);
	if (known == NAMELESS && !seen->first && !*naming.hostname)
		return known;
	/* A zombie's cgroup may have been removed long ago. */
	if (!*seen->cgroup && !place_cgroup_path(&finder->reader, task, path))
		return task->state == 'Z' ? NEW : UNREAD;
	if (!container_from_cgroup(*seen->cgroup ? seen->cgroup : path, &naming.container))
		return PLAIN;
	announce(finder, &naming);
	if (*naming.hostname || table_get(&finder->cgroups, task->cgroup_id) == NAMED)
		return NAMED;
	if (seen->first)
		revisit_later(finder, task);
	return NAMELESS;
}

/* Whether the task's cgroup is a container's. */
static bool note_cgroup(struct container_finder *finder, const struct container_sighting *seen)
{
	u64 id = seen->task->cgroup_id;
	enum knowledge known;

	if (id <= ROOT_CGROUP_ID)
		return false;
	known = table_get(&finder->cgroups, id);
	/* A task that is moved during its exec can have the new cgroup's id with the old path. */
	if (known == NEW || (known == PLAIN && seen->first && *seen->cgroup) ||
	    ((seen->first || *seen->hostname) && (known == UNREAD || known == NAMELESS))) {
		known = max(known, examine_cgroup(finder, seen, known));
		if (known != NEW)
			remember(finder, &finder->cgroups, id, known);
	}
	return known >= NAMELESS;
}

static u64 namespace_key(const struct nsd_task *task, unsigned int depth)
{
	const struct nsd_level *level = record_level(task, depth);
	u64 key[] = { level->ns_start_time, level->ns_inum, task->uts_ns };

	return hash_bytes(key, sizeof(key), 0);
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
	if (*id || *naming.hostname)
		label = hash_bytes(naming.hostname, strlen(naming.hostname), 0) >> 2 | LABEL |
			(*id ? LABEL_HAS_ID : 0);
	else
		label = max(known, (u64)(read ? NAMELESS : UNREAD));
	/* A task that is ending has left its cgroups of version 1. */
	if (label == known || (known & ~label & LABEL_HAS_ID))
		return;
	remember(finder, &finder->namespaces, key, label);
	if (label == NAMELESS)
		revisit_later(finder, task);
	else if (label != UNREAD)
		announce(finder, &naming);
}

static void note(struct container_finder *finder, const struct container_sighting *seen)
{
	if (!note_cgroup(finder, seen) && seen->task->nr_levels > 1 &&
	    (seen->first || *seen->hostname))
		note_namespace(finder, seen);
}

void container_finder_inspect(struct container_finder *finder, const struct nsd_header *rec)
{
	struct container_sighting seen = { .task = record_task(rec), .cgroup = "", .hostname = "" };

	if (!seen.task || seen.task->type == NSD_TYPE_KERNEL)
		return;
	if (rec->id == NSD_EXEC) {
		seen.cgroup = record_text(rec, record_as(rec, nsd_exec)->cgroup);
		seen.hostname = record_text(rec, record_as(rec, nsd_exec)->hostname);
	} else if (rec->id == NSD_EXIT) {
		seen.cgroup = record_text(rec, record_as(rec, nsd_exit)->cgroup);
		seen.hostname = record_text(rec, record_as(rec, nsd_exit)->hostname);
	}
	/* Under bubblewrap, pid 1 never calls exec and pid 2 does. */
	seen.first = (rec->id == NSD_TASK || rec->id == NSD_EXEC || *seen.hostname) &&
		     seen.task->nr_levels > 1 &&
		     record_level(seen.task, seen.task->nr_levels - 1)->vtid <= 2;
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
