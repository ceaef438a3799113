// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/recording.h"

#include <stdarg.h>
#include <string.h>

#include "base/hash.h"

#define PIECE ((size_t)256 << 10)
#define BYTES_PER_STEP (4 * PIECE)

struct file_write {
	STAILQ_ENTRY(file_write) link;
	u64 time; /* when it was read, which tells which samples a JIT map's lines are about */
	struct nsd_header *other; /* a record to write instead of a file, or NULL */
	struct nsd_file file;
	struct job_result result; /* its data and size are what is left */
	char path[];
};

void recording_init(struct recording *recording, struct consumer *consumer)
{
	static u64 last_serial;

	*recording = (struct recording){ .consumer = consumer, .serial = ++last_serial };
	STAILQ_INIT(&recording->writes);
}

static void drop_write(struct recording *recording)
{
	struct file_write *write = STAILQ_FIRST(&recording->writes);

	STAILQ_REMOVE_HEAD(&recording->writes, link);
	blob_put(write->result.blob);
	free(write->other);
	free(write);
}

void recording_deinit(struct recording *recording)
{
	while (!STAILQ_EMPTY(&recording->writes))
		drop_write(recording);
	table_deinit(&recording->seen_tasks);
	table_deinit(&recording->by_content);
	table_deinit(&recording->cut_files);
	table_deinit(&recording->kernel_symbols);
	buf_deinit(&recording->scratch);
	error_free(recording->error);
}

void recording_fail(struct recording *recording, struct error *err)
{
	recording->error = error_first(recording->error, err);
}

static void remember(struct recording *recording, struct table *table, u64 key, u64 value)
{
	if (!table_put(table, key, value))
		recording_fail(recording, error_oom());
}

/* Dumps repeat tasks, and the first overlaps with events. */
static void count_task(struct recording *recording, const struct nsd_header *rec)
{
	const struct nsd_task *task = record_task(rec);
	u64 mark = task->flags & NSD_TASK_NO_START ? rec->timestamp : task->start_time + 1;

	if (table_get(&recording->seen_tasks, (u32)task->tid) == mark ||
	    (recording->dumps && task->state == 'Z'))
		return;
	recording->totals.tasks++;
	remember(recording, &recording->seen_tasks, (u32)task->tid, mark);
}

static void count(struct recording *recording, const struct nsd_header *rec)
{
	const struct nsd_lost *lost = record_as(rec, nsd_lost);
	struct recording_totals *totals = &recording->totals;

	if (rec->id == NSD_TASK || rec->id == NSD_FORK)
		count_task(recording, rec);
	else if (rec->id == NSD_EXIT && recording->dumps)
		table_remove(&recording->seen_tasks, (u32)record_task(rec)->tid);
	else if (rec->id == NSD_DUMP_END)
		recording->dumps++;
	else if (rec->id == NSD_LOST)
		*(lost->kind == NSD_LOST_SAMPLES ? &totals->lost_samples : &totals->lost_events) +=
			lost->count;
	else if (rec->id == NSD_NOTE && recording->tell)
		recording->tell(record_text(rec, record_as(rec, nsd_note)->text));
}

bool recording_add(struct recording *recording, const struct nsd_header *rec)
{
	/* A sample must not outlast the mapping or the exec that did not fit. */
	bool taken = !recording->error && (rec->id != NSD_SAMPLE ||
					   !(recording->overflowed || recording->refuses_samples));

	recording->now = max(recording->now, rec->timestamp);
	if (taken) {
		recording->error = recording->consumer->ops->add(recording->consumer, rec, &taken);
		/* A file's record tells of its own lost data. */
		recording->overflowed |= !taken && rec->id != NSD_FILE_DATA;
	}
	if (rec->id == NSD_SAMPLE) {
		*(taken ? &recording->totals.samples : &recording->refused_samples) += 1;
	} else {
		count(recording, rec);
		recording->refused_events += !taken && record_task(rec);
	}
	return taken;
}

static struct buf *begin(struct recording *recording, enum nsd_record_id id)
{
	recording->scratch.len = 0;
	record_begin(&recording->scratch, id);
	return &recording->scratch;
}

static bool end(struct recording *recording, const void *fixed)
{
	const struct nsd_header *rec = record_end(&recording->scratch, 0, fixed, recording->now);

	if (!rec)
		recording_fail(recording, error_oom());
	return rec && recording_add(recording, rec);
}

void recording_note(struct recording *recording, const char *fmt, ...)
{
	struct buf *buf = begin(recording, NSD_NOTE);
	char text[512];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	end(recording, &(struct nsd_note){ .text = record_add_text(buf, 0, text) });
}

void recording_add_kernel_symbol(struct recording *recording, struct nsd_kernel_symbol rec,
				 const char *name, const char *module)
{
	u64 hash = hash_bytes(name, strlen(name), rec.length) | 1;
	struct buf *buf;

	if (table_get(&recording->kernel_symbols, rec.start) == hash)
		return;
	remember(recording, &recording->kernel_symbols, rec.start, hash);
	buf = begin(recording, NSD_KERNEL_SYMBOL);
	rec.name = record_add_text(buf, 0, name);
	rec.module = record_add_text(buf, 0, module);
	end(recording, &rec);
}

