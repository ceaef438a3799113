// SPDX-License-Identifier: GPL-2.0-or-later
/* Jitdumps are written here byte by byte, and what is read is compared with a replay of them. */
#include <stdio.h>

#include "base/open.h"
#include "lib/check.h"
#include "symbols/jitdump.h"
#include "symbols/jitdump_file.h"

#define PID 7
#define BASE 0x7f0000001000
#define SPAN 4096
#define STEPS 60
#define UPTIME 13238544080144
#define CODE_BYTE 0xcc

struct dump_writer {
	struct buf bytes;
	bool big_endian;
};

static void put(struct dump_writer *writer, size_t size, u64 value)
{
	for (size_t i = 0; i < size; i++)
		buf_add_char(&writer->bytes,
			     (char)(value >> 8 * (writer->big_endian ? size - 1 - i : i)));
}

static void put_header(struct dump_writer *writer, u32 version, u32 extra, u64 flags)
{
	u32 words[] = { 0x4a695444, version, 40 + extra, 62, 0, PID };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		put(writer, 4, words[i]);
	put(writer, 8, 1);
	put(writer, 8, flags);
	buf_add_zeros(&writer->bytes, extra);
}

static void put_prefix(struct dump_writer *writer, u32 id, u64 size, u64 time)
{
	put(writer, 4, id);
	put(writer, 4, size);
	put(writer, 8, time);
}

static void put_code(struct dump_writer *writer, u64 size)
{
	while (size--)
		put(writer, 1, CODE_BYTE);
}

static void put_load(struct dump_writer *writer, u64 time, u64 start, u64 length, const char *name)
{
	u64 code = min(length, (u64)SPAN);

	put_prefix(writer, 0, 56 + strlen(name) + 1 + code, time);
	put(writer, 4, PID);
	put(writer, 4, PID);
	put(writer, 8, start);
	put(writer, 8, start);
	put(writer, 8, length);
	put(writer, 8, time);
	buf_add(&writer->bytes, name, strlen(name) + 1);
	put_code(writer, code);
}

/* Of the function that was loaded at the time @index. */
static void put_move(struct dump_writer *writer, u64 time, u64 from, u64 to, u64 length, u64 index)
{
	u64 words[] = { to, from, to, length, index };

	put_prefix(writer, 1, 64, time);
	put(writer, 4, PID);
	put(writer, 4, PID);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		put(writer, 8, words[i]);
}

struct dump_reading {
	struct jitdump_progress progress;
	struct buf reduced;
	struct jitdump dump;
};

/* Reads on, in a file that has the first @size bytes. */
static enum nsd_miss read_with(struct dump_reading *reading, const struct dump_writer *writer,
			       size_t size, const struct jitdump_buffer *buffer)
{
	AUTO_CLOSE int fd = open_in_memory(writer->bytes.data, size);
	const char *detail = NULL;
	enum nsd_miss miss =
		jitdump_reduce(fd, buffer, &reading->progress, &reading->reduced, &detail);

	must(!miss == !detail && reading->progress.reduced == reading->reduced.len);
	jitdump_deinit(&reading->dump);
	must_succeed(jitdump_parse(&reading->dump, (struct slice){ .at = reading->reduced.data,
								   .len = reading->reduced.len }));
	return miss;
}

static enum nsd_miss read_on(struct dump_reading *reading, const struct dump_writer *writer,
			     size_t size)
{
	return read_with(reading, writer, size, NULL);
}

static void finish(struct dump_reading *reading, struct dump_writer *writer)
{
	jitdump_deinit(&reading->dump);
	buf_deinit(&reading->reduced);
	buf_deinit(&writer->bytes);
	*reading = (struct dump_reading){ 0 };
}

/* Empty if there is none, and "?" if it is in doubt. A @time of 0 is not known. */
static const char *name_at(const struct dump_reading *reading, u64 address, u64 time)
{
	struct jitdump_query query = {
		.address = address, .pid = PID, .time = time, .undated = !time
	};
	bool ambiguous;
	const struct jit_code *code = jitdump_find(&reading->dump, &query, &ambiguous);

	return code ? code->name : ambiguous ? "?" : "";
}

