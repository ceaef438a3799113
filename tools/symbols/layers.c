// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/layers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/open.h"
#include "base/text.h"
#include "containers/storage.h"

#define MAX_LAYERS 1024
#define ID_LEN 64
#define MAX_JSON_SIZE (64 << 20)
#define MAX_DEPTH 500
#define HEX "0123456789abcdef"

bool layers_add(struct layers *layers, const char *fmt, ...)
{
	va_list args;
	char *path;
	int len;

	if (layers->paths.len == MAX_LAYERS)
		return true;
	va_start(args, fmt);
	len = vasprintf(&path, fmt, args);
	va_end(args);
	if (len < 0)
		return false;
	if (vec_push(&layers->paths, path))
		return true;
	free(path);
	return false;
}

/* Copies up to the next unescaped character of @ends, and returns where that is. */
static const char *take_path(const char *at, const char *ends, struct buf *path)
{
	for (path->len = 0; *at && !strchr(ends, *at); at++) {
		if (*at == '\\' && at[1])
			at++;
		buf_add_char(path, *at);
	}
	return at;
}

/* Engines shorten a long list by mounting from their own directory, two above the upper layer. */
static bool add_lower(struct layers *layers, const char *upper, const char *path)
{
	if (*path == '/')
		return layers_add(layers, "%s", path);
	return *upper != '/' || layers_add(layers, "%s/../../%s", upper, path);
}

bool layers_add_overlay(struct layers *layers, const char *options)
{
	CLEANUP(buf_deinit) struct buf upper = { 0 };
	CLEANUP(buf_deinit) struct buf path = { 0 };
	const char *at, *value;
	bool ok = true;

	for (at = options; *at; at += *at == ',') {
		value = text_skip_prefix(at, "upperdir=");
		at = take_path(value ?: at, ",", value ? &upper : &path);
	}
	if (upper.len && upper.data[0] == '/')
		ok = layers_add(layers, "%s", buf_str(&upper));
	for (at = options; ok && *at; at += *at == ',') {
		if ((value = text_skip_prefix(at, "lowerdir+="))) {
			at = take_path(value, ",", &path);
			ok = add_lower(layers, buf_str(&upper), buf_str(&path));
		} else if ((value = text_skip_prefix(at, "lowerdir="))) {
			/* Layers after "::" hold data only, and are not searched by name. */
			do {
				at = take_path(value, ",:", &path);
				ok = add_lower(layers, buf_str(&upper), buf_str(&path));
				value = at + 1;
			} while (ok && at[0] == ':' && at[1] != ':');
			at = take_path(at, ",", &path);
		} else {
			at = take_path(at, ",", &path);
		}
	}
	return ok && !upper.failed && !path.failed;
}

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

bool layers_add_podman(struct layers *layers, const char *cgroup, const char *id, u32 uid,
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

/* The first byte of an overlay's attribute, 1 if it is empty, or 0 if it is not set. */
static char attribute(int fd, const char *name)
{
	static const char *const prefixes[] = { "trusted.overlay", "user.overlay",
						"user.fuseoverlayfs" };
	char full[48], value[PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		snprintf(full, sizeof(full), "%s.%s", prefixes[i], name);
		value[0] = 1;
		if (getxattr(FD_LINK(fd), full, value, sizeof(value)) >= 0)
			return value[0];
	}
	return 0;
}

/* As image archives and fuse-overlayfs mark them, where devices and attributes are not to be had. */
static bool has_marker(int dir_fd, const char *name)
{
	char marker[NAME_MAX + 8];
	struct stat status;

	snprintf(marker, sizeof(marker), ".wh.%s", name);
	return !fstatat(dir_fd, marker, &status, AT_SYMLINK_NOFOLLOW);
}

static bool is_whiteout(int fd, const struct stat *status)
{
	return (S_ISCHR(status->st_mode) && !status->st_rdev) ||
	       (S_ISREG(status->st_mode) && !status->st_size && attribute(fd, "whiteout"));
}

/* Sets *@hides if the layers below are not to be searched. */
static int look_up_in(const char *layer, const char *path, bool stacked, bool *hides)
{
	int fd = open(layer, O_PATH | O_CLOEXEC);
	struct stat status;

	/* A layer that is gone may have held the file, so what lies below it proves nothing. */
	*hides = fd < 0;
	for (path += strspn(path, "/"); fd >= 0 && *path; path += strspn(path, "/")) {
		size_t len = strcspn(path, "/");
		AUTO_CLOSE int dir_fd = fd;
		char name[NAME_MAX + 1];

		snprintf(name, sizeof(name), "%.*s", (int)len, path);
		path += len;
		if (stacked &&
		    (attribute(dir_fd, "opaque") == 'y' || attribute(dir_fd, "redirect") ||
		     has_marker(dir_fd, ".wh..opq") || has_marker(dir_fd, name)))
			*hides = true;
		fd = openat(dir_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		if (fd < 0 && errno != ENOENT)
			*hides = true;
	}
	if (fd >= 0 && stacked && (fstat(fd, &status) || is_whiteout(fd, &status))) {
		*hides = true;
		close_fd(&fd);
	}
	/* Only its owner or mode was copied up. */
	if (fd >= 0 && stacked && S_ISREG(status.st_mode) && attribute(fd, "metacopy")) {
		*hides |= attribute(fd, "redirect") != 0;
		close_fd(&fd);
	}
	return fd;
}

int layers_look_up(const struct layers *layers, const char *path)
{
	bool hides = false;
	int fd = -1;

	for (size_t i = 0; i < layers->paths.len && fd < 0 && !hides; i++)
		fd = look_up_in(layers->paths.at[i], path, layers->paths.len > 1, &hides);
	return fd;
}

void layers_deinit(struct layers *layers)
{
	vec_for_each(path, &layers->paths)
		free(*path);
	vec_deinit(&layers->paths);
}
