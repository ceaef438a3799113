// SPDX-License-Identifier: GPL-2.0-or-later
/* Captures that are whole, cut, damaged, or from older and newer releases. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/output.h"
#include "capture/format.h"
#include "capture/merge.h"
#include "capture/reader.h"
#include "lib/check.h"
#include "lib/world.h"

struct reading {
	size_t tasks;
	size_t notes;
	u64 damage;
	bool has_end;
};

static void make_world(struct world *world, unsigned int processes)
{
	world_init(world, 100, 0);
	for (unsigned int i = 1; i < processes; i++)
		world_process(world, world->tasks.at[0], world->host, "child");
	world_dump(world);
	world_mark(world, NSD_STREAM_END);
}

static void save(const struct world *world, int zstd_level, struct buf *bytes)
{
	AUTO_CLOSE int fd = memfd_create("capture", 0);

	world_save(world, fd, zstd_level);
	lseek(fd, 0, SEEK_SET);
	must_succeed(file_read_fd(fd, "capture", SIZE_MAX, bytes));
}

static struct error *open_bytes(const void *data, size_t size, struct source **source)
{
	int fd = memfd_create("capture", 0);
	struct input *in = NULL;

	must_succeed(write_all(fd, "capture", data, size));
	lseek(fd, 0, SEEK_SET);
	must_succeed(input_from_fd(fd, "capture", &in));
	return capture_reader_create(in, source);
}

/* Whatever happened to the bytes, a task that comes out is one that went in. */
static struct reading read_bytes(const void *data, size_t size)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	struct reading reading = { 0 };
	const struct nsd_header *rec;
	s32 last_tid = 0;

	must_succeed(open_bytes(data, size, &source));
	must_succeed(source_read(source, &rec));
	must(rec && rec->id == NSD_STREAM_START);
	for (;;) {
		const struct nsd_task *task;

		must_succeed(source_read(source, &rec));
		if (!rec)
			return reading;
		must(!reading.has_end);
		task = record_task(rec);
		if (task) {
			must(task->tid > last_tid && record_level(task, 0)->vtid == task->tid);
			assert_string_equal(task->name, task->tid == 1 ? "init" : "child");
			last_tid = task->tid;
			reading.tasks++;
		}
		reading.notes += rec->id == NSD_NOTE;
		reading.damage += rec->id == NSD_LOST ? record_as(rec, nsd_lost)->count : 0;
		reading.has_end = rec->id == NSD_STREAM_END;
	}
}

static void a_cut_at_any_byte_reads_up_to_the_cut(void **state)
{
	CLEANUP(world_deinit) struct world world;

	make_world(&world, 5);
	for (int zstd_level = 0; zstd_level < 2; zstd_level++) {
		CLEANUP(buf_deinit) struct buf bytes = { 0 };
		struct reading reading;
		size_t tasks = 0;

		save(&world, zstd_level, &bytes);
		for (size_t size = sizeof(struct capture_preamble); size < bytes.len; size++) {
			reading = read_bytes(bytes.data, size);
			must(!reading.has_end && reading.notes == 1 && !reading.damage);
			assert_in_range(reading.tasks, tasks, tasks + 1);
			tasks = reading.tasks;
		}
		/* A compressed block gives all of its records or none. */
		assert_int_equal(tasks, zstd_level ? 0 : 5);
		reading = read_bytes(bytes.data, bytes.len);
		must(reading.has_end && !reading.notes && reading.tasks == 5);
	}
}

static void samples_are_packed_by_lz4_and_come_back_the_same(void **state)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	CLEANUP(buf_deinit) struct buf bytes = { 0 };
	CLEANUP(world_deinit) struct world world;
	const struct nsd_header *rec, *written;
	struct chunk_header header;
	size_t at = sizeof(struct capture_preamble);

	world_init(&world, 100, 0);
	for (s32 tid = 1; tid <= 5000; tid++, world.now += 1000)
		world_samples(&world, tid, 1, 3);
	world_mark(&world, NSD_STREAM_END);
	save(&world, 1, &bytes);
	memcpy(&header, bytes.data + at, sizeof(header));
	memcpy(&header, bytes.data + at + sizeof(header) + header.stored_size, sizeof(header));
	assert_int_equal(header.flags, CHUNK_LZ4);
	must_succeed(open_bytes(bytes.data, bytes.len, &source));
	for (at = 0; (written = world_next(&world, &at));) {
		must_succeed(source_read(source, &rec));
		must(rec && rec->size == written->size);
		assert_memory_equal(rec, written, rec->size);
	}
	must(!read_bytes(bytes.data, bytes.len - 100).has_end);
}

static void damage_costs_only_its_chunk_and_is_told(void **state)
{
	CLEANUP(buf_deinit) struct buf bytes = { 0 };
	CLEANUP(world_deinit) struct world world;
	u64 seed = 1;

	make_world(&world, 2000);
	save(&world, 0, &bytes);
	for (unsigned int i = 0; i < 400; i++) {
		/* First every byte of the first headers, and then anywhere. */
		size_t at = 16 + (i < 200 ? i : random_below(&seed, (u32)bytes.len - 16));
		struct reading reading;

		bytes.data[at] ^= 0x10;
		reading = read_bytes(bytes.data, bytes.len);
		bytes.data[at] ^= 0x10;
		must(reading.damage && reading.notes);
		assert_in_range(reading.tasks, 1600, 2000);
	}
}

