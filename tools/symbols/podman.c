// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/podman.h"

#include <jansson.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/open.h"

#define ID_LEN 64
#define MAX_JSON_SIZE (64 << 20)
#define MAX_DEPTH 500
#define HEX "0123456789abcdef"

static bool read_regular(const char *path, struct buf *text)
{
	AUTO_CLOSE int fd = open_regular(-1, path);
	struct error *err = fd < 0 ? NULL : file_read_fd(fd, path, MAX_JSON_SIZE, text);
	bool ok = fd >= 0 && !err;

	error_free(err);
	return ok;
}

/* The entries of ROOT/overlay-KIND/KIND.json and of its volatile twin, in one array. */
static json_t *load_index(const char *root, const char *kind)
{
	static const char *const prefixes[] = { "", "volatile-" };
	CLEANUP(buf_deinit) struct buf text = { 0 };
	json_t *all = json_array();
	char path[PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		json_t *list;

		snprintf(path, sizeof(path), "%s/overlay-%s/%s%s.json", root, kind, prefixes[i],
			 kind);
		list = read_regular(path, &text) ? json_loadb(text.data, text.len, 0, NULL) : NULL;
		json_array_extend(all, list);
		json_decref(list);
	}
	return all;
}

/* The id in field @name of the entry with @id, or NULL. */
static const char *linked_id(const json_t *index, const char *id, const char *name)
{
	for (size_t i = 0; i < json_array_size(index); i++) {
		const json_t *entry = json_array_get(index, i);
		const char *text = json_string_value(json_object_get(entry, "id"));

		if (!text || strcmp(text, id) != 0)
			continue;
		text = json_string_value(json_object_get(entry, name));
		return text && strspn(text, HEX) == ID_LEN && !text[ID_LEN] ? text : NULL;
	}
	return NULL;
}

static bool add_from_storage(struct layers *layers, const char *root, const char *id)
{
	json_t *containers = load_index(root, "containers");
	const char *layer = linked_id(containers, id, "layer");
	json_t *parents = layer ? load_index(root, "layers") : NULL;
	bool ok = true;

	for (int i = 0; ok && layer && i < MAX_DEPTH; i++) {
		ok = layers_add(layers, "%s/overlay/%s/diff", root, layer);
		layer = linked_id(parents, layer, "parent");
	}
	json_decref(containers);
	json_decref(parents);
	return ok;
}

static bool add_configured_root(struct layers *roots, const char *path)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	char value[PATH_MAX];

	if (!path || !read_regular(path, &text))
		return true;
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
		if (sscanf(line, " graphroot = %*[\"']%4095[^\"']", value) == 1)
			return layers_add(roots, "%s", value);
	return true;
}

static bool add_home_roots(struct layers *roots, const char *home)
{
	char path[PATH_MAX];

	if (!home)
		return true;
	snprintf(path, sizeof(path), "%s/.config/containers/storage.conf", home);
	return add_configured_root(roots, path) &&
	       layers_add(roots, "%s/.local/share/containers/storage", home);
}

static bool list_roots(struct layers *roots, const char *cgroup, u32 uid)
{
	/* A rootless container's processes can have other ids than the user whose slice it is in. */
	const char *slice = strstr(cgroup, "/user-"), *data = getenv("XDG_DATA_HOME");
	const struct passwd *user =
		getpwuid(slice ? (uid_t)strtoul(slice + strlen("/user-"), NULL, 10) : uid);

	return add_configured_root(roots, getenv("CONTAINERS_STORAGE_CONF")) &&
	       add_configured_root(roots, "/etc/containers/storage.conf") &&
	       layers_add(roots, "/var/lib/containers/storage") &&
	       (!data || layers_add(roots, "%s/containers/storage", data)) &&
	       add_home_roots(roots, getenv("HOME")) &&
	       add_home_roots(roots, user ? user->pw_dir : NULL);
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
	CLEANUP(layers_deinit) struct layers roots = { 0 };
	char full[ID_LEN + 1];
	bool ok;

	snprintf(full, sizeof(full), "%.*s", ID_LEN, innermost_id(cgroup) ?: id);
	if (strspn(full, HEX) != ID_LEN)
		return true;
	ok = list_roots(&roots, cgroup, uid);
	vec_for_each(hint, &hints->paths)
		ok = ok && layers_add(&roots, "%s", *hint);
	for (size_t i = 0; ok && i < roots.paths.len && !layers->paths.len; i++)
		ok = add_from_storage(layers, roots.paths.at[i], full);
	return ok;
}
