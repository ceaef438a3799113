// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reports the part of a deep user stack that perf's copy leaves out, as module/stacks.c does. It
 * knows the stacks of C libraries, but not Go's or alternate signal stacks.
 */
#include "live/bpf/tracer.bpf.h"

#define PERF_EV_CAP_SOFTWARE 0x1
#define PERF_COUNT_SW_TASK_CLOCK 1
#define PERF_SAMPLE_STACK_USER (1 << 13)
#define PERF_SAMPLE_REGS_ABI_64 2

/* No piece crosses a page, since each page may be missing. */
#define PIECE_MAX 4096
#define PIECES_MAX (NSD_STACK_MAX / PIECE_MAX + 1)

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct perf_event___kernel {
	struct {
		__u64 config, sample_type;
	} attr;
	int event_caps;
	struct perf_event___kernel *parent;
	struct task_struct *owner;
};

struct perf_sample_data {
	__u64 time, stack_user_size;
	struct {
		__u64 abi;
		void *regs;
	} regs_user;
};
#pragma clang attribute pop

/* From Linux 6.4 on, the kernel changes a clock's attr.type. */
static __always_inline bool is_readers_clock(struct perf_event___kernel *event)
{
	struct perf_event___kernel *opened = BPF_CORE_READ(event, parent) ?: event;

	return BPF_CORE_READ(event, attr.sample_type) & PERF_SAMPLE_STACK_USER &&
	       BPF_CORE_READ(event, event_caps) & PERF_EV_CAP_SOFTWARE &&
	       BPF_CORE_READ(event, attr.config) <= PERF_COUNT_SW_TASK_CLOCK &&
	       (__u64)BPF_CORE_READ(opened, owner, signal) == globals.process;
}

/* 0 if it is not known. On x86-64, a C library's thread pointer points at itself. */
static __always_inline __u64 stack_size(struct task_struct *task, __u64 sp)
{
	__u64 size = stack_in_use(task, sp, 0);
#ifdef __TARGET_ARCH_x86
	__u64 end = sp + size, word = 0;

	if (size && end != BPF_CORE_READ(task, mm, start_stack) &&
	    (bpf_probe_read_user(&word, sizeof(word), (const void *)end) || word != end))
		return 0;
#endif
	return size;
}

/* perf's copy stops at the first page that is not in memory. */
static __always_inline bool is_in_memory(__u64 sp, __u64 size)
{
	__u64 page = sp & ~(PIECE_MAX - 1ULL);
	char byte;

	for (__u32 i = 0; i < PIECES_MAX && page < sp + size; i++, page += PIECE_MAX)
		if (bpf_probe_read_user(&byte, 1, (const void *)page))
			return false;
	return true;
}

/* Sends the piece at the draft's offset, and moves that on. False after the last, or a loss. */
__noinline int send_piece(void)
{
	struct task_report *report = draft_of(0);
	struct nsd_stack_piece *piece;
	__u64 from, size;

	if (!report)
		return false;
	piece = &report->event.piece;
	from = piece->sp + piece->offset;
	size = PIECE_MAX - from % PIECE_MAX;
	if (size > piece->stack_size - piece->offset)
		size = piece->stack_size - piece->offset;
	barrier_var(size);
	if (!size || size > PIECE_MAX)
		return false;
	piece->header.size = size;
	report->used = bpf_probe_read_user(report->data, size, (const void *)from) ? 0 : size;
	if (!send_report(0, 1, WAKE_WHEN_FULL))
		return false;
	piece->offset += size;
	return true;
}

/* perf_output_sample() is called with room in perf's ring, so each piece has a sample. */
SEC("kprobe")
int on_sample(__u64 *registers)
{
	struct perf_sample_data *data = (struct perf_sample_data *)registers[REGS_THIRD_ARGUMENT];
	struct task_struct *task = current_task();
	struct task_report *report;
	__u64 sp, size, copied;

	if (!is_readers_clock((struct perf_event___kernel *)registers[REGS_FOURTH_ARGUMENT]) ||
	    BPF_CORE_READ(data, regs_user.abi) != PERF_SAMPLE_REGS_ABI_64)
		return 0;
	sp = (__u64)pointer_at(BPF_CORE_READ(data, regs_user.regs), REGS_SP);
	size = (stack_size(task, sp) + 7) & ~7ULL;
	size = size < NSD_STACK_MAX ? size : NSD_STACK_MAX;
	copied = BPF_CORE_READ(data, stack_user_size);
	copied = copied < size ? copied : size;
	if (!is_in_memory(sp, copied))
		copied = 0;
	report =
		copied < size && !(sp % NSD_RECORD_ALIGN) ? begin_report(0, NSD_STACK_PIECE) : NULL;
	if (!report)
		return 0;
	report->event.piece.tid = reader_id(BPF_CORE_READ(task, thread_pid));
	if (!report->event.piece.tid)
		return 0;
	report->event.piece.since = BPF_CORE_READ(data, time);
	report->event.piece.sp = sp;
	report->event.piece.cpu = bpf_get_smp_processor_id();
	report->event.piece.offset = copied;
	report->event.piece.stack_size = size;
	for (__u32 i = 0; i < PIECES_MAX && send_piece(); i++)
		;
	return 0;
}
