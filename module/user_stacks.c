// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "user_stacks.h"

/* An end that is further above the stack pointer than this is taken to be another stack's. */
#define STACK_REACH (8UL << 20)
/* What to copy of a suspended stack whose end is not known. */
#define SOME_STACK (8UL << 10)
/* Room for the kernel's signal frame, with the largest vector registers. */
#define SIGNAL_FRAME_MAX (16UL << 10)

/* The start of the Go runtime's struct g, which its own assembly and debuggers rely on. */
struct goroutine {
	unsigned long stack_start, stack_end;
	unsigned long unused[4];
	unsigned long thread; /* its struct m, whose first word is the system stack's struct g */
	unsigned long saved_sp;
};

/* Where struct m has the goroutine that the thread runs: until Go 1.24, and from 1.25 on. */
static const unsigned int running_goroutine_at[] = { 192, 184 };

/* Where the frame of runtime.cgocallback has the system stack's earlier stack pointer. */
#define EARLIER_SYSTEM_SP_AT (IS_ENABLED(CONFIG_ARM64) ? 16 : 0)

/* Older kernels warn of a user access in an interrupt unless faults are already disabled. */
bool nsd_read_user(void *to, unsigned long from, size_t size)
{
	long err;

	pagefault_disable();
	err = nsd_copy_from_user_in_irq(to, (const void __user *)from, size);
	pagefault_enable();
	return !err;
}

static unsigned long read_word(unsigned long from)
{
	unsigned long word;

	return nsd_read_user(&word, from, sizeof(word)) ? word : 0;
}

/* @address may be anything, so the obvious faults are avoided. */
static bool read_goroutine(struct goroutine *g, unsigned long address)
{
	return address >= PAGE_SIZE && IS_ALIGNED(address, sizeof(long)) &&
	       nsd_read_user(g, address, sizeof(*g));
}

static unsigned long size_in_goroutine(const struct goroutine *g, unsigned long sp)
{
	return sp >= g->stack_start && sp < g->stack_end ? g->stack_end - sp : 0;
}

static unsigned long size_in_c_stack(unsigned long sp)
{
	unsigned long pointer = nsd_thread_pointer();

	if (current->mm->start_stack - sp <= STACK_REACH)
		return current->mm->start_stack - sp;
	/* C libraries put a thread's own data right above its stack. On x86 it points at itself. */
	if (pointer - sp > STACK_REACH || (IS_ENABLED(CONFIG_X86) && read_word(pointer) != pointer))
		return 0;
	return pointer - sp;
}

/*
 * Go keeps the struct g of the stack that it is on in the thread's first local variable; or on
 * arm64, if no C library has made room for those, only in a register.
 */
static bool read_own_goroutine(struct goroutine *own, bool *is_system)
{
	unsigned long pointer = nsd_thread_pointer(), address, system;
	struct goroutine other;

	address = pointer ? read_word(pointer + NSD_FIRST_THREAD_LOCAL) : nsd_goroutine_register();
	if (!read_goroutine(own, address) || own->stack_start >= own->stack_end ||
	    own->thread < PAGE_SIZE)
		return false;
	system = read_word(own->thread);
	*is_system = system == address;
	return read_goroutine(&other, system) && other.thread == own->thread;
}

static bool read_running_goroutine(struct goroutine *g, unsigned long thread)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(running_goroutine_at); i++)
		if (read_goroutine(g, read_word(thread + running_goroutine_at[i])) &&
		    g->thread == thread)
			return true;
	return false;
}

/* If this errs, a stack is copied in vain: only an unwinder that meets cgocallback uses it. */
static void find_c_caller(unsigned long thread, struct nsd_user_stack *caller)
{
	struct goroutine system;
	unsigned long earlier;

	if (!read_goroutine(&system, read_word(thread)) || system.saved_sp < PAGE_SIZE)
		return;
	earlier = read_word(system.saved_sp + EARLIER_SYSTEM_SP_AT);
	if (earlier - system.saved_sp + STACK_REACH > 2 * STACK_REACH)
		return;
	caller->sp = system.saved_sp;
	caller->size = size_in_c_stack(system.saved_sp);
	caller->calls_back = true;
}

/* The first signal frame is near the stack's end, and is known by its copy of the stack's bounds. */
static unsigned long find_interrupted_sp(unsigned long sp, unsigned long end)
{
	unsigned long at = ALIGN_DOWN(end, 16), lowest = end - min(end - sp, SIGNAL_FRAME_MAX);
	stack_t saved;

	while (NSD_SIGNAL_STACK_TO_SP && at > lowest) {
		at -= 16;
		if (!nsd_read_user(&saved, at, sizeof(saved))) {
			/* Each fault is slow, so the rest of a page that is missing is not tried. */
			if (!nsd_read_user(&saved, at, 1))
				at &= PAGE_MASK;
		} else if ((unsigned long)saved.ss_sp == current->sas_ss_sp &&
			   saved.ss_size == current->sas_ss_size) {
			return read_word(at + NSD_SIGNAL_STACK_TO_SP);
		}
	}
	return 0;
}

void nsd_find_user_stacks(unsigned long sp, struct nsd_user_stack *running,
			  struct nsd_user_stack *suspended)
{
	struct goroutine own, user;
	bool is_system = false, is_go = read_own_goroutine(&own, &is_system);
	bool has_user = is_go && read_running_goroutine(&user, own.thread);

	*running = (struct nsd_user_stack){ .sp = sp };
	*suspended = (struct nsd_user_stack){ 0 };
	if (on_sig_stack(sp)) {
		running->size = current->sas_ss_sp + current->sas_ss_size - sp;
		suspended->sp = find_interrupted_sp(sp, sp + running->size);
		if (has_user)
			suspended->size = size_in_goroutine(&user, suspended->sp);
		if (suspended->sp && !suspended->size)
			suspended->size = size_in_c_stack(suspended->sp) ?: SOME_STACK;
	} else if (!is_go || !size_in_goroutine(&own, sp)) {
		running->size = size_in_c_stack(sp);
	} else {
		/* Go only estimates the end of a system stack that it has not made. */
		running->size =
			(is_system ? size_in_c_stack(sp) : 0) ?: size_in_goroutine(&own, sp);
		if (is_system && has_user) {
			suspended->sp = user.saved_sp;
			suspended->size = size_in_goroutine(&user, user.saved_sp);
		} else if (!is_system) {
			find_c_caller(own.thread, suspended);
		}
	}
}
