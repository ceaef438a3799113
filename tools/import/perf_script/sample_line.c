// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_script/sample_line.h"

#include <string.h>

#include "base/times.h"
#include "import/perf_script/words.h"

/* A name has at most 8 words, and fewer than 8 fields follow it. */
#define MAX_WORDS 20
#define MAX_ID (1 << 22)
/* The columns that perf pads these to, which tells one number from another. */
#define ID_WIDTH 5 /* at least */
#define PERIOD_WIDTH 10
#define ADDRESS_WIDTH 16
#define LATENCY_NAME_WIDTH 8
#define LATENCY_CPU_WIDTH 3

struct words {
	const char *start; /* of the line */
	struct word at[MAX_WORDS];
	size_t len;
};

static bool parse_id(struct slice text, s32 *id)
{
	u64 value = UINT64_MAX;

	if (!slice_is(text, "-1") && (!parse_number(text, 10, &value) || value > MAX_ID))
		return false;
	*id = (s32)value;
	return true;
}

static bool parse_ids(struct slice text, struct script_heading *heading)
{
	const char *slash = memchr(text.at, '/', text.len);
	s32 pid = -1, tid;

	if ((slash && !parse_id(slice_between(text.at, slash), &pid)) ||
	    !parse_id(slice_between(slash ? slash + 1 : text.at, slice_end(text)), &tid))
		return false;
	heading->pid = pid;
	heading->tid = tid;
	heading->has_id = true;
	return true;
}

static bool parse_cpu(struct slice text, s32 *cpu)
{
	if (text.len < 3 || !slice_starts(text, "[") || !slice_ends(text, "]"))
		return false;
	if (slice_starts(text, "[-")) {
		*cpu = -1;
		return true;
	}
	return parse_id((struct slice){ .at = text.at + 1, .len = text.len - 2 }, cpu);
}

static bool parse_time(struct slice text, u64 *time)
{
	char copy[32];

	if (text.len >= sizeof(copy) || !slice_ends(text, ":") || !memchr(text.at, '.', text.len))
		return false;
	memcpy(copy, text.at, text.len - 1);
	copy[text.len - 1] = '\0';
	return times_parse_decimal(copy, NSEC_PER_SEC, time, NULL);
}

static bool consists_of(struct slice text, const char *set)
{
	for (size_t i = 0; i < text.len; i++)
		if (!text.at[i] || !strchr(set, text.at[i]))
			return false;
	return true;
}

static bool is_event(struct slice text)
{
	return text.len > 1 && slice_ends(text, ":") && !slice_starts(text, "PERF_RECORD_");
}

/* As in 2024-01-31 23:59:59.123456. */
static bool is_time_of_day(struct slice date, struct slice time)
{
	return date.len == 10 && date.at[4] == '-' && date.at[7] == '-' &&
	       consists_of(date, "0123456789-") && time.len > 2 && time.at[2] == ':' &&
	       consists_of(time, "0123456789:.");
}

/* The fields misc and tod, which lie between the ids and the time. */
static size_t drop_extras(const struct words *words, size_t count)
{
	struct script_heading ignored;
	const struct word *at = words->at;

	if (count > 1 && is_time_of_day(at[count - 2].text, at[count - 1].text))
		count -= 2;
	if (count > 1 && consists_of(at[count - 1].text, "KUHGgMESp") &&
	    (parse_cpu(at[count - 2].text, &ignored.cpu) ||
	     parse_ids(at[count - 2].text, &ignored)))
		count--;
	return count;
}

/* -L prints the CPU without brackets, and only the padding tells that from a name and a tid. */
static bool ends_in_bare_cpu(const struct words *words, size_t count)
{
	const struct word *ids = &words->at[count - 2], *last = ids + 1;
	const char *slash = memchr(ids->text.at, '/', ids->text.len);
	struct script_heading ignored;
	u64 cpu;

	if (slash ? slash - words->start <= LATENCY_NAME_WIDTH + ID_WIDTH :
		    last->width >= ID_WIDTH || ids->width + (count == 2) < ID_WIDTH)
		return false;
	return last->width >= LATENCY_CPU_WIDTH && last->width > last->text.len &&
	       parse_number(last->text, 10, &cpu) && parse_ids(ids->text, &ignored);
}

/* A name can hold anything, so the first @count words are taken apart from their end. */
static void parse_front(const struct words *words, size_t count, struct script_heading *heading)
{
	count = drop_extras(words, count);
	heading->is_latency = count > 1 && ends_in_bare_cpu(words, count);
	if (count && parse_cpu(words->at[count - 1].text, &heading->cpu))
		count--;
	if (count && parse_ids(words->at[count - 1].text, heading))
		count--;
	if (count)
		heading->name =
			slice_between(words->at[0].text.at, slice_end(words->at[count - 1].text));
}

static void parse_after_time(struct slice rest, struct script_heading *heading)
{
	struct word first, second;
	u64 period;

	heading->rest = rest;
	take_word(&rest, &first);
	if (parse_number(first.text, 10, &period)) {
		struct slice after_period = rest;

		take_word(&rest, &second);
		if (!is_event(second.text) && first.width >= ADDRESS_WIDTH)
			return;
		heading->period = period;
		heading->rest = after_period;
		first = second;
	}
	if (is_event(first.text)) {
		heading->event = (struct slice){ .at = first.text.at, .len = first.text.len - 1 };
		heading->rest = rest;
	}
}

