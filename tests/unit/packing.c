// SPDX-License-Identifier: GPL-2.0-or-later
/* Packing gives back the same bytes for any records, and unpacking survives any columns. */
#include <string.h>

#include "capture/packing.h"
#include "capture/record.h"
#include "lib/check.h"

/* Near the last word, or an earlier one again, or anything: each way to store a word gets its turn. */
static u64 random_word(u64 *seed, u64 last)
{
	u64 any = (u64)random_below(seed, UINT32_MAX) << 33 ^ *seed;

	switch (random_below(seed, 6)) {
	case 0:
		return last;
	case 1:
		return last + random_below(seed, 2000) - 1000;
	case 2:
		return random_below(seed, 9) * 0x0123456789abcdefULL;
	case 3:
		return -(u64)random_below(seed, 2) ^ (u64)random_below(seed, 2) << 63;
	default:
		return any >> random_below(seed, 64);
	}
}

static void add_record(struct buf *records, u64 *seed, u64 *time)
{
	u32 kind = random_below(seed, 8), count = 2 + random_below(seed, 100);
	u64 words[110] = { 0 };
	struct nsd_header header = { .id = (u16)(kind ? 100 + kind * 32 : UINT16_MAX),
				     .fixed_size = (u16)(8 * (2 + random_below(seed, count - 1))) };

	*time = random_word(seed, *time);
	for (size_t i = 2; i < ARRAY_SIZE(words); i++)
		words[i] = random_word(seed, i % 2 ? words[i - 1] : *time);
	if (kind >= 5) {
		struct nsd_span spans[3] = { { .offset = count > 2 ? 64 : 0,
					       .size = 8 * (count - 2) } };

		/* With registers, it is not packed as a sample. */
		spans[1] = kind == 5 ? spans[0] : spans[1];
		memcpy(words + 5, spans, sizeof(spans));
		header = (struct nsd_header){ .id = NSD_SAMPLE, .fixed_size = 64 };
		count += 6;
	}
	header.size = 8 * count;
	header.timestamp = *time;
	memcpy(words, &header, sizeof(header));
	buf_add(records, words, header.size);
}

static void make_columns(u64 seed, struct buf *records, struct buf *columns)
{
	u64 time = 0;

	for (u32 left = 1 + random_below(&seed, 200); left; left--)
		add_record(records, &seed, &time);
	pack_records((struct slice){ .at = records->data, .len = records->len }, columns);
	must(!columns->failed);
}

static void any_records_come_back(void **state)
{
	for (u64 seed = 0; seed < 300; seed++) {
		CLEANUP(buf_deinit) struct buf records = { 0 };
		CLEANUP(buf_deinit) struct buf columns = { 0 };
		CLEANUP(buf_deinit) struct buf again = { 0 };

		make_columns(seed, &records, &columns);
		must(columns.len <= PACKED_BOUND(records.len));
		unpack_records((struct slice){ .at = columns.data, .len = columns.len },
			       records.len, &again);
		assert_int_equal(again.len, records.len);
		must(!memcmp(again.data, records.data, records.len));
	}
}

static void damaged_columns_give_whole_records_within_the_limit(void **state)
{
	for (u64 round = 0; round < 300; round++) {
		CLEANUP(buf_deinit) struct buf records = { 0 };
		CLEANUP(buf_deinit) struct buf columns = { 0 };
		CLEANUP(buf_deinit) struct buf again = { 0 };
		size_t most, at = 0;
		u64 seed = round;

		make_columns(seed, &records, &columns);
		most = round % 2 ? records.len : random_below(&seed, (u32)records.len);
		for (int i = 0; i < 4; i++)
			columns.data[random_below(&seed, (u32)columns.len)] = (char)(seed >> 20);
		unpack_records((struct slice){ .at = columns.data, .len = columns.len }, most,
			       &again);
		must(again.len <= most);
		while (at < again.len)
			at += record_as(again.data + at, nsd_header)->size;
		assert_int_equal(at, again.len);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_records_come_back),
		cmocka_unit_test(damaged_columns_give_whole_records_within_the_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
