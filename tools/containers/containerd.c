// SPDX-License-Identifier: LGPL-2.1-or-later
#include "containers/containerd.h"

#include "base/open.h"
#include "base/slice.h"
#include "containers/bolt.h"
#include "containers/storage.h"

#define TRIES 8

/* It is laid out as v1/NAMESPACE/containers/ID. One of `id` and `cgroup` says what is sought. */
struct entry_search {
	struct bolt bolt;
	const char *id;
	const char *cgroup;
	struct containerd_entry *entry;
	unsigned int matches;
};

void containerd_entry_deinit(struct containerd_entry *entry)
{
	buf_deinit(&entry->space);
	buf_deinit(&entry->id);
	buf_deinit(&entry->image);
	buf_deinit(&entry->name);
	buf_deinit(&entry->spec);
}

/* The JSON is the last member of a protobuf message. */
static struct slice json_of(const struct buf *spec)
{
	const char *start = slice_find((struct slice){ spec->data, spec->len }, "{\"");

	return start ? slice_between(start, spec->data + spec->len) : (struct slice){ 0 };
}

/* @wanted is a path, or with the systemd driver SLICE:PREFIX:NAME for PREFIX-NAME.scope. */
static bool is_within(const char *cgroup, const char *wanted)
{
	char prefix[256], name[256], unit[sizeof(prefix) + sizeof(name) + 8];
	const char *found;

	if (*wanted == '/')
		return wanted[1] && path_below(cgroup, wanted);
	if (sscanf(strchrnul(wanted, ':'), ":%255[^:]:%255s", prefix, name) != 2)
		return false;
	snprintf(unit, sizeof(unit), "/%s-%s.scope", prefix, name);
	found = strstr(cgroup, unit);
	return found && path_below(found, unit);
}

/* Each container is looked at, so its JSON is not parsed. Inside a string, a quote is escaped. */
static bool has_cgroup(struct slice json, const char *cgroup)
{
	static const char key[] = "\"cgroupsPath\":\"";
	const char *start = slice_find(json, key), *end;
	char wanted[PATH_MAX];

	if (!start)
		return false;
	start += strlen(key);
	end = slice_find(slice_between(start, slice_end(json)), "\"");
	return end &&
	       snprintf(wanted, sizeof(wanted), "%.*s", (int)(end - start), start) < PATH_MAX &&
	       is_within(cgroup, wanted);
}

static void take_entry(struct entry_search *search, const char *space, const char *id)
{
	containerd_entry_deinit(search->entry);
	buf_add_str(&search->entry->space, space);
	buf_add_str(&search->entry->id, id);
	search->matches++;
}

static void consider(struct entry_search *search, const char *space, const struct buf *containers,
		     const char *id)
{
	CLEANUP(buf_deinit) struct buf container = { 0 };
	CLEANUP(buf_deinit) struct buf labels = { 0 };
	CLEANUP(buf_deinit) struct buf spec = { 0 };
	struct containerd_entry *entry = search->entry;
	struct bolt *bolt = &search->bolt;
	struct slice json;

	if (!bolt_bucket(bolt, containers, id, &container))
		return;
	bolt_value(bolt, &container, "spec", &spec);
	json = json_of(&spec);
	if (search->cgroup && !has_cgroup(json, search->cgroup))
		return;
	take_entry(search, space, id);
	if (json.len)
		buf_add(&entry->spec, json.at, json.len);
	bolt_value(bolt, &container, "image", &entry->image);
	if (bolt_bucket(bolt, &container, "labels", &labels))
		bolt_value(bolt, &labels, "nerdctl/name", &entry->name);
}

static void search_space(struct entry_search *search, const struct buf *spaces, const char *space)
{
	CLEANUP(buf_deinit) struct buf containers = { 0 };
	CLEANUP(buf_deinit) struct buf ids = { 0 };
	struct bolt *bolt = &search->bolt;

	if (!bolt_bucket(bolt, spaces, space, &containers) ||
	    !bolt_bucket(bolt, &containers, "containers", &containers))
		return;
	if (search->id)
		consider(search, space, &containers, search->id);
	else if (bolt_list(bolt, &containers, &ids))
		storage_for_each(id, &ids)
			consider(search, space, &containers, id);
}

/* Unless it is told otherwise, containerd makes the cgroup /NAMESPACE/ID. */
static void search_deleted(struct entry_search *search, const char *space)
{
	const char *rest = path_below(search->cgroup + 1, space);

	if (rest && *rest && rest[1] && !strchr(rest + 1, '/'))
		take_entry(search, space, rest + 1);
}

static void search_spaces(struct entry_search *search)
{
	CLEANUP(buf_deinit) struct buf spaces = { 0 };
	CLEANUP(buf_deinit) struct buf names = { 0 };

	if (!bolt_bucket(&search->bolt, NULL, "v1", &spaces) ||
	    !bolt_list(&search->bolt, &spaces, &names))
		return;
	/* Docker's are known by Docker's files. */
	storage_for_each(space, &names)
		if (strcmp(space, "moby"))
			search_space(search, &spaces, space);
	storage_for_each(space, &names)
		if (!search->matches && search->cgroup && *search->cgroup == '/')
			search_deleted(search, space);
}

static bool find(int fd, struct entry_search search)
{
	for (int i = 0; i < TRIES && bolt_begin(&search.bolt, fd); i++) {
		search.matches = 0;
		search_spaces(&search);
		if (bolt_is_current(&search.bolt))
			return search.matches == 1;
	}
	return false;
}

bool containerd_find_id(int fd, const char *id, struct containerd_entry *entry)
{
	return find(fd, (struct entry_search){ .id = id, .entry = entry });
}

bool containerd_find_cgroup(int fd, const char *path, struct containerd_entry *entry)
{
	return find(fd, (struct entry_search){ .cgroup = path, .entry = entry });
}