/* Step N is at the time 10 N. @memory gets, for each, the step that loaded each byte's function. */
static void write_story(struct dump_writer *writer, u64 *seed, u8 memory[STEPS][SPAN])
{
	u32 start = 0, length = 0, loaded = 0;

	put_header(writer, 1, random_below(seed, 2) * 24, 0);
	memset(memory[0], 0, SPAN);
	for (u32 step = 1; step < STEPS; step++) {
		u32 kind = random_below(seed, 5), from = start;
		char name[16];

		memcpy(memory[step], memory[step - 1], SPAN);
		if (!kind) {
			put_prefix(writer, 2 + random_below(seed, 4), 16 + length, 10ULL * step);
			put_code(writer, length);
			continue;
		}
		if (kind == 1 && loaded) {
			start = random_below(seed, SPAN - length);
			put_move(writer, 10ULL * step, BASE + from, BASE + start, length,
				 10ULL * loaded);
			memset(memory[step] + from, 0, length);
		} else {
			length = random_below(seed, 2 << random_below(seed, 11));
			start = random_below(seed, SPAN - length);
			snprintf(name, sizeof(name), "f%u", loaded = step);
			put_load(writer, 10ULL * step, BASE + start, length, name);
		}
		memset(memory[step] + start, (int)loaded, length);
	}
}

static void names_are_those_of_a_replay_however_the_file_grows(void **state)
{
	static u8 memory[STEPS][SPAN];

	for (u64 round = 0, seed = 1; round < 60; round++) {
		struct dump_writer writer = { .big_endian = round % 2 };
		struct dump_reading reading = { 0 };

		write_story(&writer, &seed, memory);
		for (size_t size = 0; size < writer.bytes.len;
		     size += 30 + random_below(&seed, 8 << round % 9))
			assert_int_equal(read_on(&reading, &writer, size), NSD_MISS_NONE);
		assert_int_equal(read_on(&reading, &writer, writer.bytes.len), NSD_MISS_NONE);
		assert_false(reading.dump.unflushed);
		assert_null(memmem(reading.reduced.data, reading.reduced.len, "\xcc\xcc\xcc", 3));
		for (int i = 0; i < 3000; i++) {
			u32 time = 1 + random_below(&seed, 10 * STEPS - 1);
			u32 offset = random_below(&seed, SPAN), loaded = memory[time / 10][offset];
			char name[16];

			snprintf(name, sizeof(name), "f%u", loaded);
			assert_string_equal(name_at(&reading, BASE + offset, time),
					    loaded ? name : "");
		}
		finish(&reading, &writer);
	}
}

static void a_load_counts_once_its_name_is_written(void **state)
{
	struct dump_reading reading = { 0 };
	struct dump_writer writer = { 0 };

	put_header(&writer, 1, 0, 0);
	put_load(&writer, 10, BASE, 100, "first");
	for (size_t size = 0; size <= writer.bytes.len; size++) {
		assert_int_equal(read_on(&reading, &writer, size), NSD_MISS_NONE);
		assert_string_equal(name_at(&reading, BASE, 10),
				    size >= 40 + 56 + 6 ? "first" : "");
		assert_int_equal(reading.dump.unflushed, size > 40 && size < writer.bytes.len);
	}
	assert_int_equal(reading.dump.code.len, 1);
	finish(&reading, &writer);
}

/* The bytes from @size to @end are in the writer's buffer, at the time 77. */
static void read_buffered(struct dump_reading *reading, const struct dump_writer *writer,
			  size_t size, size_t end)
{
	struct jitdump_buffer buffer = {
		.bytes = { .at = writer->bytes.data + size, .len = end - size },
		.file_size = size,
		.time = 77,
	};

	assert_int_equal(read_with(reading, writer, size, &buffer), NSD_MISS_NONE);
}