static bool parse_timed(const struct words *words, struct slice line,
			struct script_heading *heading)
{
	for (size_t i = 0; i < words->len; i++) {
		if (!parse_time(words->at[i].text, &heading->time))
			continue;
		parse_front(words, i, heading);
		parse_after_time(slice_between(slice_end(words->at[i].text), slice_end(line)),
				 heading);
		return true;
	}
	heading->time = 0;
	return false;
}

/* With no time between them, only its width or size tells a period from a tid. */
static void parse_untimed_front(const struct words *words, size_t count,
				struct script_heading *heading)
{
	const struct word *last = count ? &words->at[count - 1] : NULL;
	u64 period;
	s32 cpu;

	if (last && parse_number(last->text, 10, &period) &&
	    (last->width >= PERIOD_WIDTH || period > MAX_ID ||
	     (count > 1 && parse_cpu(last[-1].text, &cpu)))) {
		heading->period = period;
		count--;
	}
	parse_front(words, count, heading);
}

static bool is_address(const struct word *word)
{
	u64 address;

	return word->width >= ADDRESS_WIDTH && parse_number(word->text, 16, &address);
}

/* The heading's fields end at the event or, without one, at an address. */
static void parse_untimed(const struct words *words, struct slice line,
			  struct script_heading *heading)
{
	size_t count = 0, end = 1;

	for (size_t i = 0; i < words->len && !heading->event.len; i++) {
		struct slice text = words->at[i].text;

		/* The first word of a name may end with a colon too. */
		if (is_event(text) && (i || words->len == 1 || is_address(&words->at[1]))) {
			heading->event = (struct slice){ .at = text.at, .len = text.len - 1 };
			heading->rest = slice_between(slice_end(text), slice_end(line));
			count = i;
		}
	}
	if (!heading->event.len) {
		while (end < words->len && !is_address(&words->at[end]))
			end++;
		count = end;
		heading->rest = slice_between(slice_end(words->at[end - 1].text), slice_end(line));
	}
	parse_untimed_front(words, count, heading);
}

/* For a line that has no time, and starts with a hexadecimal word. */
static bool is_untabbed_frame(const struct words *words, struct slice line,
			      const struct script_heading *heading)
{
	bool id_follows = heading->has_id && heading->name.len == words->at[0].text.len;

	if (id_follows || script_inline_frame(heading).len)
		return false;
	return slice_ends(line, ")") ||
	       (!heading->event.len && slice_end(words->at[0].text) - line.at >= ADDRESS_WIDTH);
}

enum script_line script_classify(struct slice line, struct script_heading *heading)
{
	struct slice rest = line;
	struct words words;
	bool starts_as_frame;
	u64 address;

	if (!take_word(&rest, &words.at[0]))
		return SCRIPT_OTHER;
	starts_as_frame = parse_number(words.at[0].text, 16, &address);
	if (*line.at == '\t')
		return starts_as_frame ? SCRIPT_FRAME : SCRIPT_OTHER;
	words.start = line.at;
	for (words.len = 1; words.len < MAX_WORDS && take_word(&rest, &words.at[words.len]);)
		words.len++;

	/* Names such as "dd" and "cc1" are hexadecimal too, and an editor may have taken the tabs. */
	*heading = (struct script_heading){ .pid = -1, .tid = -1, .cpu = -1 };
	if (parse_timed(&words, line, heading))
		return SCRIPT_HEADING;
	parse_untimed(&words, line, heading);
	if (starts_as_frame && is_untabbed_frame(&words, line, heading))
		return SCRIPT_FRAME;
	if (heading->event.len && (heading->has_id || heading->period || heading->cpu >= 0 ||
				   !heading->rest.len || script_inline_frame(heading).len))
		return SCRIPT_HEADING;
	return SCRIPT_BARE_HEADING;
}

/* The end of the first "(FILE)" in @frame, or NULL. A C++ name has parentheses too. */
static const char *end_of_path(struct slice frame)
{
	const char *file = slice_find(frame, " (/"), *pseudo = slice_find(frame, " ([");
	const char *at = file && (!pseudo || file < pseudo) ? file : pseudo;

	for (size_t depth = 0; at && at < slice_end(frame); at++) {
		depth += *at == '(';
		if (*at == ')' && !--depth)
			return at + 1;
	}
	return NULL;
}

/* Fields such as insn, brstack and uregs follow the frame, some without a space. */
static struct slice without_later_fields(struct slice frame)
{
	static const char *const openings[] = { " ilen: ", " insn: ", " ABI:", " 0x" };
	const char *end;

	if (slice_ends(frame, ")"))
		return frame;
	end = end_of_path(frame);
	if (end)
		return slice_between(frame.at, end);
	for (size_t i = 0; i < ARRAY_SIZE(openings); i++)
		if (slice_find(frame, openings[i]))
			frame = slice_between(frame.at, slice_find(frame, openings[i]));
	return frame;
}

/* A data address or a tracepoint's fields may come first, and a physical address last. */
struct slice script_inline_frame(const struct script_heading *heading)
{
	struct slice rest = heading->rest, frame = { 0 };
	bool first = true;
	struct word word;
	u64 address;

	for (; take_word(&rest, &word); first = false) {
		if (!is_address(&word) &&
		    !(first && slice_ends(rest, ")") && parse_number(word.text, 16, &address)))
			continue;
		if (frame.len && !end_of_path(rest) &&
		    end_of_path(slice_between(frame.at, word.text.at)))
			break;
		frame = slice_between(word.text.at, slice_end(rest));
	}
	return without_later_fields(frame);
}
