// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/cursor.h"
#include "elf/instruction.h"
#include "elf/unwind_rule.h"

#define NOP 0xd503201f
#define SVC 0xd4000001
#define LOAD_X8(number) (0xd2800008 | (number) << 5)
#define NR_EXIT 93
#define NR_RT_SIGRETURN 139

static s64 signed_bits(u32 word, unsigned int low, unsigned int count)
{
	return (s32)(word << (32 - low - count)) >> (32 - count);
}

static void set_target(struct instruction *out, u8 flow, s64 words)
{
	out->flow = flow;
	out->has_target = true;
	out->target = words * 4;
}

static void find_flow(u32 word, struct instruction *out)
{
	u32 target = word >> 5 & 31;

	if ((word & 0x7c000000) == 0x14000000) /* b, bl */
		set_target(out, word >> 31 ? FLOW_CALL : FLOW_JUMP, signed_bits(word, 0, 26));
	else if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) /* b.cond, cbz */
		set_target(out, FLOW_BRANCH, signed_bits(word, 5, 19));
	else if ((word & 0x7e000000) == 0x36000000) /* tbz */
		set_target(out, FLOW_BRANCH, signed_bits(word, 5, 14));
	else if (word >> 16 == 0xd61f) /* br: PLT stubs and veneers go through x16 or x17 */
		out->flow = target == 16 || target == 17 ? FLOW_RETURN : FLOW_INDIRECT;
	else if (word >> 16 == 0xd63f) /* blr */
		out->flow = FLOW_CALL;
	else if (word >> 16 == 0xd65f) /* ret */
		out->flow = FLOW_RETURN;
	else if (word >> 21 == 0x6a1 || !(word >> 16)) /* brk, udf */
		out->flow = FLOW_TRAP;
	else if (word == NOP)
		out->flow = FLOW_PADDING;
}

/* A load or store at the stack pointer. Its @second register is ARM64_SP if it has none. */
static void transfer(struct instruction *out, u32 word, u32 second, s64 offset, bool writes_back)
{
	bool is_general = !(word >> 26 & 1) && (word >> 31);

	out->effect = word >> 22 & 1 ? EFFECT_RESTORE : EFFECT_SAVE;
	out->growth = writes_back ? -offset : 0;
	out->offset = writes_back ? 0 : offset;
	if (!is_general)
		return;
	out->fp_word = (word & 31) == ARM64_FP ? 1 : second == ARM64_FP ? 2 : 0;
	out->link_word = (word & 31) == ARM64_LINK ? 1 : second == ARM64_LINK ? 2 : 0;
}

static void find_effect(u32 word, struct instruction *out)
{
	u32 to = word & 31, from = word >> 5 & 31;
	s64 immediate = (s64)(word >> 10 & 0xfff) << (word >> 22 & 1 ? 12 : 0);

	if ((word & 0xbf800000) == 0x91000000) { /* add or sub with an immediate */
		out->offset = word >> 30 & 1 ? -immediate : immediate;
		if (to == ARM64_SP && from == ARM64_SP)
			out->growth = -out->offset;
		else if (to == ARM64_SP)
			out->effect = from == ARM64_FP ? EFFECT_SP_FROM_FP : EFFECT_LOSE_SP;
		else if (to == ARM64_FP && from == ARM64_SP)
			out->effect = EFFECT_SET_FP;
	} else if (to == ARM64_SP && ((word & 0xbfe00000) == 0x8b200000 || word >> 23 == 0x124)) {
		out->effect = EFFECT_LOSE_SP; /* add or sub with a register; and */
	} else if (from != ARM64_SP) {
		return;
	} else if ((word & 0x3a000000) == 0x28000000) { /* stp, ldp */
		s64 size = 4 << (word >> 26 & 1 ? word >> 30 : word >> 31);

		transfer(out, word, word >> 10 & 31, signed_bits(word, 15, 7) * size,
			 word >> 23 & 1);
	} else if ((word & 0x3b200400) ==
		   0x38000400) { /* str or ldr that moves the stack pointer */
		transfer(out, word, ARM64_SP, signed_bits(word, 12, 9), true);
	} else if (word >> 23 == 0x1f2) { /* str or ldr of 64 bits */
		transfer(out, word, ARM64_SP, (s64)(word >> 10 & 0xfff) * 8, false);
	}
}

struct instruction decode_arm64(struct slice code)
{
	struct cursor c = { .at = code.at, .left = code.len };
	struct instruction out = { .length = 4 };
	u32 word = cursor_u32(&c);

	if (c.overrun)
		return (struct instruction){ .length = 1, .flow = FLOW_INVALID };
	if (cursor_u32(&c) == SVC && (word == LOAD_X8(NR_RT_SIGRETURN) || word == LOAD_X8(NR_EXIT)))
		return (struct instruction){ .length = 8,
					     .flow = word == LOAD_X8(NR_EXIT) ? FLOW_TRAP :
										FLOW_SIGRETURN };
	find_flow(word, &out);
	find_effect(word, &out);
	return out;
}
