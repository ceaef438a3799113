// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: print-stream FILE [SAMPLES]
 * Prints the samples, mappings and notes of an imported or joined stream, a line of tab-separated
 * fields for each, and fails if a record is not valid or is out of order.
 */
#include <err.h>

#include "import/import.h"

static void print_words(const void *rec, struct nsd_span span)
{
	const u64 *words = record_bytes(rec, span);

	putchar('\t');
	for (size_t i = 0; i < span.size / sizeof(*words); i++)
		printf(i ? " %llx" : "%llx", words[i]);
}

static void print_sample(const struct nsd_sample *sample)
{
	u64 time = sample->header.timestamp;

	printf("sample\t%llu.%09llu\t%d/%d\t%u\t%llu\t%u\t%u", time / NSEC_PER_SEC,
	       time % NSEC_PER_SEC, sample->pid, sample->tid, sample->cpu, sample->period,
	       sample->number, sample->nr_kernel);
	print_words(sample, sample->chain);
	print_words(sample, sample->regs);
	printf("\t%u\n", sample->stack.size);
}

static void print_map(const struct nsd_map *map)
{
	const u8 *id = record_bytes(map, map->build_id);

	printf("map\t%d\t%u\t%llx\t%llx\t%llx\t%llu\t", map->pid, map->flags, map->start,
	       map->length, map->file_offset, map->inode);
	for (size_t i = 0; i < map->build_id.size; i++)
		printf("%02x", id[i]);
	printf("\t%s\n", record_text(map, map->path));
}

static void print(const struct nsd_header *rec)
{
	const struct nsd_frame *frame = record_as(rec, nsd_frame);
	const struct nsd_task *task = record_task(rec);

	if (rec->id == NSD_SAMPLE)
		print_sample(record_as(rec, nsd_sample));
	else if (rec->id == NSD_MAP)
		print_map(record_as(rec, nsd_map));
	else if (rec->id == NSD_NOTE)
		printf("note\t%s\n", record_text(rec, record_as(rec, nsd_note)->text));
	else if (rec->id == NSD_SAMPLE_EVENT)
		printf("event\t%s\n", record_text(rec, record_as(rec, nsd_sample_event)->name));
	else if (rec->id == NSD_FRAME)
		printf("frame\t%s\t%s\n", record_text(rec, frame->function),
		       record_text(rec, frame->path));
	else if (task)
		printf("%s\t%d/%d\t%s\n", rec->id == NSD_FORK ? "fork" : "task", task->pid,
		       task->tid, task->name);
}

int main(int argc, char **argv)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	CLEANUP(buf_deinit) struct buf scratch = { 0 };
	struct error *error = argc > 1 ? import_open(argv[1], &source) : NULL;
	const struct nsd_header *rec;
	u64 time = 0;

	if (argc < 2)
		errx(2, "name a file");
	if (!error && argc > 2)
		error = import_join(source, argv[2], &source);
	while (!error && !(error = source_read(source, &rec)) && rec) {
		const char *fault = record_check(&rec, rec->size, &scratch);

		if (fault || rec->timestamp < time)
			errx(1, "%s", fault ? fault : "time goes backwards");
		time = rec->timestamp;
		print(rec);
	}
	if (error)
		errx(1, "%s", error->message);
	return 0;
}
