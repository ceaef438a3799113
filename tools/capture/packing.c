// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/packing.h"

#include "base/intern.h"
#include "base/varint.h"
#include "capture/record.h"

#define WORD sizeof(u64)
#define HEADER_WORDS 2
#define SAMPLE_WORDS 8 /* of a sample with the fields of format 1 */
#define HEAD_WORDS 3 /* a sample's ids, its period, and its CPU with its flags */
#define IDS 64
#define KEPT_WORDS 64
#define CPUS 256
#define DIFFERENCE_LIMIT (1ULL << 35)

enum packed_column {
	SHAPES,
	TAGS,
	SLOTS,
	DIFFERENCES,
	LITERALS,
	HEADS,
	TIMES,
	CHAINS,
	ADDRESSES,
	PACKED_COLUMNS,
};

enum word_tag {
	TAG_ABOVE, /* these three: a difference from that word, from the one before, from the time */
	TAG_BEFORE,
	TAG_TIME,
	TAG_SAME, /* as the word above it: that of the last record with this id */
	TAG_RECENT,
	TAG_LITERAL,
};

/* What both directions remember. */
struct packing_history {
	u64 above[IDS][KEPT_WORDS];
	u64 recent[UINT8_MAX + 1];
	u64 sample_times[CPUS];
	u64 time;
};

struct packer {
	struct packing_history history;
	struct buf columns[PACKED_COLUMNS];
	struct intern heads;
	struct table addresses; /* -> 1 + its number */
};

struct unpacker {
	struct packing_history history;
	struct cursor columns[PACKED_COLUMNS];
	VEC(u64) heads;
	VEC(u64) addresses;
};

static u8 slot_of(u64 word)
{
	return (u8)(word * 0x9e3779b97f4a7c15ULL >> 56);
}

static u64 *word_above(struct packing_history *history, u16 id, size_t index)
{
	return &history->above[id % IDS][min(index, (size_t)KEPT_WORDS - 1)];
}

static void remember_time(struct packing_history *history, u64 time)
{
	history->time = history->recent[slot_of(time)] = time;
}

static struct nsd_span chain_span(size_t count)
{
	return (struct nsd_span){ .offset = count ? SAMPLE_WORDS * WORD : 0,
				  .size = (u32)(count * WORD) };
}

static bool is_plain_sample(const struct nsd_header *rec)
{
	const struct nsd_sample *sample = record_as(rec, nsd_sample);
	struct nsd_span spans[3] = { chain_span(rec->size / WORD - SAMPLE_WORDS) };

	return rec->id == NSD_SAMPLE && rec->fixed_size == SAMPLE_WORDS * WORD &&
	       !memcmp(&sample->chain, spans, sizeof(spans));
}

static void pack_sample(struct packer *packer, const struct nsd_sample *sample)
{
	const u64 *words = (const void *)sample, *head = words + HEADER_WORDS;
	u64 *last = &packer->history.sample_times[sample->cpu % CPUS], caller = 0;
	size_t known = packer->heads.entries.len;
	u32 number = intern_add(&packer->heads, head, HEAD_WORDS * WORD);
	struct buf *columns = packer->columns;

	buf_add_varint(&columns[SHAPES], 0);
	buf_add_varint(&columns[HEADS], number);
	columns[HEADS].failed |= number == INTERN_NONE;
	if (number == known)
		buf_add(&columns[LITERALS], head, HEAD_WORDS * WORD);
	buf_add_varint(&columns[TIMES], zigzag(sample->header.timestamp - *last - sample->period));
	*last = sample->header.timestamp;
	buf_add_varint(&columns[CHAINS], sample->chain.size / WORD);
	for (size_t i = sample->header.size / WORD; i-- > SAMPLE_WORDS; caller = words[i]) {
		u64 found = table_get(&packer->addresses, words[i]);

		buf_add_varint(&columns[CHAINS], found ? found - 1 : packer->addresses.len);
		if (found)
			continue;
		buf_add_varint(&columns[ADDRESSES], zigzag(words[i] - caller));
		columns[CHAINS].failed |=
			!table_put(&packer->addresses, words[i], packer->addresses.len + 1);
	}
}

