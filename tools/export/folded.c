// SPDX-License-Identifier: GPL-2.0-or-later
/* Folded stacks, as flame graph tools read them: "host;...;task;outermost;...;leaf COUNT". */
#include <string.h>

#include "base/intern.h"
#include "base/text.h"
#include "capture/runtime_frame.h"
#include "export/export.h"
#include "profile/profile.h"

/* Lines are kept as numbers of words until they are written: their text is ten times larger. */
struct folding {
	struct intern words;
	struct intern lines;
	VEC(u64) counts; /* of each line */
	bool counts_waits; /* in nanoseconds, which are written as microseconds */
	u32 *word_of_function; /* plus 1 */
	struct table word_of_state; /* its places and its name, plus 1 */
	struct buf text, scratch;
};

static void folding_deinit(struct folding *folding)
{
	intern_deinit(&folding->words);
	intern_deinit(&folding->lines);
	vec_deinit(&folding->counts);
	free(folding->word_of_function);
	table_deinit(&folding->word_of_state);
	buf_deinit(&folding->text);
	buf_deinit(&folding->scratch);
}

/* C0 and C1 controls, and the separators at which some readers split lines. */
static bool is_control(const u8 *at, size_t len)
{
	return *at < ' ' || *at == 0x7f || (len == 2 && at[0] == 0xc2 && at[1] < 0xa0) ||
	       (len == 3 && at[0] == 0xe2 && at[1] == 0x80 && (at[2] == 0xa8 || at[2] == 0xa9));
}

static void add_clean(struct buf *buf, const char *text)
{
	for (size_t left = strlen(text), len; left; text += len, left -= len) {
		len = text_char_len(text, left);
		if (!len)
			buf_add_str(buf, REPLACEMENT_CHARACTER);
		else if (is_control((const u8 *)text, len))
			buf_add_char(buf, '?');
		else
			buf_add(buf, *text == ';' ? ":" : text, len);
		len = len ?: 1;
	}
}

/* These give a word's number plus 1, or 0 without memory. */
static u32 take_word(struct folding *folding)
{
	size_t len = folding->text.len;

	folding->text.len = 0;
	return folding->text.failed ? 0 : intern_add(&folding->words, folding->text.data, len) + 1;
}

static u32 task_word(struct folding *folding, const struct profile *profile,
		     const struct profile_stack *stack)
{
	u32 word = (u32)table_get(&folding->word_of_state, (uintptr_t)stack->state);

	if (word)
		return word;
	for (u32 i = 0; i < profile_nr_places(profile, stack->state); i++) {
		folding->scratch.len = 0;
		profile_add_place(&folding->scratch, profile, stack->state, i);
		add_clean(&folding->text, buf_str(&folding->scratch));
		buf_add_char(&folding->text, ';');
	}
	add_clean(&folding->text, profile_task_name(stack));
	word = take_word(folding);
	return word && table_put(&folding->word_of_state, (uintptr_t)stack->state, word) ? word : 0;
}

static void add_language(struct buf *buf, const struct profile_frame *frame)
{
	buf_printf(buf, " [%s%s", language_name(frame->language), *frame->source ? ":" : "");
	add_clean(buf, basename(frame->source));
	buf_add_char(buf, ']');
}

static u32 frame_word(struct folding *folding, const struct profile_frame *frame)
{
	u32 *word = &folding->word_of_function[frame->function_id];

	if (!*word) {
		add_clean(&folding->text, frame->function);
		if (frame->language)
			add_language(&folding->text, frame);
		*word = take_word(folding);
	}
	return *word;
}

static bool add_stack(struct folding *folding, const struct profile *profile,
		      const struct profile_stack *stack)
{
	struct profile_stack shown = profile_shown_stack(profile, stack);
	u32 word = task_word(folding, profile, &shown), count = stack->nr_frames + 1, *line, number;

	folding->scratch.len = 0;
	line = (u32 *)(void *)buf_reserve(&folding->scratch, count * sizeof(u32));
	if (!word || !line)
		return false;
	line[0] = word - 1;
	for (u32 i = 1; i < count; i++) {
		word = frame_word(folding, &profile->frames.at[stack->frames[count - 1 - i]]);
		if (!word)
			return false;
		line[i] = word - 1;
	}
	number = intern_add(&folding->lines, line, count * sizeof(u32));
	if (number == INTERN_NONE ||
	    (number == folding->counts.len && !vec_push(&folding->counts, 0)))
		return false;
	folding->counts.at[number] +=
		profile->periods_vary || folding->counts_waits ? stack->weight : stack->samples;
	return true;
}

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct folding *folding = context;
	u32 a = *(const u32 *)left, b = *(const u32 *)right;
	const u32 *first = intern_get(&folding->lines, a), *second = intern_get(&folding->lines, b);
	size_t a_size = intern_size(&folding->lines, a), b_size = intern_size(&folding->lines, b);

	for (size_t i = 0; i < min(a_size, b_size) / sizeof(u32); i++)
		if (first[i] != second[i])
			return strcmp(intern_get(&folding->words, first[i]),
				      intern_get(&folding->words, second[i]));
	return compare(a_size, b_size);
}

static void add_line(struct buf *buf, const struct folding *folding, u32 number)
{
	const u32 *line = intern_get(&folding->lines, number);
	size_t count = intern_size(&folding->lines, number) / sizeof(u32);
	u64 amount = folding->counts.at[number];

	for (size_t i = 0; i < count; i++) {
		buf_add(buf, intern_get(&folding->words, line[i]),
			intern_size(&folding->words, line[i]));
		buf_add_char(buf, i + 1 < count ? ';' : ' ');
	}
	buf_add_u64(buf, folding->counts_waits ?
				 max((amount + NSEC_PER_USEC / 2) / NSEC_PER_USEC, 1ULL) :
				 amount);
	buf_add_char(buf, '\n');
}

static struct error *write_folded(const struct export_job *job, struct output *out)
{
	CLEANUP(folding_deinit) struct folding folding = { 0 };
	const struct profile *profile = job->profile;
	AUTO_FREE u32 *order = calloc(profile->stacks.len + 1, sizeof(u32));
	struct error *err = NULL;

	folding.counts_waits = profile_counts_waits(profile);
	folding.word_of_function = calloc(profile->nr_functions + 1, sizeof(u32));
	if (!order || !folding.word_of_function)
		return error_oom();
	vec_for_each(stack, &profile->stacks)
		if (!add_stack(&folding, profile, stack))
			return error_oom();
	for (u32 i = 0; i < folding.counts.len; i++)
		order[i] = i;
	qsort_r(order, folding.counts.len, sizeof(u32), compare_lines, &folding);
	for (u32 i = 0; i < folding.counts.len && !err; i++) {
		add_line(&out->buf, &folding, order[i]);
		job->progress(i, folding.counts.len);
		err = output_drain(out);
	}
	return err;
}

const struct exporter folded_exporter = {
	.name = "folded",
	.suffix = ".folded",
	.write = write_folded,
};
