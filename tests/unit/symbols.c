// SPDX-License-Identifier: GPL-2.0-or-later
/* The sandbox's promises, and the searches by address against brute force. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "stacks/maps.h"
#include "capture/record.h"
#include "lib/check.h"
#include "elf/sandbox.h"
#include "symbols/stored_files.h"

#define SPAN 200

enum {
	OP_ECHO,
	OP_OPEN,
	OP_STAT,
	OP_READ,
	OP_FORK,
	OP_ALLOCATE,
	OP_DIE,
	OP_SPIN
};

/* Answers with the payload, or with the errno value of an attempt. */
static void handle(struct sandbox_request *request, struct buf *reply)
{
	const char *path = buf_str(&request->payload);
	void *volatile memory = NULL;
	struct stat status;
	char byte;

	errno = 0;
	if (request->op == OP_ECHO)
		buf_add(reply, path, request->payload.len);
	else if (request->op == OP_OPEN && open(path, O_RDONLY) >= 0)
		errno = 0;
	else if (request->op == OP_STAT)
		stat(path, &status);
	else if (request->op == OP_READ && read((int)request->argument, &byte, 1) >= 0)
		return;
	else if (request->op == OP_FORK && !fork())
		_exit(0);
	else if (request->op == OP_ALLOCATE)
		memory = malloc(request->argument);
	else if (request->op == OP_DIE)
		_exit(3);
	while (request->op == OP_SPIN)
		memory = NULL;
	if (request->op != OP_ECHO)
		buf_printf(reply, "%d", errno);
	free(memory);
}

static int attempt(struct sandbox *sandbox, u32 op, u64 argument, const char *path)
{
	struct sandbox_call call = { op, argument, { path, strlen(path) } };
	CLEANUP(buf_deinit) struct buf reply = { 0 };
	enum sandbox_outcome outcome;

	must_succeed(sandbox_call(sandbox, &call, &reply, &outcome));
	return outcome ? -(int)outcome : (int)strtol(buf_str(&reply), NULL, 10);
}

static void sandbox_reaches_nothing(void **state)
{
	CLEANUP(sandbox_stop) struct sandbox sandbox = { handle, 60000 };
	char path[] = "/tmp/nsdump-test-XXXXXX";
	AUTO_CLOSE int file = mkstemp(path);
	/* Not the number that the child's socket has. */
	AUTO_CLOSE int fd = fcntl(file, F_DUPFD, CHILD_SOCKET + 1);

	must(fd >= 0 && !fchmod(fd, 0644));
	for (int standard = 0; standard <= STDERR_FILENO; standard++)
		assert_int_equal(attempt(&sandbox, OP_READ, (u64)standard, ""), EBADF);
	assert_int_equal(attempt(&sandbox, OP_OPEN, 0, path), EPERM);
	assert_int_equal(attempt(&sandbox, OP_STAT, 0, path), EPERM);
	assert_int_equal(attempt(&sandbox, OP_READ, (u64)fd, ""), EBADF);
	assert_int_equal(attempt(&sandbox, OP_FORK, 0, ""), EPERM);
	unlink(path);
#ifndef __SANITIZE_ADDRESS__
	assert_int_equal(attempt(&sandbox, OP_ALLOCATE, 1 << 20, ""), 0);
	assert_int_equal(attempt(&sandbox, OP_ALLOCATE, 4ULL << 30, ""), ENOMEM);
#endif
}

static void sandbox_has_no_privilege(void **state)
{
	CLEANUP(sandbox_stop) struct sandbox sandbox = { handle, 60000 };
	char path[32], status[8192] = "";
	AUTO_CLOSE int fd = -1;

	assert_int_equal(attempt(&sandbox, OP_ECHO, 0, "7"), 7);
	snprintf(path, sizeof(path), "/proc/%d/status", sandbox.child.pid);
	fd = open(path, O_RDONLY);
	must(fd >= 0 && read(fd, status, sizeof(status) - 1) > 0);
	must(strstr(status, "\nCapPrm:\t0000000000000000\n"));
	must(strstr(status, "\nNoNewPrivs:\t1\n"));
	must(strstr(status, "\nSeccomp:\t2\n"));
}

static void sandbox_outlives_its_children(void **state)
{
	CLEANUP(sandbox_stop) struct sandbox sandbox = { handle, 60000 };

	assert_int_equal(attempt(&sandbox, OP_DIE, 0, ""), -SANDBOX_DIED);
	sandbox.timeout_ms = 50;
	assert_int_equal(attempt(&sandbox, OP_SPIN, 0, ""), -SANDBOX_TIMED_OUT);
	sandbox.timeout_ms = 60000;
	assert_int_equal(attempt(&sandbox, OP_ECHO, 0, "42"), 42);
	assert_int_equal(sandbox.generation, 2);
}

static void ranges_find_every_cover(void **state)
{
	for (u64 seed = 0; seed < 200; seed++) {
		CLEANUP(ranges_deinit) struct ranges ranges = { 0 };
		const struct range *found[64];
		u32 covers[2 * SPAN] = { 0 };
		u64 random = seed;

		for (u32 i = random_below(&random, 64); i--;) {
			u32 start = random_below(&random, SPAN);
			u32 length = random_below(&random, i % 8 ? 10 : SPAN);

			must(ranges_add(&ranges, start, length, i));
			while (length--)
				covers[start + length]++;
		}
		ranges_sort(&ranges);
		for (u32 at = 0; at < ARRAY_SIZE(covers); at++) {
			assert_int_equal(ranges_find(&ranges, at, found, 64), covers[at]);
			for (u32 i = 0; i < covers[at]; i++)
				must(found[i]->start <= at && at < found[i]->end &&
				     (!i || found[i] < found[i - 1]));
		}
	}
}

