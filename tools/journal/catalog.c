// SPDX-License-Identifier: LGPL-2.1-or-later
#include "journal/catalog.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/open.h"
#include "capture/reader.h"

#define NAME_FORMAT "%010llu_%llu_%s_%llu_%llu.segment"
#define MARK_LIMIT 4096
/* No machine has been up for so long, and the sums of such times cannot overflow. */
#define UPTIME_LIMIT (1ULL << 60)
/* Where the wall clock is not to be believed. */
#define LONGEST_DOWNTIME (NSEC_PER_SEC * 3600 * 24 * 3650)

void segment_name(const struct journal_segment *segment, char name[SEGMENT_NAME_MAX])
{
	snprintf(name, SEGMENT_NAME_MAX, NAME_FORMAT, segment->number, segment->wall,
		 segment->boot_id, segment->start, segment->previous_end);
}

bool segment_parse_name(const char *name, struct journal_segment *segment)
{
	u64 *const fields[] = { &segment->number, &segment->wall, NULL, &segment->start,
				&segment->previous_end };
	char again[SEGMENT_NAME_MAX];
	const char *at = name;

	*segment = (struct journal_segment){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		size_t len = strspn(at, BOOT_ID_LETTERS);

		if (fields[i])
			*fields[i] = strtoull(at, NULL, 10);
		else
			snprintf(segment->boot_id, BOOT_ID_SIZE, "%.*s", (int)len, at);
		at += len + !!at[len];
	}
	segment_name(segment, again);
	return !strcmp(name, again) && segment->number <= UINT32_MAX &&
	       max(segment->start, segment->previous_end) < UPTIME_LIMIT;
}