bool recording_refer(struct recording *recording, struct file_ref *ref)
{
	if (ref->recording == recording->serial)
		return false;
	*ref = (struct file_ref){ .id = ++recording->last_file_id, .recording = recording->serial };
	return true;
}

void recording_add_file(struct recording *recording, struct nsd_file file, const char *path,
			const struct job_result *result)
{
	struct file_write *write = malloc(sizeof(*write) + strlen(path) + 1);

	if (!write)
		return recording_fail(recording, error_oom());
	write->time = recording->read_until;
	write->other = NULL;
	write->file = file;
	write->result = *result;
	strcpy(write->path, path);
	blob_get(result->blob);
	STAILQ_INSERT_TAIL(&recording->writes, write, link);
}

void recording_add_in_turn(struct recording *recording, const struct nsd_header *rec)
{
	struct file_write *write = calloc(1, sizeof(*write));
	struct nsd_header *copy = write ? malloc(rec->size) : NULL;

	if (!copy) {
		free(write);
		return recording_fail(recording, error_oom());
	}
	write->time = recording->read_until;
	write->other = memcpy(copy, rec, rec->size);
	STAILQ_INSERT_TAIL(&recording->writes, write, link);
}

void recording_forget_file(struct recording *recording, struct file_ref ref)
{
	struct file_forgotten rec = {
		.header = { .id = RECORD_FILE_FORGOTTEN,
			    .fixed_size = sizeof(rec),
			    .size = sizeof(rec) },
		.file_id = ref.id,
	};

	if (recording->forgets && ref.recording == recording->serial)
		recording_add_in_turn(recording, &rec.header);
}

bool recording_has_cut(const struct recording *recording, u64 file_id)
{
	return table_get(&recording->cut_files, file_id);
}

static void cut(struct recording *recording, struct file_write *write, enum nsd_miss miss,
		const char *detail)
{
	job_miss(&write->result, miss, detail);
	write->result.size = 0;
	remember(recording, &recording->cut_files, write->file.file_id, 1);
}

static size_t write_piece(struct recording *recording, struct file_write *write)
{
	struct nsd_file_data piece = { .file_id = write->file.file_id,
				       .offset = write->file.data_size };
	size_t size = min(write->result.size, PIECE);

	piece.data = record_add_bytes(begin(recording, NSD_FILE_DATA), 0, write->result.data, size);
	if (!end(recording, &piece)) {
		cut(recording, write, NSD_MISS_TOO_LARGE, "it did not fit within --max-size");
		return 0;
	}
	write->file.data_size += size;
	write->result.data += size;
	write->result.size -= size;
	return size;
}

static void write_outcome(struct recording *recording, struct file_write *write)
{
	const struct job_result *result = &write->result;
	struct buf *buf = begin(recording, NSD_FILE);
	struct nsd_file *file = &write->file;

	if (file->kind == NSD_FILE_ELF && file->data_size && !result->miss && !recording->forgets)
		remember(recording, &recording->by_content, result->hash, file->file_id);
	if (file->kind == NSD_FILE_JITDUMP && recording_has_cut(recording, file->file_id))
		file->mtime = 0;
	file->miss = result->miss;
	file->build_id = record_add_bytes(buf, 0, result->build_id.bytes, result->build_id.size);
	file->path = record_add_text(buf, 0, write->path);
	file->detail = record_add_text(buf, 0, result->detail);
	end(recording, file);
}

static struct file_write *next_write(const struct recording *recording)
{
	struct file_write *write = STAILQ_FIRST(&recording->writes);

	return write && write->time <= recording->now ? write : NULL;
}

bool recording_write_files(struct recording *recording)
{
	struct file_write *write;

	for (size_t done = 0; done < BYTES_PER_STEP && (write = next_write(recording));) {
		struct nsd_file *file = &write->file;

		/* The same program in many images is many files. */
		if (file->kind == NSD_FILE_ELF && write->result.size && !file->data_size)
			file->same_as = table_get(&recording->by_content, write->result.hash);
		/* More of a JIT map that was cut would have a gap before it. */
		if (file_kind_grows(file->kind) && recording_has_cut(recording, file->file_id) &&
		    !write->result.miss) {
			drop_write(recording);
		} else if (write->result.size && !file->same_as) {
			done += write_piece(recording, write);
		} else if (write->other) {
			write->other->timestamp = recording->now;
			recording_add(recording, write->other);
			drop_write(recording);
		} else {
			write_outcome(recording, write);
			drop_write(recording);
		}
	}
	return next_write(recording);
}

static void add_loss(struct recording *recording, enum nsd_loss kind, u64 lost)
{
	begin(recording, NSD_LOST);
	if (lost)
		end(recording,
		    &(struct nsd_lost){
			    .count = lost, .since = recording->now, .kind = kind, .cpu = -1 });
}

void recording_end(struct recording *recording)
{
	struct file_write *write;

	recording->now = max(recording->now, recording->read_until);
	recording_write_files(recording);
	STAILQ_FOREACH(write, &recording->writes, link)
	{
		if (write->result.size)
			cut(recording, write, NSD_MISS_UNFINISHED, "");
	}
	recording_write_files(recording);
	recording->consumer->closing = true;
	add_loss(recording, NSD_LOST_SAMPLES, recording->refused_samples);
	add_loss(recording, NSD_LOST_EVENTS, recording->refused_events);
	begin(recording, NSD_STREAM_END);
	end(recording, NULL);
}
