// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/podman.h"

#include <pwd.h>
#include <string.h>

#include "base/text.h"
#include "containers/storage.h"

#define ID_LEN 64
#define MAX_JSON_SIZE (64 << 20)
#define MAX_DEPTH 500
#define HEX "0123456789abcdef"

/* Replaces @id with the one in @member of its entry. It becomes part of a path. */
static bool follow_link(struct storage_reader *reader, const char *store, const char *kind,
			const char *member, char *id)
{
	const char *text = storage_look_up(reader, store, "overlay", kind, id, member);

	if (!text || strspn(text, HEX) != ID_LEN || text[ID_LEN])
		return false;
	strcpy(id, text);
	return true;
}

static bool add_from_storage(struct layers *layers, struct storage_reader *reader,
			     const char *store, const char *container)
{
	char id[ID_LEN + 1];
	bool found;

	strcpy(id, container);
	found = follow_link(reader, store, "containers", "layer", id);
	for (int i = 0; found && i < MAX_DEPTH; i++) {
		if (!layers_add(layers, "%s/overlay/%s/diff", store, id))
			return false;
		found = follow_link(reader, store, "layers", "parent", id);
	}
	return true;
}

/* A rootless container's processes can have other ids than the user whose slice it is in. */
static const char *home_of_owner(const char *cgroup, u32 uid)
{
	const char *slice = strstr(cgroup, "/user-");
	const struct passwd *user =
		getpwuid(slice ? (uid_t)strtoul(slice + strlen("/user-"), NULL, 10) : uid);

	return user ? user->pw_dir : NULL;
}

static const char *innermost_id(const char *cgroup)
{
	const char *id = NULL;

	for (const char *at = cgroup; (at = strchr(at, '/')); at++) {
		const char *rest =
			text_skip_prefix(at, "/libpod-") ?: text_skip_prefix(at, "/crio-");

		if (rest && strspn(rest, HEX) == ID_LEN)
			id = rest;
	}
	return id;
}

bool podman_add_layers(struct layers *layers, const char *cgroup, const char *id, u32 uid,
		       const struct layers *hints)
{
	CLEANUP(storage_reader_deinit)
	struct storage_reader reader = { .root = "", .limit = MAX_JSON_SIZE };
	CLEANUP(buf_deinit) struct buf stores = { 0 };
	char full[ID_LEN + 1];

	snprintf(full, sizeof(full), "%.*s", ID_LEN, innermost_id(cgroup) ?: id);
	if (strspn(full, HEX) != ID_LEN)
		return true;
	storage_list(&reader, home_of_owner(cgroup, uid), &stores);
	vec_for_each(hint, &hints->paths)
		buf_add(&stores, *hint, strlen(*hint) + 1);
	storage_for_each(store, &stores)
		if (!layers->paths.len && !add_from_storage(layers, &reader, store, full))
			return false;
	return !stores.failed;
}