static void the_buffer_of_the_writer_ends_the_file(void **state)
{
	for (size_t size = 0; size < 200; size++) {
		struct dump_reading reading = { 0 };
		struct dump_writer writer = { 0 };
		size_t end, reduced;

		put_header(&writer, 1, 0, 0);
		put_load(&writer, 10, BASE, 100, "freed");
		put_load(&writer, 20, BASE, 100, "new");
		end = writer.bytes.len;
		put_load(&writer, 30, BASE, 100, "newest");

		read_buffered(&reading, &writer, size, end);
		assert_string_equal(name_at(&reading, BASE, 15), "freed");
		assert_string_equal(name_at(&reading, BASE, 25), "new");
		assert_false(reading.dump.unflushed);
		reduced = reading.reduced.len;
		read_buffered(&reading, &writer, size, end);
		assert_int_equal(reading.reduced.len, reduced);

		/* In the middle of a record, and then killed. */
		read_buffered(&reading, &writer, size, end + 20);
		must(reading.dump.unflushed && reading.dump.complete_at == 77);
		assert_int_equal(read_on(&reading, &writer, size), NSD_MISS_NONE);
		must(reading.dump.unflushed && reading.dump.complete_at == 77);

		assert_int_equal(read_on(&reading, &writer, writer.bytes.len), NSD_MISS_NONE);
		assert_false(reading.dump.unflushed);
		assert_string_equal(name_at(&reading, BASE, 25), "new");
		assert_string_equal(name_at(&reading, BASE, 35), "newest");
		finish(&reading, &writer);
	}
}

static void an_address_can_be_reused_without_end(void **state)
{
	struct dump_reading reading = { 0 };
	struct dump_writer writer = { 0 };

	put_header(&writer, 1, 0, 0);
	put_load(&writer, 1, BASE + 8, 8, "beside");
	for (u64 time = 2; time < 50000; time++)
		put_load(&writer, time, BASE, 8, time % 2 ? "odd" : "even");
	assert_int_equal(read_on(&reading, &writer, writer.bytes.len), NSD_MISS_NONE);
	for (u64 time = 2; time < 50000; time++)
		assert_string_equal(name_at(&reading, BASE + 7, time), time % 2 ? "odd" : "even");
	assert_string_equal(name_at(&reading, BASE + 8, 60000), "beside");
	assert_string_equal(name_at(&reading, BASE + 8, 0), "beside");
	assert_string_equal(name_at(&reading, BASE, 0), "?");
	finish(&reading, &writer);
}

static void odd_sizes_and_names_are_bounded(void **state)
{
	AUTO_FREE char *name = calloc(1, 1 << 18);
	struct dump_reading reading = { 0 };
	struct dump_writer writer = { 0 };

	must(name);
	put_header(&writer, 2, 0, 0);
	put_load(&writer, 1, 1, UINT64_MAX - 1, "all");
	put_load(&writer, 2, BASE, UINT64_MAX, "wraps");
	put_load(&writer, 3, BASE, 8, memset(name, 'x', (1 << 18) - 1));
	put_load(&writer, 4, BASE, 8, "");
	put_move(&writer, 5, BASE, BASE + 8, 8, 99);
	buf_add_zeros(&writer.bytes, 100);
	assert_int_equal(read_on(&reading, &writer, writer.bytes.len), NSD_MISS_NONE);
	assert_string_equal(name_at(&reading, BASE, 2), "all");
	assert_string_equal(name_at(&reading, UINT64_MAX - 1, 2), "all");
	assert_int_equal(strlen(name_at(&reading, BASE, 3)), JITDUMP_MAX_NAME);
	assert_string_equal(name_at(&reading, BASE, 4), "");
	assert_string_equal(name_at(&reading, BASE + 8, 5), "");
	finish(&reading, &writer);
}

static void a_bad_header_is_refused(void **state)
{
	for (u32 flaw = 0; flaw < 3; flaw++) {
		struct dump_reading reading = { 0 };
		struct dump_writer writer = { 0 };

		put_header(&writer, flaw ? 1 : 3, 0, flaw == 1 ? 2 : 0);
		must(writer.bytes.data);
		writer.bytes.data[0] = (char)(writer.bytes.data[0] + (flaw == 2));
		assert_int_equal(read_on(&reading, &writer, writer.bytes.len), NSD_MISS_MALFORMED);
		assert_int_equal(reading.reduced.len, 0);
		finish(&reading, &writer);
	}
}