static struct error *open_input(const struct catalog *catalog,
				const struct journal_segment *segment, struct input **ret)
{
	CLEANUP(buf_deinit) struct buf path = { 0 };
	char name[SEGMENT_NAME_MAX];
	int fd;

	segment_name(segment, name);
	buf_printf(&path, "%s/%s", catalog->path, name);
	fd = openat(catalog->dir, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	return fd < 0 ? error_errno("cannot read %s", buf_str(&path)) :
			input_from_fd(fd, buf_str(&path), ret);
}

struct error *segment_open(const struct catalog *catalog, const struct journal_segment *segment,
			   struct source **ret)
{
	struct input *in = NULL;
	struct error *err = open_input(catalog, segment, &in) ?: capture_reader_create(in, ret);

	if (!err)
		capture_reader_allow_cut(*ret);
	return err;
}

/* One that cannot be read covers no time. */
static u64 read_end(const struct catalog *catalog, const struct journal_segment *segment)
{
	struct input *in = NULL;
	u64 end = 0;

	error_free(open_input(catalog, segment, &in) ?: capture_last_time(in, &end));
	return end < UPTIME_LIMIT ? end : 0;
}

bool is_journal(const char *path)
{
	AUTO_CLOSE int dir = is_dash(path) ? -1 : open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return dir >= 0 && (!faccessat(dir, JOURNAL_MARK, F_OK, 0) || errno == EACCES ||
			    !faccessat(dir, JOURNAL_SYMBOLS, F_OK, 0));
}

struct error *folder_for_each(int dir, const char *path,
			      struct error *(*visit)(void *context, const char *name),
			      void *context)
{
	int fd = openat(dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	struct error *err = NULL;

	if (!folder) {
		err = error_errno("cannot read %s", path);
		close_fd(&fd);
		return err;
	}
	for (const struct dirent *entry; !err && (entry = readdir(folder));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			err = visit(context, entry->d_name);
	closedir(folder);
	return err;
}

u64 folder_file_bytes(int dir, const char *name)
{
	struct stat st;

	/* Some file systems count blocks only once they are written. */
	return fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) ?
		       0 :
		       max((u64)st.st_blocks * 512, (u64)ALIGN_UP(st.st_size, 4096));
}

static struct error *add_segment(void *context, const char *name)
{
	struct catalog *catalog = context;
	struct journal_segment segment;

	return !segment_parse_name(name, &segment) || vec_push(&catalog->segments, segment) ?
		       NULL :
		       error_oom();
}

static int compare_segments(const void *left, const void *right)
{
	const struct journal_segment *a = left, *b = right;

	return compare(a->number, b->number) ?: compare(a->wall, b->wall);
}

static struct error *refusal(const char *path)
{
	if (errno != EACCES)
		return error_errno("cannot read %s", path);
	return error_new(
		EACCES,
		"%s: you may not read this folder; a journal is for root, and for the group "
		"of 'nsdump record --group'",
		path);
}

/* A mark that is damaged or gone costs no data: only a version that can be read counts. */
static struct error *read_mark(struct catalog *catalog)
{
	AUTO_CLOSE int fd = open_regular(catalog->dir, JOURNAL_MARK);
	CLEANUP(buf_deinit) struct buf text = { 0 };
	size_t prefix = strcspn(JOURNAL_MARK_TEXT, "%");
	unsigned long version = 0;

	if (fd < 0)
		return errno == EACCES ? refusal(catalog->path) : NULL;
	catalog->is_recording = file_is_being_written(fd);
	error_free(file_read_fd(fd, "", MARK_LIMIT, &text));
	if (!strncmp(buf_str(&text), JOURNAL_MARK_TEXT, prefix))
		version = strtoul(text.data + prefix, NULL, 10);
	if (version <= JOURNAL_VERSION)
		return NULL;
	return error_new(
		ENOTSUP,
		"%s: journal format %lu is newer than this release's %u; upgrade nsstatedump",
		catalog->path, version, JOURNAL_VERSION);
}

/* A file that is replaced while its folder is read may be listed twice. */
static void drop_repeats(struct catalog *catalog)
{
	size_t kept = 0;

	vec_for_each(it, &catalog->segments)
		if (!kept || compare_segments(it, &catalog->segments.at[kept - 1]))
			catalog->segments.at[kept++] = *it;
	catalog->segments.len = kept;
}

struct error *catalog_open_at(struct catalog *catalog, int dir, const char *path)
{
	struct error *err;

	*catalog = (struct catalog){ .path = strdup(path) };
	if (!catalog->path)
		return error_oom();
	catalog->dir = fcntl(dir, F_DUPFD_CLOEXEC, 0);
	err = read_mark(catalog) ?: folder_for_each(dir, path, add_segment, catalog);
	if (err)
		return err;
	vec_sort(&catalog->segments, compare_segments);
	drop_repeats(catalog);
	vec_for_each(it, &catalog->segments) {
		bool has_next = it + 1 < catalog->segments.at + catalog->segments.len &&
				it[1].number == it->number + 1;

		it->end = max(it->start, has_next ? it[1].previous_end : read_end(catalog, it));
	}
	catalog_place(catalog);
	return NULL;
}

struct error *catalog_open(struct catalog *catalog, const char *path)
{
	AUTO_CLOSE int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	*catalog = (struct catalog){ 0 };
	return dir < 0 ? refusal(path) : catalog_open_at(catalog, dir, path);
}

bool catalog_copy(struct catalog *to, const struct catalog *from)
{
	*to = (struct catalog){ .path = strdup(from->path), .is_recording = from->is_recording };
	if (!to->path)
		return false;
	to->dir = fcntl(from->dir, F_DUPFD_CLOEXEC, 0);
	vec_for_each(segment, &from->segments)
		if (!vec_push(&to->segments, *segment))
			return false;
	return true;
}

void catalog_deinit(struct catalog *catalog)
{
	if (catalog->path)
		close_fd(&catalog->dir);
	free(catalog->path);
	vec_deinit(&catalog->segments);
	catalog->path = NULL;
}

/* A virtual machine that goes back to a snapshot keeps its boot id. */
static bool is_same_boot(const struct journal_segment *before, const struct journal_segment *after)
{
	return !strcmp(before->boot_id, after->boot_id) && before->end <= after->start;
}

/* By each boot's last reading of the wall clock, which is the likeliest to be right. */
static u64 time_between_boots(const struct journal_segment *before,
			      const struct journal_segment *after)
{
	u64 apart = (after->wall - after->start) - (before->wall - before->start);

	return apart > before->end + 1 && apart - before->end < LONGEST_DOWNTIME ?
		       apart :
		       before->end + NSEC_PER_SEC;
}

void catalog_place(struct catalog *catalog)
{
	struct journal_segment *at = catalog->segments.at;
	u64 boot_time = 0;

	for (size_t first = 0, last = 0; first < catalog->segments.len; first = ++last) {
		while (last + 1 < catalog->segments.len && is_same_boot(&at[last], &at[last + 1]))
			last++;
		if (first)
			boot_time += time_between_boots(&at[first - 1], &at[last]);
		for (size_t i = first; i <= last; i++) {
			at[i].boot_time = boot_time;
			at[i].continues = i > first && at[i].number == at[i - 1].number + 1 &&
					  at[i].previous_end == at[i].start;
		}
	}
}

u64 catalog_measure(struct catalog *catalog)
{
	char name[SEGMENT_NAME_MAX];
	u64 sum = 0;

	vec_for_each(segment, &catalog->segments) {
		segment_name(segment, name);
		segment->bytes = folder_file_bytes(catalog->dir, name);
		sum += segment->bytes;
	}
	return sum;
}

size_t catalog_find(const struct catalog *catalog, u64 time)
{
	const struct journal_segment *at = catalog->segments.at;

	return partition_point(i, 1, catalog->segments.len, at[i].boot_time + at[i].start <= time) -
	       1;
}
