// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/off_cpu/wait_samples.h"

#include <string.h>
#include <sys/user.h>

#include <linux/perf_event.h>

#include <nsstatedump/abi.h>

#define WORD sizeof(u64)

/* A task's user space at the moment that it entered the kernel. */
struct user_state {
	u64 regs[WAIT_REGS]; /* as perf gives those of SAMPLER_REGS */
	size_t nr_regs;
	u64 ip, fp;
	bool is_32_bit;
	struct system_call call;
	const u8 *stack; /* from the stack pointer up */
	size_t stack_size;
};

#if defined(__x86_64__)
#define CODE_SEGMENT_32 0x23

/* The kernel's struct pt_regs is the start of ptrace's struct. */
static void take_regs(const u64 *saved, struct user_state *user)
{
	const struct user_regs_struct *it = (const void *)saved;
	const u64 regs[] = { it->rax,	  it->rbx,     it->rcx, it->rdx, it->rsi,
			     it->rdi,	  it->rbp,     it->rsp, it->rip, it->eflags,
			     (u16)it->cs, (u16)it->ss, it->r8,	it->r9,	 it->r10,
			     it->r11,	  it->r12,     it->r13, it->r14, it->r15 };

	*user = (struct user_state){
		.nr_regs = ARRAY_SIZE(regs),
		.ip = it->rip,
		.fp = it->rbp,
		.is_32_bit = (u16)it->cs == CODE_SEGMENT_32,
		.call = { .number = (int)it->orig_rax,
			  .args = { it->rdi, it->rsi, it->rdx, it->r10 },
			  .sp = it->rsp },
	};
	memcpy(user->regs, regs, sizeof(regs));
}
#elif defined(__aarch64__)
#define FRAME_POINTER 29
#define MODE_32_BIT 0x10

struct saved_regs {
	struct user_regs_struct user;
	u64 first_argument;
	s32 system_call;
};

static void take_regs(const u64 *saved, struct user_state *user)
{
	const struct saved_regs *it = (const void *)saved;

	*user = (struct user_state){
		.nr_regs = offsetof(struct user_regs_struct, pstate) / WORD,
		.ip = it->user.pc,
		.fp = it->user.regs[FRAME_POINTER],
		.is_32_bit = it->user.pstate & MODE_32_BIT,
		.call = { .number = it->system_call,
			  .args = { it->first_argument, saved[1], saved[2], saved[3] },
			  .sp = it->user.sp },
	};
	memcpy(user->regs, saved, user->nr_regs * WORD);
}
#else
static void take_regs(const u64 *saved, struct user_state *user)
{
	*user = (struct user_state){ 0 };
}
#endif

static void take_user_state(const struct wait_report *report, struct user_state *user)
{
	size_t skipped, blocks = report->nr_blocks;

	take_regs(report->regs, user);
	if (user->is_32_bit && user->call.number != NO_SYSTEM_CALL)
		user->call.number = FOREIGN_SYSTEM_CALL;
	while (blocks && report->unread_blocks >> (blocks - 1) & 1)
		blocks--;
	skipped = user->call.sp % WAIT_BLOCK;
	user->stack = (const u8 *)report->blocks + skipped;
	user->stack_size = blocks ? (blocks * WAIT_BLOCK - skipped) / WORD * WORD : 0;
}

/* As the kernel does for perf's samples, but only within the copy. Returns the number of frames. */
static size_t walk_frame_pointers(const struct user_state *user, u64 chain[PERF_MAX_STACK_DEPTH])
{
	size_t count = 1;

	chain[0] = user->ip;
	for (u64 fp = user->fp, frame[2]; !user->is_32_bit && count < PERF_MAX_STACK_DEPTH;
	     fp = frame[0]) {
		u64 offset = fp - user->call.sp;

		if (offset >= user->stack_size || user->stack_size - offset < sizeof(frame))
			break;
		memcpy(frame, user->stack + offset, sizeof(frame));
		chain[count++] = frame[1];
		if (frame[0] <= fp)
			break;
	}
	return count;
}

/* A large local variable can leave pages untouched. As zeros they would read as the stack's end. */
static struct nsd_span add_stack(const struct wait_report *report, const struct user_state *user,
				 size_t most, size_t at, struct buf *out)
{
	struct nsd_span span = record_add_bytes(out, at, user->stack, min(user->stack_size, most));
	size_t skipped = user->call.sp % WAIT_BLOCK;

	for (u64 unread = out->failed ? 0 : report->unread_blocks; unread; unread &= unread - 1) {
		size_t block = (size_t)__builtin_ctzll(unread) * WAIT_BLOCK;
		size_t from = max(block, skipped) - skipped;
		size_t to = min(block + WAIT_BLOCK - skipped, (size_t)span.size);

		if (from < to)
			memset(out->data + at + span.offset + from, NSD_STACK_FILL, to - from);
	}
	return span;
}

void wait_put_samples(const struct wait_report *report, const struct off_cpu_options *options,
		      u64 time, struct buf *out)
{
	u64 chain[WAIT_KERNEL_FRAMES + PERF_MAX_STACK_DEPTH];
	struct {
		enum nsd_wait kind;
		u64 length;
	} parts[] = { { NSD_WAIT_SLEEPING, report->asleep },
		      { NSD_WAIT_THROTTLED, report->throttled },
		      { NSD_WAIT_RUNNABLE, report->queued - report->throttled } };
	struct user_state user = { 0 };
	size_t nr_user = 0;

	memcpy(chain, report->kernel, report->nr_kernel * WORD);
	if (report->nr_blocks) {
		take_user_state(report, &user);
		nr_user = walk_frame_pointers(&user, chain + report->nr_kernel);
	}
	parts[0].kind = wait_classify(report, nr_user ? &user.call : NULL);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		struct nsd_sample sample = {
			.tid = report->tid,
			.pid = report->pid,
			.period = parts[i].length,
			.cpu = report->cpu,
			.number = options->number,
			.nr_kernel = report->nr_kernel,
			.flags = (u16)(parts[i].kind << NSD_SAMPLE_WAIT_SHIFT |
				       (user.is_32_bit ? NSD_SAMPLE_REGS_32 : 0) |
				       (nr_user == PERF_MAX_STACK_DEPTH ? NSD_SAMPLE_CUT : 0)),
		};
		size_t at;

		if (!sample.period)
			continue;
		at = record_begin(out, NSD_SAMPLE);
		sample.chain =
			record_add_bytes(out, at, chain, (report->nr_kernel + nr_user) * WORD);
		if (nr_user && options->stack_size) {
			sample.regs = record_add_bytes(out, at, user.regs, user.nr_regs * WORD);
			sample.stack = add_stack(report, &user, options->stack_size, at, out);
		}
		record_end(out, at, &sample, time);
	}
}