static void what_comes_before_a_bad_record_is_kept(void **state)
{
	static const u32 ids_and_sizes[][2] = {
		{ 0, 0 }, { 2, 15 }, { 0, 55 }, { 0, 80 }, { 1, 63 }
	};

	for (size_t i = 0; i < ARRAY_SIZE(ids_and_sizes); i++) {
		struct dump_reading reading = { 0 };
		struct dump_writer writer = { 0 };

		put_header(&writer, 1, 0, 0);
		put_load(&writer, 1, BASE, 8, "good");
		put_prefix(&writer, ids_and_sizes[i][0], ids_and_sizes[i][1], 2);
		put_code(&writer, 100);
		assert_int_equal(read_on(&reading, &writer, writer.bytes.len), NSD_MISS_MALFORMED);
		assert_int_equal(read_on(&reading, &writer, writer.bytes.len), NSD_MISS_MALFORMED);
		assert_int_equal(reading.dump.code.len, 1);
		finish(&reading, &writer);
	}
}

static void a_file_that_is_begun_anew_is_not_read_on(void **state)
{
	struct dump_reading reading = { 0 };
	struct dump_writer writer = { 0 };

	put_header(&writer, 1, 0, 0);
	put_load(&writer, 1, BASE, 8, "old");
	assert_int_equal(read_on(&reading, &writer, writer.bytes.len), NSD_MISS_NONE);
	assert_int_equal(read_on(&reading, &writer, 40), NSD_MISS_CHANGED);
	put_load(&writer, 2, BASE, 8, "new");
	writer.bytes.data[24]++;
	assert_int_equal(read_on(&reading, &writer, writer.bytes.len), NSD_MISS_CHANGED);
	assert_int_equal(reading.dump.code.len, 1);
	finish(&reading, &writer);
}

/* Two records for each function, as Python writes them. */
static void put_functions(struct dump_writer *writer, u64 first, u64 last)
{
	for (u64 number = first; number <= last; number++) {
		put_prefix(writer, 4, 120, UPTIME + number);
		put(writer, 8, 80);
		put(writer, 8, 20);
		put(writer, 8, 80);
		put_code(writer, 80);
		put_load(writer, UPTIME + number, BASE + 8 * number, 8, "py::f");
	}
}

static void a_buffer_that_both_sides_of_a_fork_flush_costs_no_name(void **state)
{
	for (size_t buffered = 1; buffered < 400; buffered++) {
		struct dump_reading reading = { 0 };
		struct dump_writer writer = { 0 };
		char copy[400];

		put_header(&writer, 1, 0, 0);
		put_functions(&writer, 1, 4);
		must(writer.bytes.data);
		buf_add(&writer.bytes,
			memcpy(copy, writer.bytes.data + writer.bytes.len - buffered, buffered),
			buffered);
		put_functions(&writer, 5, 6);
		assert_int_equal(read_on(&reading, &writer, writer.bytes.len), NSD_MISS_NONE);
		for (u64 number = 1; number <= 6; number++)
			assert_string_equal(name_at(&reading, BASE + 8 * number, 2 * UPTIME),
					    "py::f");
		finish(&reading, &writer);
	}
}

static void damage_that_hides_a_load_ends_the_reading(void **state)
{
	struct dump_reading reading = { 0 };
	struct dump_writer writer = { 0 };

	put_header(&writer, 1, 0, 0);
	put_functions(&writer, 1, 2);
	put_prefix(&writer, 0, 1, 1);
	put_functions(&writer, 4, 5);
	assert_int_equal(read_on(&reading, &writer, writer.bytes.len), NSD_MISS_MALFORMED);
	assert_int_equal(reading.dump.code.len, 2);
	finish(&reading, &writer);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_are_those_of_a_replay_however_the_file_grows),
		cmocka_unit_test(a_load_counts_once_its_name_is_written),
		cmocka_unit_test(the_buffer_of_the_writer_ends_the_file),
		cmocka_unit_test(an_address_can_be_reused_without_end),
		cmocka_unit_test(odd_sizes_and_names_are_bounded),
		cmocka_unit_test(a_bad_header_is_refused),
		cmocka_unit_test(what_comes_before_a_bad_record_is_kept),
		cmocka_unit_test(a_file_that_is_begun_anew_is_not_read_on),
		cmocka_unit_test(a_buffer_that_both_sides_of_a_fork_flush_costs_no_name),
		cmocka_unit_test(damage_that_hides_a_load_ends_the_reading),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
