// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/step_cache.h"

#include <endian.h>
#include <string.h>

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

static size_t place_of(u64 version, u64 address)
{
	return (address + (version << 24)) * GOLDEN_RATIO >> (64 - STEP_CACHE_BITS);
}

/* How far below the CFA the value is saved, or 0 if it is not. */
static u16 slot_of(struct unwind_value value)
{
	bool saved = value.kind == UNWIND_LOAD && value.base == UNWIND_CFA && !value.addend &&
		     value.offset <= -(int)sizeof(u64) && value.offset >= -UINT16_MAX;

	return saved ? (u16)-value.offset : 0;
}

/* False unless the register is saved on the stack, unchanged or lost. */
static bool add_register(struct cached_step *step, struct unwind_value value, u8 number, u8 bit)
{
	if (slot_of(value))
		step->restored |= bit;
	else if (value.kind == UNWIND_VALUE && value.base == number && !value.offset)
		step->kept |= bit;
	else
		return value.kind == UNWIND_UNKNOWN;
	return true;
}

void step_cache_add(struct step_cache *cache, u64 version, u64 address,
		    const struct unwind_rule *rule, struct step_registers registers)
{
	struct cached_step step = {
		.address = address,
		.version = version,
		.cfa = (u32)rule->cfa.offset,
		.returns = slot_of(rule->returns),
		.fp = slot_of(rule->fp),
		.spare = slot_of(rule->spare),
		.base = rule->cfa.base == registers.sp ? STEP_SP :
			rule->cfa.base == registers.fp ? STEP_FP :
							 0,
		.restored = STEP_SP,
	};

	step.reach = max(step.fp, step.spare);
	step.reach = max(step.reach, step.returns);
	if (!(rule->flags & ~(u64)UNWIND_HAS_RECORD) && rule->cfa.kind == UNWIND_VALUE &&
	    rule->cfa.offset >= 0 && step.base && step.returns &&
	    add_register(&step, rule->fp, registers.fp, STEP_FP) &&
	    add_register(&step, rule->spare, registers.spare, STEP_SPARE))
		cache->steps[place_of(version, address)] = step;
}

static u64 word_at(const char *at)
{
	u64 word;

	memcpy(&word, at, sizeof(word));
	return le64toh(word);
}

size_t step_cache_walk(const struct step_cache *cache, struct step_walk *walk,
		       struct unwind_frame *frames, size_t most)
{
	struct step_walk now = *walk; /* a copy, so that it can stay in registers */
	struct unwind_frame *frame = frames;

	for (; frame < frames + most; frame++) {
		const struct cached_step *step = &cache->steps[place_of(now.version, now.address)];
		u64 cfa = (step->base == STEP_SP ? now.sp : now.fp) + step->cfa;
		u64 offset = cfa - now.stack_start, caller;
		const char *top;

		if (step->address != now.address || step->version != now.version ||
		    !(now.known & step->base) || offset > now.stack.len || offset < step->reach ||
		    cfa - step->returns <= now.last_slot)
			break;
		top = now.stack.at + offset;
		caller = word_at(top - step->returns) & now.address_mask;
		if (!caller)
			break;
		*frame = (struct unwind_frame){ .address = now.address,
						.sp = now.known & STEP_SP ? now.sp : 0,
						.is_return = true };
		now.address = caller;
		now.sp = cfa;
		now.last_slot = cfa - step->returns;
		if (step->fp)
			now.fp = word_at(top - step->fp);
		if (step->spare)
			now.spare = word_at(top - step->spare);
		now.known = (now.known & step->kept) | step->restored;
	}
	*walk = now;
	return (size_t)(frame - frames);
}