static enum word_tag pack_word(struct packer *packer, u64 word, const u64 bases[TAG_SAME])
{
	u64 *recent = &packer->history.recent[slot_of(word)], least = DIFFERENCE_LIMIT;
	enum word_tag tag = TAG_LITERAL;

	if (word == bases[TAG_ABOVE])
		return TAG_SAME;
	if (word == *recent) {
		buf_add_char(&packer->columns[SLOTS], (char)slot_of(word));
		return TAG_RECENT;
	}
	*recent = word;
	for (enum word_tag base = TAG_ABOVE; base < TAG_SAME; base++) {
		if (zigzag(word - bases[base]) < least) {
			least = zigzag(word - bases[base]);
			tag = base;
		}
	}
	if (tag == TAG_LITERAL)
		buf_add(&packer->columns[LITERALS], &word, WORD);
	else
		buf_add_varint(&packer->columns[DIFFERENCES], least);
	return tag;
}

static void pack_other(struct packer *packer, const struct nsd_header *rec)
{
	struct packing_history *history = &packer->history;
	const u64 *words = (const void *)rec;

	buf_add_varint(&packer->columns[SHAPES], rec->id + 1U);
	buf_add_varint(&packer->columns[SHAPES], rec->fixed_size);
	buf_add_varint(&packer->columns[SHAPES], rec->size / WORD - HEADER_WORDS);
	buf_add_varint(&packer->columns[DIFFERENCES], rec->timestamp - history->time);
	remember_time(history, rec->timestamp);
	for (size_t i = HEADER_WORDS; i < rec->size / WORD; i++) {
		u64 *above = word_above(history, rec->id, i);
		const u64 bases[] = { *above, words[i - 1], rec->timestamp };

		buf_add_char(&packer->columns[TAGS], (char)pack_word(packer, words[i], bases));
		*above = words[i];
	}
}

void pack_records(struct slice records, struct buf *out)
{
	AUTO_FREE struct packer *packer = calloc(1, sizeof(*packer));

	if (!packer) {
		out->failed = true;
		return;
	}
	for (size_t at = 0; at < records.len; at += record_as(records.at + at, nsd_header)->size) {
		if (is_plain_sample(record_as(records.at + at, nsd_header)))
			pack_sample(packer, record_as(records.at + at, nsd_sample));
		else
			pack_other(packer, record_as(records.at + at, nsd_header));
	}
	for (struct buf *it = packer->columns; it < packer->columns + PACKED_COLUMNS; it++) {
		buf_add_varint(out, it->len);
		buf_add(out, it->data, it->len);
		out->failed |= it->failed;
		buf_deinit(it);
	}
	intern_deinit(&packer->heads);
	table_deinit(&packer->addresses);
}

/* These two fill in a record of at most @room words, and give false if they cannot. */
static bool unpack_sample(struct unpacker *unpacker, u64 *words, size_t room)
{
	struct cursor *columns = unpacker->columns;
	u64 number = cursor_varint(&columns[HEADS]), count = cursor_varint(&columns[CHAINS]);
	struct nsd_sample *sample = (void *)words;
	u64 *last, caller = 0;

	if (number > unpacker->heads.len / HEAD_WORDS || room < SAMPLE_WORDS ||
	    count > room - SAMPLE_WORDS)
		return false;
	while (unpacker->heads.len < (number + 1) * HEAD_WORDS)
		if (!vec_push(&unpacker->heads, cursor_u64(&columns[LITERALS])))
			return false;
	memset(words, 0, SAMPLE_WORDS * WORD);
	memcpy(words + HEADER_WORDS, unpacker->heads.at + number * HEAD_WORDS, HEAD_WORDS * WORD);
	last = &unpacker->history.sample_times[sample->cpu % CPUS];
	*last += sample->period + unzigzag(cursor_varint(&columns[TIMES]));
	sample->header = (struct nsd_header){ .id = NSD_SAMPLE,
					      .fixed_size = SAMPLE_WORDS * WORD,
					      .size = (u32)((SAMPLE_WORDS + count) * WORD),
					      .timestamp = *last };
	sample->chain = chain_span(count);
	while (count--) {
		number = cursor_varint(&columns[CHAINS]);
		if (number > unpacker->addresses.len ||
		    (number == unpacker->addresses.len &&
		     !vec_push(&unpacker->addresses,
			       caller + unzigzag(cursor_varint(&columns[ADDRESSES])))))
			return false;
		caller = unpacker->addresses.at[number];
		memcpy(words + SAMPLE_WORDS + count, &caller, WORD);
	}
	return true;
}

