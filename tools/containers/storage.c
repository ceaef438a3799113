// SPDX-License-Identifier: LGPL-2.1-or-later
#include "containers/storage.h"

#include <jansson.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/open.h"

/* The limits of a process go up to 2^64 - 1, which jansson refuses as an integer. */
#define PARSE_FLAGS (JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL)

void storage_reader_deinit(struct storage_reader *reader)
{
	buf_deinit(&reader->text);
	json_decref(reader->lists);
	reader->lists = NULL;
	daemon_list_deinit(&reader->daemons);
}

int storage_open(const struct storage_reader *reader, const char *path)
{
	char whole[2 * PATH_MAX];

	snprintf(whole, sizeof(whole), "%s%s", reader->root, path);
	return open_regular(-1, whole);
}

/* Files of /proc have no size, and reading some of them never ends. */
static int open_file(const struct storage_reader *reader, const char *path, struct stat *st)
{
	int fd = storage_open(reader, path);

	if (fd >= 0 && (fstat(fd, st) || !st->st_size || (u64)st->st_size > reader->limit))
		close_fd(&fd);
	return fd;
}

bool storage_read_text(struct storage_reader *reader, const char *path)
{
	struct stat st;
	AUTO_CLOSE int fd = open_file(reader, path, &st);
	struct error *err = fd < 0 ? NULL : file_read_fd(fd, path, reader->limit, &reader->text);
	bool ok = fd >= 0 && !err;

	error_free(err);
	return ok;
}

json_t *storage_parse_json(const struct buf *text)
{
	return text->len ? json_loadb(text->data, text->len, PARSE_FLAGS, NULL) : NULL;
}

json_t *storage_read_json(struct storage_reader *reader, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, fmt);
	vsnprintf(path, sizeof(path), fmt, args);
	va_end(args);
	return storage_read_text(reader, path) ? storage_parse_json(&reader->text) : NULL;
}

static void add_store(struct buf *stores, const char *folder, const char *below)
{
	if (folder)
		buf_printf(stores, "%s%s%c", folder, below, '\0');
}

static void add_configured_store(struct storage_reader *reader, const char *path,
				 struct buf *stores)
{
	char value[4096];

	if (!path || !storage_read_text(reader, path))
		return;
	for (char *rest = reader->text.data, *line; (line = strsep(&rest, "\n"));)
		if (sscanf(line, " graphroot = %*[\"']%4095[^\"']", value) == 1)
			return add_store(stores, value, "");
}

static void add_home_stores(struct storage_reader *reader, const char *home, struct buf *stores)
{
	char path[PATH_MAX];

	if (!home)
		return;
	snprintf(path, sizeof(path), "%s/.config/containers/storage.conf", home);
	add_configured_store(reader, path, stores);
	add_store(stores, home, "/.local/share/containers/storage");
}

void storage_list(struct storage_reader *reader, const char *home, struct buf *stores)
{
	add_configured_store(reader, secure_getenv("CONTAINERS_STORAGE_CONF"), stores);
	add_configured_store(reader, "/etc/containers/storage.conf", stores);
	add_store(stores, "/var/lib/containers/storage", "");
	add_store(stores, secure_getenv("XDG_DATA_HOME"), "/containers/storage");
	add_home_stores(reader, secure_getenv("HOME"), stores);
	add_home_stores(reader, home, stores);
}

/* An object that maps the id of each entry to its @member. */
static json_t *index_list(struct storage_reader *reader, const char *path, const char *member)
{
	json_t *list = storage_read_json(reader, "%s", path), *index = json_object();

	for (size_t i = 0; i < json_array_size(list); i++) {
		json_t *entry = json_array_get(list, i), *value = json_object_get(entry, member);

		value = json_array_get(value, 0) ?: value;
		if (json_is_string(value))
			json_object_set(index, json_string_value(json_object_get(entry, "id")),
					value);
	}
	json_decref(list);
	return index;
}

/* A list can have thousands of entries, and is asked about each. `lists` has [version, index]. */
static const json_t *index_of(struct storage_reader *reader, const char *path, const char *member)
{
	char key[PATH_MAX + 32], version[96];
	struct stat st;
	AUTO_CLOSE int fd = open_file(reader, path, &st);
	const json_t *known;

	if (fd < 0)
		return NULL;
	snprintf(key, sizeof(key), "%s %s", member, path);
	snprintf(version, sizeof(version), "%llu %llu %llu.%ld", (u64)st.st_ino, (u64)st.st_size,
		 (u64)st.st_ctim.tv_sec, st.st_ctim.tv_nsec);
	reader->lists = reader->lists ?: json_object();
	known = json_object_get(reader->lists, key);
	if (!known || strcmp(json_string_value(json_array_get(known, 0)), version))
		json_object_set_new_nocheck(
			reader->lists, key,
			json_pack("[so]", version, index_list(reader, path, member)));
	return json_array_get(json_object_get(reader->lists, key), 1);
}

const char *storage_look_up(struct storage_reader *reader, const char *store, const char *driver,
			    const char *kind, const char *id, const char *member)
{
	static const char *const prefixes[] = { "", "volatile-" };
	const json_t *value = NULL;
	char path[PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(prefixes) && !value; i++) {
		snprintf(path, sizeof(path), "%s/%s-%s/%s%s.json", store, driver, kind, prefixes[i],
			 kind);
		value = json_object_get(index_of(reader, path, member), id);
	}
	return json_string_value(value);
}