static void assert_space(const struct address_space *space, const u64 *file_ids)
{
	for (u32 at = 0; at < 2 * SPAN; at++) {
		const struct tracked_mapping *mapping = maps_at(space, at);

		assert_int_equal(mapping ? mapping->base.file_id : 0, file_ids[at]);
	}
}

static void last_mapping_wins_and_snapshots_stay(void **state)
{
	CLEANUP(maps_deinit) struct maps maps = { 0 };
	u64 now[2 * SPAN] = { 0 }, before[2 * SPAN], random = 1;

	for (u64 id = 1; id < 2000; id++) {
		struct address_space *snapshot =
			id % 3 ? NULL : address_space_get(maps_find(&maps, 7, 0));
		struct nsd_map map = { .pid = 7, .file_id = id };

		map.start = random_below(&random, SPAN);
		map.length = random_below(&random, id % 16 ? 12 : SPAN);
		memcpy(before, now, sizeof(now));
		for (u64 i = 0; i < map.length; i++)
			now[map.start + i] = id;
		must_succeed(maps_map(&maps, &map));
		assert_space(maps_find(&maps, 7, 0), now);
		if (snapshot)
			assert_space(snapshot, before);
		address_space_put(snapshot);
	}
}

static void jit_map_skips_what_is_malformed(void **state)
{
	static const char text[] = "\xef\xbb\xbf"
				   "10 8 a name \r\n\n0x20\t0X8\tb\nzz 8 c\n30 -8 d\n30 8\n"
				   "ffffffffffffffff 8 wraps\n10000000000000030 8 e\n40 8 unended";
	CLEANUP(jit_map_deinit) struct jit_map map = { 0 };
	struct jit_moment any = { .last = UINT64_MAX, .unwritten = UINT64_MAX };
	bool ambiguous;

	must_succeed(jit_map_parse(&map, text, sizeof(text) - 1));
	assert_int_equal(map.bad_lines, 4);
	assert_int_equal(map.ranges.list.len, 2);
	assert_string_equal(jit_map_find(&map, 0x17, &any, &ambiguous), "a name");
	assert_string_equal(jit_map_find(&map, 0x20, &any, &ambiguous), "b");
	assert_null(jit_map_find(&map, 0x18, &any, &ambiguous));
}

static void overlay_options_give_layers_in_order(void **state)
{
	static const char *const cases[][2] = {
		{ "rw,lowerdir=/a:/b\\:c::/data,upperdir=/u,workdir=/w", "/u /a /b:c " },
		{ "lowerdir=l/A:l/B,upperdir=/s/1/diff", "/s/1/diff /s/1/diff/../../l/A "
							 "/s/1/diff/../../l/B " },
		{ "ro,lowerdir+=/a:b,lowerdir+=/c,datadir+=/d", "/a:b /c " },
		{ "lowerdir=", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(layers_deinit) struct layers layers = { 0 };
		CLEANUP(buf_deinit) struct buf text = { 0 };

		must(layers_add_overlay(&layers, cases[i][0]));
		vec_for_each(path, &layers.paths)
			buf_printf(&text, "%s ", *path);
		assert_string_equal(buf_str(&text), cases[i][1]);
	}
}

static void store_piece(struct stored_files *store, u64 offset)
{
	CLEANUP(buf_deinit) struct buf buf = { 0 };
	struct nsd_file_data piece = { .file_id = 1, .offset = offset };
	size_t at = record_begin(&buf, NSD_FILE_DATA);

	piece.data = record_add_bytes(&buf, at, "four", 4);
	must_succeed(stored_files_apply(store, record_end(&buf, at, &piece, 0)));
}

static void store_outcome(struct stored_files *store, enum nsd_miss miss, u64 size)
{
	struct nsd_file file = {
		.file_id = 1, .kind = NSD_FILE_ELF, .miss = miss, .data_size = size
	};
	CLEANUP(buf_deinit) struct buf buf = { 0 };

	must_succeed(stored_files_apply(store, record_put(&buf, NSD_FILE, &file, 0)));
}

static void a_file_that_was_missed_at_first_gets_all_its_pieces(void **unused)
{
	CLEANUP(stored_files_deinit) struct stored_files store = { 0 };

	store_outcome(&store, NSD_MISS_GONE, 0);
	store_piece(&store, 0);
	store_piece(&store, 4);
	store_outcome(&store, NSD_MISS_NONE, 8);
	assert_true(stored_file_is_whole(stored_files_find(&store, 1)));
	store_piece(&store, 8);
	assert_int_equal(stored_files_find(&store, 1)->data.len, 8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sandbox_reaches_nothing),
		cmocka_unit_test(sandbox_has_no_privilege),
		cmocka_unit_test(sandbox_outlives_its_children),
		cmocka_unit_test(ranges_find_every_cover),
		cmocka_unit_test(last_mapping_wins_and_snapshots_stay),
		cmocka_unit_test(jit_map_skips_what_is_malformed),
		cmocka_unit_test(overlay_options_give_layers_in_order),
		cmocka_unit_test(a_file_that_was_missed_at_first_gets_all_its_pieces),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
