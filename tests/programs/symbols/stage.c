// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes a capture from a script, so that tests can put samples at addresses of their choice. A
 * line is a record's name and its FIELD=VALUE pairs, separated by tabs. Bytes are hexadecimal or
 * @FILE, and words are separated by commas. Besides:
 *
 *   task|fork|exec|exit  pid= [vpid=] [mnt_ns=] [name=] [creator=] [monotonic_offset=]
 *   save  file_id= from=FILE [kind=] [root=DIR path=] [flags=]     a file's data and its record
 *   copy  from=CAPTURE          its records, as if no mapped file had been saved in time
 *   pause ms=                   time passes
 */
#include <err.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "capture/reader.h"
#include "capture/writer.h"
#include "elf/extract.h"

#define MAX_WORDS 32
#define PIECE (512 << 10)
#define HOST_INUM 4026531836U

static struct capture_writer *writer;
static struct extractor *extractor;
static struct buf record;
static char *words[MAX_WORDS + 1];
static u64 now = 100 * NSEC_PER_SEC;

static void check(struct error *error)
{
	if (error)
		errx(1, "%s: %s", words[0], error->message);
}

static const char *text(const char *name, const char *otherwise)
{
	size_t len = strlen(name);

	for (char **word = words + 1; *word; word++)
		if (!strncmp(*word, name, len) && (*word)[len] == '=')
			otherwise = *word + len + 1;
	return otherwise;
}

static u64 number(const char *name)
{
	return strtoull(text(name, "0"), NULL, 0);
}

static void emit(const struct nsd_header *rec)
{
	check(rec ? capture_writer_add(writer, rec) : error_oom());
	record.len = 0;
	now += NSEC_PER_USEC;
}

static struct nsd_span add_span(size_t at, enum field_type type, const char *value)
{
	CLEANUP(buf_deinit) struct buf data = { 0 };
	char *end;

	if (type == FIELD_TEXT)
		return record_add_text(&record, at, value);
	if (*value == '@')
		check(file_read_at(AT_FDCWD, value + 1, NSD_RECORD_MAX, &data));
	for (; type == FIELD_WORDS && *value; value = end + (*end != '\0'))
		buf_add(&data, &(u64){ strtoull(value, &end, 0) }, sizeof(u64));
	for (; type == FIELD_BYTES && *value != '@' && value[0] && value[1]; value += 2)
		buf_add_char(&data, (char)strtoul((char[]){ value[0], value[1], 0 }, NULL, 16));
	return record_add_bytes(&record, at, data.data, data.len);
}

static void put_plain(const struct schema *schema)
{
	size_t at = record_begin(&record, schema->id);
	u64 fixed[64] = { 0 };

	for (const struct field *f = schema->fields; f < schema->fields + schema->nr_fields; f++) {
		u64 value = number(f->name);
		struct nsd_span span;

		if (f->type >= FIELD_TEXT) {
			span = add_span(at, f->type, text(f->name, ""));
			memcpy(&value, &span, sizeof(span));
		}
		memcpy((char *)fixed + f->offset, &value, field_size(f));
	}
	emit(record_end(&record, at, fixed, now));
}

static void put_task(enum nsd_record_id id)
{
	s32 pid = (s32)number("pid"), vpid = (s32)number("vpid");
	static u64 start_times[4096];
	u64 *start = &start_times[(u32)pid % ARRAY_SIZE(start_times)];
	struct nsd_task task = { .tid = pid, .pid = pid, .nr_levels = vpid ? 2 : 1 };
	struct nsd_level levels[] = {
		{ .vtid = pid, .vpid = pid, .ns_inum = HOST_INUM },
		{ 0, vpid, vpid, 0, 1, HOST_INUM + (u32)pid, HOST_INUM },
	};
	size_t at;

	if (id == NSD_TASK || id == NSD_FORK)
		*start = now;
	task.start_time = task.pid_start_time = levels[1].ns_start_time = *start;
	task.mnt_ns = (u32)number("mnt_ns") ?: 1;
	task.monotonic_offset = (s64)number("monotonic_offset");
	task.pid_ns = levels[task.nr_levels - 1].ns_inum;
	strncpy(task.name, text("name", "app"), NSD_COMM_LEN - 1);
	if (id == NSD_TASK) {
		emit(record_put_task(&record, &task, levels, now));
		return;
	}
	at = record_begin(&record, id);

	struct nsd_span span = record_add_task(&record, at, &task, levels, now);
	struct nsd_fork born = { .task = span, .creator_pid = (s32)number("creator") };
	struct nsd_exec exec = { .task = span };
	struct nsd_exit ended = { .task = span, .flags = NSD_EXIT_GROUP_DEAD };

	emit(record_end(&record, at,
			id == NSD_FORK ? (void *)&born :
			id == NSD_EXEC ? (void *)&exec :
					 &ended,
			now));
}