static u64 unpack_word(struct unpacker *unpacker, const u64 bases[TAG_SAME])
{
	struct cursor *columns = unpacker->columns;
	const char *tag = cursor_take(&columns[TAGS], 1, 1), *slot;
	u64 word;

	if (!tag || *tag == TAG_SAME)
		return bases[TAG_ABOVE];
	if (*tag == TAG_RECENT) {
		slot = cursor_take(&columns[SLOTS], 1, 1);
		return slot ? unpacker->history.recent[(u8)*slot] : 0;
	}
	if ((u8)*tag < TAG_SAME)
		word = bases[(u8)*tag] + unzigzag(cursor_varint(&columns[DIFFERENCES]));
	else
		word = cursor_u64(&columns[LITERALS]);
	return unpacker->history.recent[slot_of(word)] = word;
}

static bool unpack_other(struct unpacker *unpacker, u16 id, u64 *words, size_t room)
{
	struct packing_history *history = &unpacker->history;
	u64 fixed_size = cursor_varint(&unpacker->columns[SHAPES]);
	u64 count = cursor_varint(&unpacker->columns[SHAPES]);
	struct nsd_header header = { .id = id, .fixed_size = (u16)fixed_size };

	if (room < HEADER_WORDS || count > room - HEADER_WORDS)
		return false;
	remember_time(history, history->time + cursor_varint(&unpacker->columns[DIFFERENCES]));
	header.size = (u32)((HEADER_WORDS + count) * WORD);
	header.timestamp = history->time;
	memcpy(words, &header, sizeof(header));
	for (size_t i = HEADER_WORDS; i < HEADER_WORDS + count; i++) {
		u64 *above = word_above(history, id, i);

		*above = unpack_word(unpacker, (u64[]){ *above, words[i - 1], header.timestamp });
		words[i] = *above;
	}
	return true;
}

static bool is_overrun(const struct unpacker *unpacker)
{
	bool overrun = false;

	for (size_t i = 0; i < PACKED_COLUMNS; i++)
		overrun |= unpacker->columns[i].overrun;
	return overrun;
}

void unpack_records(struct slice columns, size_t most, struct buf *records)
{
	AUTO_FREE struct unpacker *unpacker = calloc(1, sizeof(*unpacker));
	struct cursor all = { .at = columns.at, .left = columns.len };

	if (!unpacker || !buf_reserve(records, most)) {
		records->failed = true;
		return;
	}
	for (size_t i = 0; i < PACKED_COLUMNS; i++)
		unpacker->columns[i] = cursor_split(&all, cursor_varint(&all), 1);
	while (unpacker->columns[SHAPES].left) {
		u64 shape = cursor_varint(&unpacker->columns[SHAPES]);
		u64 *words = (void *)(records->data + records->len);
		size_t room = (most - records->len) / WORD;
		struct nsd_header header;

		if (!(shape ? unpack_other(unpacker, (u16)(shape - 1), words, room) :
			      unpack_sample(unpacker, words, room)) ||
		    is_overrun(unpacker))
			break;
		memcpy(&header, words, sizeof(header));
		records->len += header.size;
	}
	vec_deinit(&unpacker->heads);
	vec_deinit(&unpacker->addresses);
}
