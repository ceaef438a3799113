// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/push/place.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/json.h"

/* It is written in place, as one sector, which a disk writes whole or not at all. */
#define FILE_SIZE 512

struct place_contents {
	struct journal_place place;
	struct push_totals totals;
};

#define PLACE(name)                                                \
	{                                                          \
#name, offsetof(struct place_contents, place.name) \
	}
#define TOTAL(name)                                                 \
	{                                                           \
#name, offsetof(struct place_contents, totals.name) \
	}

/* Each is a u64. */
static const struct place_field {
	const char *name;
	size_t offset;
} fields[] = {
	PLACE(segment),
	PLACE(segment_wall),
	PLACE(previous_wall),
	PLACE(time),
	PLACE(wall_time),
	PLACE(requests_done),
	PLACE(requests_length),
	TOTAL(requests),
	TOTAL(bytes),
	TOTAL(profiles),
	TOTAL(samples),
	TOTAL(unnamed_samples),
	TOTAL(lost_samples),
	TOTAL(rejected_profiles),
	TOTAL(rejected_samples),
	TOTAL(aged_out_time),
};

static u64 *field_of(struct place_contents *contents, size_t index)
{
	return (void *)((char *)contents + fields[index].offset);
}

struct journal_place place_at(const struct catalog *catalog, u64 time)
{
	size_t index = catalog_find(catalog, time);
	const struct journal_segment *segment = &catalog->segments.at[index];
	u64 own = max(time - min(time, segment->boot_time), segment->start);

	return (struct journal_place){ .segment = segment->number,
				       .segment_wall = segment->wall,
				       .previous_wall = index ? segment[-1].wall : 0,
				       .time = own,
				       .wall_time = segment->wall + (own - segment->start) };
}

u64 place_find(const struct journal_place *place, const struct catalog *catalog, u64 *lost)
{
	const struct journal_segment *first = catalog->segments.at, *next;
	size_t count = catalog->segments.len;
	size_t index = partition_point(i, 0, count, first[i].number < place->segment);

	*lost = 0;
	next = &first[index];
	if (!place->segment_wall)
		return first->boot_time + first->start;
	/* Its segment was removed, and the number may be in use again; or all of the journal is new. */
	if (index == count || (next->number == place->segment && next->wall != place->segment_wall))
		return index && next[-1].wall == place->previous_wall ?
			       next[-1].boot_time + next[-1].end + 1 :
			       first->boot_time + first->start;
	/* After a power cut, it can be shorter than what was sent of it. */
	if (next->number == place->segment)
		return next->boot_time + min(place->time, next->end + 1);
	if (next->number == place->segment + 1)
		*lost = next->previous_end - min(next->previous_end, place->time);
	else
		*lost = next->wall - min(next->wall, place->wall_time);
	return next->boot_time + next->start;
}

static struct error *make_folders(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (access(path, F_OK) && mkdir(path, 0700) && errno != EEXIST)
			return error_errno("no place for the state, which --state can name: %s",
					   path);
	}
	return NULL;
}

/* NULL unless it is set to an absolute path. */
static const char *folder_variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value == '/' ? value : NULL;
}

struct error *place_default_path(const char *key, struct buf *path)
{
	const char *of_service = folder_variable("STATE_DIRECTORY");
	const char *state = folder_variable("XDG_STATE_HOME"), *home = folder_variable("HOME");

	if (of_service)
		buf_printf(path, "%.*s", (int)strcspn(of_service, ":"), of_service);
	else if (state || home)
		buf_printf(path, "%s%s/nsdump", state ?: home, state ? "" : "/.local/state");
	else
		return error_new(ENOENT, "HOME is not set; name a file for the state with --state");
	buf_printf(path, "/push-%016llx.json", hash_bytes(key, strlen(key), 0));
	return path->failed ? error_oom() : make_folders(path->data);
}

static bool parse(struct buf *text, struct place_contents *contents)
{
	json_t *object = json_loadb(text->data, text->len, 0, NULL);
	bool is_whole = true;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		const json_t *value = json_object_get(object, fields[i].name);

		is_whole &= json_is_integer(value) && json_integer_value(value) >= 0;
		*field_of(contents, i) = (u64)json_integer_value(value);
	}
	json_decref(object);
	return is_whole;
}

struct error *place_file_open(struct place_file *file, const char *path,
			      struct journal_place *place)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	struct place_contents contents = { 0 };
	struct error *err;

	file->path = strdup(path);
	if (!file->path)
		return error_oom();
	file->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
	if (file->fd < 0)
		return error_errno("cannot keep the state in %s", path);
	if (flock(file->fd, LOCK_EX | LOCK_NB))
		return errno == EWOULDBLOCK ?
			       error_new(EBUSY,
					 "another nsdump push is using %s; end that one first",
					 path) :
			       error_errno("cannot lock %s", path);
	err = file_read_fd(file->fd, path, FILE_SIZE, &text);
	if (err && err->code != EFBIG)
		return err;
	if (err || (text.len && !parse(&text, &contents)))
		return error_first(
			error_new(EINVAL,
				  "%s is not a state of nsdump push, or is damaged; without it, "
				  "the journal is sent from its start, or from --since",
				  path),
			err);
	*place = contents.place;
	file->earlier = contents.totals;
	return NULL;
}

struct error *place_file_write(const struct place_file *file, const struct journal_place *place,
			       const struct push_totals *totals)
{
	struct place_contents now = { .place = *place, .totals = *totals };
	struct place_contents earlier = { .totals = file->earlier };
	CLEANUP(buf_deinit) struct buf text = { 0 };
	struct json json = { .buf = &text, .compact = true };

	if (file->fd < 0)
		return NULL;
	json_open(&json, NULL, '{');
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		json_u64(&json, fields[i].name,
			 min(*field_of(&earlier, i) + *field_of(&now, i), (u64)INT64_MAX));
	json_close(&json, '}');
	buf_printf(&text, "%*s\n", (int)(FILE_SIZE - 1 - text.len), "");
	if (text.failed)
		return error_oom();
	errno = ENOSPC;
	return pwrite(file->fd, text.data, text.len, 0) == FILE_SIZE ?
		       NULL :
		       error_errno("cannot write %s", file->path);
}

struct error *place_file_sync(const struct place_file *file)
{
	return file->fd >= 0 && fdatasync(file->fd) ? error_errno("cannot write %s", file->path) :
						      NULL;
}

void place_file_close(struct place_file *file)
{
	close_fd(&file->fd);
	free(file->path);
	file->path = NULL;
}