static void missing_bytes_are_told(void **state)
{
	CLEANUP(buf_deinit) struct buf bytes = { 0 };
	CLEANUP(world_deinit) struct world world;
	struct reading reading;

	make_world(&world, 2000);
	save(&world, 0, &bytes);
	memmove(bytes.data + 1000, bytes.data + 1333, bytes.len - 1333);
	reading = read_bytes(bytes.data, bytes.len - 333);
	must(reading.damage && reading.has_end);
	assert_in_range(reading.tasks, 1600, 1999);
}

static void what_is_not_ours_is_refused(void **state)
{
	struct capture_preamble preamble = { CAPTURE_MAGIC, CAPTURE_BYTE_ORDER,
					     CAPTURE_VERSION + 1 };
	struct source *source = NULL;

	assert_int_equal(must_fail(open_bytes(&preamble, sizeof(preamble), &source)), ENOTSUP);
	preamble.byte_order = __builtin_bswap32(CAPTURE_BYTE_ORDER);
	assert_int_equal(must_fail(open_bytes(&preamble, sizeof(preamble), &source)), ENOTSUP);
	assert_int_equal(must_fail(open_bytes(&preamble, 0, &source)), EINVAL);
	assert_int_equal(must_fail(open_bytes("PERFILE2 and so on", 18, &source)), EINVAL);
}

static const char *check_words(const void *words, size_t size, const struct nsd_header **rec)
{
	static struct buf scratch;

	*rec = words;
	return record_check(rec, size, &scratch);
}

static void a_record_of_an_older_release_is_widened(void **state)
{
	const struct {
		struct nsd_header header;
		u64 frame_id, address;
		struct nsd_span function;
		char text[8];
	} old = { { NSD_FRAME, 40, 48, 7 }, 1, 2, { 40, 5 }, "main" };
	const struct nsd_header *rec;
	const struct nsd_frame *frame;

	assert_null(check_words(&old, sizeof(old), &rec));
	frame = record_as(rec, nsd_frame);
	assert_int_equal(frame->address, 2);
	assert_string_equal(record_text(frame, frame->function), "main");
	assert_string_equal(record_text(frame, frame->path), "");
}

static void a_record_of_a_newer_release_is_read_as_far_as_known(void **state)
{
	struct {
		struct nsd_task task;
		u64 new_field;
		struct {
			struct nsd_level level;
			u64 new_field;
		} levels[2];
	} new = { .task = { .tid = 9, .pid = 9, .nr_levels = 2 } };
	u32 levels_at = offsetof(__typeof__(new), levels);
	const struct nsd_header *rec;

	new.task.header = (struct nsd_header){ NSD_TASK, (u16)levels_at, sizeof(new) };
	new.task.levels = (struct nsd_span){ levels_at, sizeof(new.levels) };
	new.levels[0].level = (struct nsd_level){ .vtid = 9, .vpid = 9 };
	new.levels[1].level = (struct nsd_level){ .vtid = 1, .vpid = 1, .level = 1 };
	assert_null(check_words(&new, sizeof(new), &rec));
	assert_int_equal(record_level(record_task(rec), 1)->vtid, 1);

	new.task.levels.size += 16;
	assert_non_null(check_words(&new, sizeof(new), &rec));
	new.task.header.id = SCHEMA_ID_LIMIT;
	assert_null(check_words(&new, sizeof(new), &rec));
}

static void merging_keeps_time_order_and_one_frame(void **state)
{
	CLEANUP(source_cleanup) struct source *merged = NULL;
	struct source *sources[3] = { NULL };
	const struct nsd_header *rec;

	for (s32 lane = 0; lane < 3; lane++) {
		CLEANUP(buf_deinit) struct buf bytes = { 0 };
		CLEANUP(world_deinit) struct world world;

		world_init(&world, (u64)(3 - lane), 0);
		/* The same seed for each lane deals the times out among them, in runs. */
		for (u64 seed = 1, time = 10; time < 400; time++) {
			world.now = time;
			world_samples(&world, lane, lane, random_below(&seed, 3) == (u32)lane);
		}
		world_mark(&world, NSD_STREAM_END);
		save(&world, 0, &bytes);
		must_succeed(open_bytes(bytes.data, bytes.len, &sources[lane]));
	}
	must_succeed(merge_create(sources, 3, &merged));
	for (u64 time = 9; time <= 400; time++) {
		must_succeed(source_read(merged, &rec));
		must(rec);
		assert_int_equal(rec->id, time == 9  ? NSD_STREAM_START :
					  time < 400 ? NSD_SAMPLE :
						       NSD_STREAM_END);
		must(rec->id != NSD_SAMPLE || rec->timestamp == time);
	}
	must_succeed(source_read(merged, &rec));
	assert_null(rec);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cut_at_any_byte_reads_up_to_the_cut),
		cmocka_unit_test(samples_are_packed_by_lz4_and_come_back_the_same),
		cmocka_unit_test(damage_costs_only_its_chunk_and_is_told),
		cmocka_unit_test(missing_bytes_are_told),
		cmocka_unit_test(what_is_not_ours_is_refused),
		cmocka_unit_test(a_record_of_an_older_release_is_widened),
		cmocka_unit_test(a_record_of_a_newer_release_is_read_as_far_as_known),
		cmocka_unit_test(merging_keeps_time_order_and_one_frame),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
