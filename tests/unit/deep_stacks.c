// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include <nsstatedump/abi.h>

#include "lib/check.h"
#include "record/deep_stacks.h"

#define TID 7
#define PART 16 /* the size of perf's copy, and of each piece */

static struct record_queue samples;
static struct buf pieces;
static struct live_session session;

static struct error *open_session(struct live_session **ret)
{
	*ret = &session;
	return NULL;
}

static void close_session(struct live_session *unused)
{
}

static struct error *start_copying(struct live_session *unused)
{
	return NULL;
}

static struct error *read_pieces(struct live_session *from)
{
	if (pieces.len)
		buf_add(&from->batch.buf, pieces.data, pieces.len);
	buf_deinit(&pieces);
	return NULL;
}

static struct error *next_sample(struct source *source, const struct nsd_header **rec)
{
	*rec = record_queue_pop(&samples);
	source->ended = !*rec;
	return NULL;
}

static void destroy_samples(struct source *source)
{
	buf_deinit(&samples.buf);
}

static struct source *open_stage(void)
{
	static const struct live_source live = { .open = open_session,
						 .close = close_session,
						 .read = read_pieces,
						 .copy_stacks = start_copying };
	static const struct source_ops ops = { .next = next_sample, .destroy = destroy_samples };
	static struct source inner;
	struct deep_stacks *deep;

	session = (struct live_session){ .source = &live };
	inner = (struct source){ .ops = &ops };
	assert_null(deep_stacks_create(&live, &inner, &deep));
	return deep_stacks_source(deep);
}

static void add_sample(u64 time)
{
	size_t at = record_begin(&samples.buf, NSD_SAMPLE);
	struct nsd_sample sample = { .tid = TID };

	sample.regs = record_add_bytes(&samples.buf, at, &time, sizeof(time));
	sample.stack = record_add_bytes(&samples.buf, at, "pppppppppppppppp", PART);
	record_end(&samples.buf, at, &sample, time);
}

/* Part @index of a stack of three, filled with that digit. */
static void add_piece(u64 sample_time, u32 index)
{
	struct nsd_stack_piece piece = { .header = { .id = NSD_STACK_PIECE,
						     .fixed_size = sizeof(piece),
						     .size = sizeof(piece) + PART,
						     .timestamp = sample_time + 1 },
					 .since = sample_time - 1,
					 .tid = TID,
					 .offset = index * PART,
					 .stack_size = 3 * PART };
	char data[PART];

	memset(data, '0' + (int)index, PART);
	buf_add(&pieces, &piece, sizeof(piece));
	buf_add(&pieces, data, PART);
}

/* @parts has a character for each part of the next sample's stack. */
static void expect_stack(struct source *stage, const char *parts)
{
	CLEANUP(buf_deinit) struct buf scratch = { 0 };
	const struct nsd_sample *sample;
	const struct nsd_header *rec;

	assert_null(source_next(stage, &rec));
	assert_null(record_check(&rec, rec->size, &scratch));
	assert_int_equal(rec->id, NSD_SAMPLE);
	sample = record_as(rec, nsd_sample);
	assert_int_equal(sample->stack.size, strlen(parts) * PART);
	for (u32 i = 0; i < sample->stack.size; i++)
		assert_int_equal(((const char *)record_bytes(rec, sample->stack))[i],
				 parts[i / PART]);
}

static void expect_end(struct source *stage)
{
	const struct nsd_header *rec;

	assert_null(source_next(stage, &rec));
	assert_null(rec);
	assert_true(stage->ended);
	source_destroy(stage);
}

static void pieces_join_only_their_own_sample(void **state)
{
	struct source *stage = open_stage();

	add_sample(10);
	/* The sample at 20 was lost, and the one at 30 is shallow. */
	for (u64 time = 20; time <= 40; time += 20) {
		add_piece(time, 1);
		add_piece(time, 2);
	}
	for (u32 index = 0; index < 3; index++)
		add_piece(50, index);
	for (u64 time = 30; time <= 50; time += 10)
		add_sample(time);
	expect_stack(stage, "p");
	expect_stack(stage, "p");
	expect_stack(stage, "p12");
	expect_stack(stage, "012");
	expect_end(stage);
}

static void a_sample_without_all_its_pieces_is_kept_and_counted(void **state)
{
	struct source *stage = open_stage();
	const struct nsd_header *rec;

	add_sample(10);
	add_piece(10, 1);
	record_put(&pieces, NSD_LOST, &(struct nsd_lost){ .count = 1, .kind = NSD_LOST_STACKS },
		   12);
	add_sample(20);
	add_sample(30);
	expect_stack(stage, "p");
	expect_stack(stage, "p");
	/* These come too late. */
	add_piece(20, 1);
	add_piece(20, 2);
	assert_null(deep_stacks_pump((struct deep_stacks *)stage));
	expect_stack(stage, "p");
	assert_null(source_next(stage, &rec));
	assert_int_equal(rec->id, NSD_NOTE);
	assert_memory_equal(record_text(rec, record_as(rec, nsd_note)->text), "2 samples", 9);
	expect_end(stage);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pieces_join_only_their_own_sample),
		cmocka_unit_test(a_sample_without_all_its_pieces_is_kept_and_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