static void save(void)
{
	struct nsd_file file = { .file_id = number("file_id"), .kind = (u32)number("kind") };
	AUTO_CLOSE int fd = open(text("from", ""), O_RDONLY | O_NONBLOCK);
	AUTO_CLOSE int root = open(text("root", ""), O_PATH);
	struct extract_job job = { fd, root, text("path", ""), (u32)number("flags") };
	struct extract_result result = { 0 };
	size_t at;

	if (fd < 0)
		err(1, "%s", text("from", ""));
	check(file.kind ? file_read_fd(fd, "from", SIZE_MAX / 2, &result.blob) :
			  extractor_run(extractor, &job, &result));
	for (size_t done = 0; done < result.blob.len; done += PIECE) {
		struct nsd_file_data piece = { .file_id = file.file_id, .offset = done };

		at = record_begin(&record, NSD_FILE_DATA);
		piece.data = record_add_bytes(&record, at, result.blob.data + done,
					      min(result.blob.len - done, (size_t)PIECE));
		emit(record_end(&record, at, &piece, now));
	}
	at = record_begin(&record, NSD_FILE);
	file.kind = file.kind ?: NSD_FILE_ELF;
	file.miss = result.miss;
	file.data_size = result.blob.len;
	file.build_id = record_add_bytes(&record, at, result.build_id.bytes, result.build_id.size);
	file.path = record_add_text(&record, at, job.path);
	file.detail = record_add_text(&record, at, result.detail);
	emit(record_end(&record, at, &file, now));
	buf_deinit(&result.blob);
}

static void copy(void)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	const struct nsd_header *rec;
	struct input *in;

	check(input_open(text("from", ""), &in));
	check(capture_reader_create(in, &source));
	for (check(source_read(source, &rec)); rec; check(source_read(source, &rec))) {
		struct nsd_file *file = (struct nsd_file *)rec;

		if (rec->id == NSD_FILE && file->kind == NSD_FILE_ELF)
			file->miss = NSD_MISS_UNFINISHED;
		if (rec->id != NSD_STREAM_END)
			emit(rec);
	}
}

static void run_line(void)
{
	for (unsigned int id = 0; id < SCHEMA_ID_LIMIT; id++) {
		if (!schema_of(id) || strcmp(schema_of(id)->name, words[0]) != 0)
			continue;
		if (id == NSD_TASK || id == NSD_FORK || id == NSD_EXEC || id == NSD_EXIT)
			put_task(id);
		else
			put_plain(schema_of(id));
		return;
	}
	if (!strcmp(words[0], "save"))
		save();
	else if (!strcmp(words[0], "copy"))
		copy();
	else if (!strcmp(words[0], "pause"))
		now += number("ms") * NSEC_PER_MSEC;
	else
		errx(1, "unknown line: %s", words[0]);
}

int main(void)
{
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	check(capture_writer_create(STDOUT_FILENO, "standard output", 1, &writer));
	check(extractor_create(0, &extractor));
	while (getline(&line, &size, stdin) > 0) {
		char *rest = line;

		line[strcspn(line, "\n")] = '\0';
		for (size_t i = 0; i < MAX_WORDS; i++)
			words[i] = strsep(&rest, "\t");
		run_line();
	}
	emit(record_put(&record, NSD_STREAM_END, &(struct nsd_stream_end){ 0 }, now));
	check(capture_writer_flush(writer));
	capture_writer_destroy(writer);
	extractor_destroy(extractor);
	buf_deinit(&record);
	return 0;
}
