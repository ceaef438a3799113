// SPDX-License-Identifier: LGPL-2.1-or-later
#include "containers/announce.h"

#include <string.h>

#include "base/hash.h"

#define REMEMBERED_MAX 32768
#define RENAMABLE_MAX 1024
#define MACHINES_MAX 128
/* A name that comes this soon precedes the container's next record. */
#define PROMPT_ANSWER_MS 10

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
	table_deinit(&finder->nspawns);
	vec_deinit(&finder->renamable);
	vec_deinit(&finder->machines);
	buf_deinit(&finder->found.buf);
	buf_deinit(&finder->nameless);
}

static u64 count_unread(const struct table *table)
{
	u64 count = 0;

	table_for_each(slot, table)
		count += slot->value == UNREAD;
	return count;
}

u64 container_finder_unread(const struct container_finder *finder)
{
	return finder->unread + finder->undecided + count_unread(&finder->cgroups) +
	       count_unread(&finder->namespaces);
}

void container_finder_remember(struct container_finder *finder, struct table *table, u64 key,
			       u64 value)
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
		container_finder_remember(finder, &finder->cgroups, rec.cgroup_id, NAMED);
}

static u64 id_key(const struct name_query *naming)
{
	return hash_bytes(naming->container.id, strlen(naming->container.id), 0);
}

/* The names of Kubernetes have a slash, and never change. */
static void watch_name(struct container_finder *finder, struct name_query *answer)
{
	answer->kind = QUERY_RENAME;
	if (answer->is_listed && answer->place.cgroup_id && is_hex_id(answer->container.id) &&
	    !strchr(answer->container.name, '/') && finder->renamable.len < RENAMABLE_MAX)
		(void)vec_push(&finder->renamable, *answer);
}

/* Each answer puts its container back at the end of the list. */
void container_finder_check_names(struct container_finder *finder, size_t count)
{
	struct name_query *list = finder->renamable.at;

	count = min(count, finder->renamable.len);
	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		if (place_cgroup_exists(&finder->reader, list[i].place.cgroup_id))
			namer_ask(&finder->namer, &list[i]);
	finder->renamable.len -= count;
	memmove(list, list + count, finder->renamable.len * sizeof(*list));
}

bool container_finder_collect(struct container_finder *finder, int timeout_ms)
{
	struct name_query answer;

	if (!namer_take(&finder->namer, timeout_ms, &answer))
		return false;
	if (answer.kind == QUERY_NAME)
		table_remove(&finder->awaited, id_key(&answer));
	finder->undecided -= answer.kind == QUERY_CGROUP;
	if (answer.is_news)
		add(finder, &answer);
	watch_name(finder, &answer);
	return true;
}

bool container_finder_ask(struct container_finder *finder, const struct name_query *question)
{
	while (container_finder_collect(finder, 0))
		;
	namer_ask(&finder->namer, question);
	finder->undecided += question->kind == QUERY_CGROUP;
	if (question->kind == QUERY_NAME && finder->awaited.len < REMEMBERED_MAX)
		finder->found.buf.failed |= !table_put(&finder->awaited, id_key(question), 1);
	return finder->namer.unanswered == 1 && container_finder_collect(finder, PROMPT_ANSWER_MS);
}

static struct new_machine *machine_of(struct container_finder *finder, const struct nsd_task *task)
{
	const struct nsd_level *own = record_level(task, task->nr_levels - 1);

	vec_for_each(machine, &finder->machines)
		if (machine->ns_start_time == own->ns_start_time &&
		    machine->ns_inum == own->ns_inum)
			return machine;
	return NULL;
}

/* A deeper namespace may be a sandbox in the machine, with a root of its own. */
static void await_program(struct container_finder *finder, const struct nsd_task *init,
			  const struct name_query *naming)
{
	const struct nsd_level *own = record_level(init, 1);
	struct new_machine machine = { .ns_start_time = own->ns_start_time,
				       .ns_inum = own->ns_inum,
				       .naming = *naming };

	if (init->nr_levels > 2 || machine_of(finder, init))
		return;
	if (finder->machines.len == MACHINES_MAX)
		memmove(finder->machines.at, finder->machines.at + 1,
			--finder->machines.len * sizeof(machine));
	(void)vec_push(&finder->machines, machine);
}

void container_finder_note_program(struct container_finder *finder,
				   const struct nsd_program *program)
{
	const struct nsd_task *task = record_bytes(program, program->task);
	struct new_machine *machine = program->root_path.size ? machine_of(finder, task) : NULL;
	struct name_query *naming;

	if (!machine || machine->has_run)
		return;
	naming = &machine->naming;
	/* LXC runs its hooks as process 2, before it changes the root. */
	if (inner_id(task) != 1 && !strcmp(naming->container.runtime, "lxc"))
		return;
	machine->has_run = true;
	naming->kind = QUERY_ROOT;
	naming->root.device = program->root_device;
	naming->root.inode = program->root_inode;
	snprintf(naming->root.path, sizeof(naming->root.path), "%s",
		 record_text(program, program->root_path));
	container_finder_ask(finder, naming);
}

void container_finder_announce(struct container_finder *finder, const struct nsd_task *task,
			       struct name_query *naming)
{
	struct container_id *container = &naming->container;

	if (!*container->id)
		snprintf(container->name, sizeof(container->name), "%s", naming->hostname);
	if (*container->name || !container_finder_ask(finder, naming))
		add(finder, naming);
	if (container_is_machine(container) && inner_id(task) == 1) {
		await_program(finder, task, naming);
		naming->kind = QUERY_MONITOR;
		naming->monitor = task->ppid;
		container_finder_ask(finder, naming);
	}
}
