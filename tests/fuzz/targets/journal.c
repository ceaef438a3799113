// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A journal. The first byte picks a window, and each later part is a file's name, a newline and its
 * contents. A segment is itself, or "P" and columns, or another letter and bare records. An object is
 * its frames, or bare data. What is bare gets valid checksums.
 */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/output.h"
#include "capture/format.h"
#include "capture/packing.h"
#include "fuzz/fuzz.h"
#include "journal/object.h"
#include "journal/reader.h"
#include "record/excerpt.h"
#include "stacks/maps.h"

#define MOST_FILES 16
#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"

static void add_segment(struct buf *out, struct slice bytes)
{
	CLEANUP(buf_deinit) struct buf records = { 0 };
	CLEANUP(buf_deinit) struct buf frame = { 0 };

	if (!bytes.len || slice_starts(bytes, CAPTURE_MAGIC))
		return buf_add(out, bytes.at, bytes.len);
	if (*bytes.at != 'P')
		return fuzz_add_capture(out, 0, slice_from(bytes, 1), bytes.len - 1);
	unpack_records(slice_from(bytes, 1), 1 << 16, &records);
	object_add_frame(&frame, bytes.at + 1, bytes.len - 1);
	fuzz_add_capture(out, CHUNK_PACKED, (struct slice){ frame.data, frame.len }, records.len);
}

static void write_file(int dir, struct slice part)
{
	const char *end = slice_find(part, "\n") ?: part.at + part.len;
	struct slice bytes = slice_from(part, min((size_t)(end - part.at) + 1, part.len));
	CLEANUP(buf_deinit) struct buf contents = { 0 };
	struct journal_segment segment;
	char name[SEGMENT_NAME_MAX];
	AUTO_CLOSE int fd = -1;
	u64 object;

	snprintf(name, sizeof(name), "%.*s", (int)(end - part.at), part.at);
	if (segment_parse_name(name, &segment)) {
		add_segment(&contents, bytes);
	} else if (object_parse_name(name, &object)) {
		object_path(object, name);
		(slice_starts(bytes, ZSTD_MAGIC) ? buf_add : object_add_frame)(&contents, bytes.at,
									       bytes.len);
	} else {
		strcpy(name, JOURNAL_MARK);
		buf_add(&contents, bytes.at, bytes.len);
	}
	fd = openat(dir, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	fuzz_require(fd >= 0 && !write_all(fd, name, contents.data, contents.len));
}

static struct error *remove_file(void *context, const char *name)
{
	unlinkat(*(int *)context, name, 0);
	return NULL;
}

static void remove_folder(int parent, const char *name)
{
	AUTO_CLOSE int dir = openat(parent, name, O_RDONLY | O_CLOEXEC);

	fuzz_require(!folder_for_each(dir, name, remove_file, &dir));
	fuzz_require(!unlinkat(parent, name, AT_REMOVEDIR));
}

static void check_record(struct excerpt *excerpt, const struct nsd_header *rec)
{
	CLEANUP(buf_deinit) struct buf scratch = { 0 };

	fuzz_require(!record_check(&rec, rec->size, &scratch));
}

static void need_file(struct excerpt *excerpt, u64 file_id)
{
}

/* As who, report and export do with a window. */
static void read_part(const struct catalog *catalog, struct journal_part part)
{
	struct excerpt excerpt = { .put = check_record, .need_file = need_file };
	CLEANUP(source_cleanup) struct source *source = NULL;
	const struct nsd_header *rec;
	struct maps maps = { 0 };
	struct model *model;
	u64 count = 0;

	fuzz_require(!model_create(&model) && !journal_reader_create(catalog, part, &source));
	for (fuzz_require(!source_read(source, &rec)); rec;
	     fuzz_require(!source_read(source, &rec))) {
		fuzz_require(!model_apply(model, rec));
		fuzz_require(rec->id == NSD_MAP ? !maps_map(&maps, record_as(rec, nsd_map)) :
						  !maps_apply(&maps, rec));
		if (rec->id != NSD_STREAM_END && rec->id != NSD_FILE && rec->id != NSD_FILE_DATA)
			fuzz_require(!excerpt_add(&excerpt, rec));
		if (++count % 16 == 0)
			fuzz_require(!excerpt_begin(&excerpt, rec->timestamp));
	}
	for (size_t i = 0; i < min(model->tasks.len, (size_t)3); i++)
		if (task_held_until(model->tasks.at[i]) == TIME_MAX)
			fuzz_require(!journal_find_end(catalog, part, model, model->tasks.at[i]));
	excerpt_deinit(&excerpt);
	maps_deinit(&maps);
	model_destroy(model);
}

static void read_journal(const struct catalog *catalog, u8 choice)
{
	const struct journal_segment *at = &catalog->segments.at[choice % catalog->segments.len];
	struct journal_part part = { .since = at->boot_time + at->start };
	struct source *source;
	struct model *outline;

	fuzz_require(!model_create(&outline) && !catalog_outline(catalog, outline));
	model_destroy(outline);
	fuzz_require(!journal_reader_create(catalog, JOURNAL_WHOLE, &source));
	fuzz_drain(source);
	part.until = part.since + choice / 16 * NSEC_PER_SEC;
	read_part(catalog, part);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	CLEANUP(catalog_deinit) struct catalog catalog = { 0 };
	struct slice rest = { (const char *)data, size };
	char path[] = "/dev/shm/nsdump-fuzz-XXXXXX";
	AUTO_CLOSE int dir = mkdtemp(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	struct error *err;

	fuzz_require(!mkdirat(dir, JOURNAL_SYMBOLS, 0700));
	fuzz_split(&rest);
	for (int i = 0; i < MOST_FILES && rest.len; i++)
		write_file(dir, fuzz_split(&rest));
	err = catalog_open(&catalog, path);
	if (!err && catalog.segments.len)
		read_journal(&catalog, *data);
	error_free(err);
	remove_folder(dir, JOURNAL_SYMBOLS);
	remove_folder(AT_FDCWD, path);
	return 0;
}
