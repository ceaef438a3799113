/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds and reads the user stacks of the current task, in an interrupt. */
#ifndef NSD_USER_STACKS_H
#define NSD_USER_STACKS_H

#include <linux/types.h>

/* From a stack pointer up to the stack's end. */
struct nsd_user_stack {
	unsigned long sp;
	unsigned long size; /* 0 if the end is not known */
	bool calls_back; /* it is that of C code which has called Go */
};

/*
 * @running is the stack that @sp is in. @suspended is the one that the task left for it, and will
 * return to; its size is 0 if there is none.
 */
void nsd_find_user_stacks(unsigned long sp, struct nsd_user_stack *running,
			  struct nsd_user_stack *suspended);

/* False if a page is not in memory. */
bool nsd_read_user(void *to, unsigned long from, size_t size);

#endif
