// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds samples to the sum: the work that is done for every sample. */
#include <errno.h>
#include <string.h>

#include "base/hash.h"
#include "base/temporary.h"
#include "capture/record.h"
#include "profile/sum.h"

#define SPOOL "the temporary file for stacks that must wait (TMPDIR names its place)"

struct pending_sample {
	struct sample_context context;
	size_t slot; /* in profile->samples */
};

static struct error *spool(struct stack_sum *sum, const struct nsd_sample *sample,
			   const struct pending_sample *pending)
{
	struct address_space *space = pending->context.space;

	if (!sum->spool) {
		int fd;
		struct error *err = temporary_open(&fd);

		if (err)
			return err;
		sum->spool = fdopen(fd, "w+");
		if (!sum->spool)
			return error_errno(SPOOL);
	}
	if (space &&
	    (!sum->spooled_spaces.len ||
	     sum->spooled_spaces.at[sum->spooled_spaces.len - 1] != space) &&
	    !vec_push(&sum->spooled_spaces, address_space_get(space)))
		return error_oom();
	if (fwrite(pending, sizeof(*pending), 1, sum->spool) != 1 ||
	    fwrite(sample, sample->header.size, 1, sum->spool) != 1)
		return error_errno(SPOOL);
	return NULL;
}

static void count(struct profile *profile, const struct nsd_sample *sample, size_t slot, u32 number)
{
	struct stack_total *total = &profile->sum->totals.at[number];

	total->samples++;
	total->weight += sample_weight(sample);
	total->first_time = min(total->first_time, sample->header.timestamp);
	total->last_time = max(total->last_time, sample->header.timestamp);
	if (profile->sum->timeline)
		profile->samples.at[slot].stack = number;
}

/* Counts the sample and sets *@number to that of its key, unless it has to wait. */
static struct error *add(struct profile *profile, const struct nsd_sample *sample,
			 const struct pending_sample *pending, u32 *number)
{
	struct stack_sum *sum = profile->sum;
	const struct stack_key *key;
	struct error *err = symbolizer_locate(sum->symbolizer, sample, &pending->context, &key);

	if (err || !key)
		return err ?: spool(sum, sample, pending);
	*number = intern_add(&sum->keys, key, sizeof(*key) + key->depth * sizeof(u32));
	if (*number == INTERN_NONE ||
	    (*number == sum->totals.len &&
	     !vec_push(&sum->totals, (struct stack_total){ .first_time = TIME_MAX })))
		return error_oom();
	count(profile, sample, pending->slot, *number);
	return NULL;
}

/*
 * Looking up each address costs a cache miss, and most chains have been seen before. So keys are
 * also found by 96 bits of hash of the chain and of all that its meaning depends on.
 */
struct fingerprint {
	u64 key;
	u32 check;
};

static struct fingerprint take_fingerprint(const struct symbolizer *symbolizer,
					   const struct nsd_sample *sample,
					   const struct sample_context *context)
{
	u64 setting[] = { (uintptr_t)context->state, context->space ? context->space->version : 0,
			  symbolizer->file_pieces,
			  table_key(sample->nr_kernel, (u32)sample->number << 16 | sample->flags) };
	const void *chain = record_bytes(sample, sample->chain);

	return (struct fingerprint){
		.key = hash_bytes(chain, sample->chain.size,
				  hash_bytes(setting, sizeof(setting), 0)),
		.check = (u32)hash_bytes(chain, sample->chain.size,
					 hash_bytes(setting, sizeof(setting), 1)),
	};
}

static struct error *add_chain(struct profile *profile, const struct nsd_sample *sample,
			       const struct pending_sample *pending)
{
	struct stack_sum *sum = profile->sum;
	struct fingerprint print = take_fingerprint(sum->symbolizer, sample, &pending->context);
	u64 known = table_get(&sum->recent, print.key);
	u32 number = (u32)known - 1;
	struct error *err;

	if (known && known >> 32 == print.check) {
		count(profile, sample, pending->slot, number);
		return NULL;
	}
	err = add(profile, sample, pending, &number);
	/* Every new mapping leaves entries that nothing will match again. */
	if (sum->recent.len > 2 * sum->totals.len)
		table_deinit(&sum->recent);
	if (!err && !table_put(&sum->recent, print.key, table_key(print.check, number + 1)))
		return error_oom();
	return err;
}

struct error *sum_add_sample(struct profile *profile, const struct model *model,
			     const struct nsd_sample *sample, const struct task_state *state)
{
	struct stack_sum *sum = profile->sum;
	const struct symbolizer *symbolizer = sum->symbolizer;
	const struct task *leader = state->task->leader;
	struct pending_sample pending = {
		.context = { .model = model, .state = state, .can_wait = true },
		.slot = profile->samples.len,
	};
	u64 weight = sample_weight(sample);
	u32 number;

	if (model->info.period < weight)
		return error_new(EOVERFLOW,
				 "the input is damaged: its periods add up past 64 bits");
	if (state->task != model->idle) {
		s32 pid = sample->pid > 0 ? sample->pid : task_pid(leader);

		pending.context.space = maps_find(&symbolizer->maps, pid, leader->start_time);
		pending.context.image = maps_find_image(&symbolizer->maps, pid, leader->start_time);
	}
	if (sum->timeline &&
	    !vec_push(&profile->samples, (struct profile_sample){ .time = sample->header.timestamp,
								  .period = weight,
								  .cpu = sample->cpu }))
		return error_oom();
	profile->periods_vary |= sum->last_weight && sum->last_weight != weight;
	sum->last_weight = weight;
	if (!sum->totals.len && !profile->is_wall && sample->number < symbolizer->events.len) {
		const struct sampled_event *event = &symbolizer->events.at[sample->number];

		profile->event = event->name;
		profile->frequency = event->frequency;
		profile->event_period = event->period;
	}
	/* What its addresses meant at that moment is told later. */
	if (image_has_jitdump(pending.context.image))
		return spool(sum, sample, &pending);
	if (sample->regs.size && symbolizer_can_unwind(symbolizer, model, sample))
		return add(profile, sample, &pending, &number);
	return add_chain(profile, sample, &pending);
}

struct error *sum_drain_spool(struct profile *profile)
{
	FILE *file = profile->sum->spool;
	AUTO_FREE struct nsd_header *rec = file ? malloc(2 * NSD_RECORD_MAX) : NULL;
	struct pending_sample pending;
	struct error *err = NULL;
	u32 number;

	if (!rec)
		return file ? error_oom() : NULL;
	if (fflush(file) || fseek(file, 0, SEEK_SET))
		return error_errno(SPOOL);
	while (!err && fread(&pending, sizeof(pending), 1, file) == 1) {
		if (fread(rec, sizeof(*rec), 1, file) != 1 ||
		    fread(rec + 1, rec->size - sizeof(*rec), 1, file) != 1)
			return error_errno(SPOOL);
		pending.context.can_wait = false;
		err = add(profile, record_as(rec, nsd_sample), &pending, &number);
	}
	return err ?: ferror(file) ? error_errno(SPOOL) : NULL;
}
