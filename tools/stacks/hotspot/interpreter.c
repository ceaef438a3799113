// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An interpreted frame is found by rbp, except while it is being made or removed: then rbp is the
 * caller's. This finds those stretches in the interpreter's code, which the JVM generates as it starts.
 */
#include "elf/instruction.h"
#include "stacks/hotspot/internal.h"

#define MAX_INTERPRETER ((size_t)4 << 20)
#define MAX_SPANS 1024
#define MAX_EXIT 64 /* instructions */
#define NO_REGISTER 0xff
#define POP_RAX 0x58
#define BEGIN_FRAME "\x50\x55\x48\x8b\xec" /* push rax; push rbp; mov rbp, rsp */

/* From an instruction's numbers to DWARF's. */
static const u8 registers[16] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

static void add_span(struct jvm *jvm, u64 start, u64 end, u8 returns, u8 sender)
{
	struct frameless_span span = {
		.start = start, .end = end, .returns = returns, .sender = sender
	};

	jvm->memory.failed |= jvm->spans.len == MAX_SPANS || !vec_push(&jvm->spans, span);
}

/* The return address moves to rax while the locals are pushed. An intrinsic makes no frame. */
static void add_entry(struct jvm *jvm, struct slice code, u64 address)
{
	const char *begins = slice_find(code, BEGIN_FRAME);
	size_t end = begins ? (size_t)(begins - code.at) : code.len, popped = end;

	for (size_t at = 0; begins && at < end; at += decode_x86_64(slice_from(code, at)).length)
		if (code.at[at] == POP_RAX)
			popped = at + 1;
	add_span(jvm, address, address + popped, X86_64_SP, X86_64_R13);
	if (begins)
		add_span(jvm, address + popped, address + end + strlen(BEGIN_FRAME), X86_64_AX,
			 X86_64_R13);
}

/* After a "leave", the return address is popped, rsp is set from a register, and a jump follows. */
static void add_exit(struct jvm *jvm, struct slice code, u64 address)
{
	u8 returns = NO_REGISTER, sender = NO_REGISTER;
	size_t at = 0, popped = 0;

	for (size_t i = 0; i < MAX_EXIT && at < code.len; i++) {
		struct instruction in = decode_x86_64(slice_from(code, at));
		u8 number = registers[(code.at[at + in.length - 1] & 7) |
				      (in.length > 1 && (code.at[at] & 1) ? 8 : 0)];

		at += in.length;
		if (in.effect == EFFECT_RESTORE && !popped) {
			returns = number;
			popped = at;
		}
		if (in.effect == EFFECT_LOSE_SP && popped && sender == NO_REGISTER)
			sender = number;
		if (in.flow == FLOW_INDIRECT || in.flow == FLOW_RETURN)
			break;
	}
	if (sender == NO_REGISTER)
		return;
	add_span(jvm, address, address + popped, X86_64_SP, sender);
	add_span(jvm, address + popped, address + at, returns, sender);
}

static void add_codelet(struct jvm *jvm, struct slice codelet, u64 address)
{
	const struct jvm_layout *layout = &jvm->layout;
	size_t at = layout->codelet_size;
	char description[32];

	jvm_read_text(&jvm->memory, jvm_field(codelet, layout->codelet_description, sizeof(u64)),
		      description, sizeof(description));
	/* The code is aligned, by a rule that differs between versions. The gap is never written. */
	while (at < codelet.len && (!codelet.at[at] || codelet.at[at] == '\xcc'))
		at++;
	if (strstr(description, "method entry point"))
		add_entry(jvm, slice_from(codelet, at), address + at);
	while (at < codelet.len) {
		struct instruction in = decode_x86_64(slice_from(codelet, at));

		at += in.length;
		if (in.effect == EFFECT_LEAVE)
			add_exit(jvm, slice_from(codelet, at), address + at);
	}
}

void jvm_read_interpreter(struct jvm *jvm)
{
	const struct jvm_layout *layout = &jvm->layout;
	struct jvm_memory *memory = &jvm->memory;
	u64 queue = jvm_read_word(memory, layout->interpreter);
	u64 start = jvm_read_word(memory, queue + layout->queue_buffer);
	u64 end = start + jvm_read_number(memory, queue + layout->queue_end, sizeof(u32));
	AUTO_FREE char *copy = jvm_read_range(memory, start, end, MAX_INTERPRETER);
	struct slice rest = { .at = copy, .len = end - start };

	jvm->interpreter = (struct jvm_range){ .start = start, .end = end };
	jvm->spans.len = 0;
	while (!memory->failed && rest.len) {
		size_t size = jvm_field(rest, layout->codelet_length, sizeof(u32));

		memory->failed = size <= layout->codelet_size || size > rest.len;
		if (memory->failed)
			return;
		add_codelet(jvm, (struct slice){ .at = rest.at, .len = size }, end - rest.len);
		rest = slice_from(rest, size);
	}
}

const struct frameless_span *jvm_find_span(const struct jvm *jvm, u64 pc)
{
	size_t at = partition_point(i, 0, jvm->spans.len, jvm->spans.at[i].end <= pc);

	return at < jvm->spans.len && jvm->spans.at[at].start <= pc ? &jvm->spans.at[at] : NULL;
}
