/* SPDX-License-Identifier: GPL-2.0-only */
/* The differences between kernels, as features.in finds them. Other files are for the newest. */
#ifndef NSD_COMPAT_H
#define NSD_COMPAT_H

#include "kernel-features.h"

#ifndef NSD_HAVE_BASELINE
#error "nsstatedump needs Linux 5.10 or later. Without the module, the tools read /proc."
#endif
#ifdef NSD_HAVE_NO_ANSWERS
#error "The compiler did not finish module/features.in. Check that this kernel's headers are whole."
#endif
#ifndef CONFIG_RELAY
#error "nsstatedump needs a kernel with CONFIG_RELAY. Without the module, the tools read /proc."
#endif

#include <linux/blkdev.h>
#include <linux/fs.h>
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/ns_common.h>
#include <linux/timer.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#ifdef NSD_HAVE_NS_KREF
/* The reference count of a mount namespace comes first, and is private. */
#define NSD_MNT_NS_COMMON_OFFSET sizeof(long)
#define NSD_CAN_GET_NS false
#define nsd_ns_get(ns) ((void)(ns))
#else
#define NSD_MNT_NS_COMMON_OFFSET 0
#define NSD_CAN_GET_NS true
#ifdef NSD_HAVE_NS_COMMON_COUNT
#define nsd_ns_get(ns) refcount_inc(&(ns)->count)
#else
#define nsd_ns_get(ns) WARN_ON_ONCE(!__ns_ref_get(ns))
#endif
#endif

#ifdef NSD_HAVE_KRETPROBE_INSTANCE_RP
#define get_kretprobe(instance) ((instance)->rp)
#endif

/* For a probe whose handler may fault, which older kernels count as a miss. */
#ifdef NSD_HAVE_KPROBE_FAULT_HANDLER
#define nsd_missed_entries(kprobe) ((void)(kprobe), 0UL)
#else
#define nsd_missed_entries(kprobe) READ_ONCE((kprobe)->nmissed)
#endif

#ifndef NSD_HAVE_DISKSEQ
#define nsd_disk_sequence(bdev) ((bdev)->bd_dev)
#else
#define nsd_disk_sequence(bdev) ((bdev)->bd_disk->diskseq)
#endif

#ifndef NSD_HAVE_TIMER_DELETE_SYNC
#define timer_delete_sync(timer) del_timer_sync(timer)
#endif

#ifndef NSD_HAVE_INODE_GET_CTIME
#define inode_get_ctime(inode) ((inode)->i_ctime)
#endif

#ifndef NSD_HAVE_INODE_GET_MTIME
#define inode_get_mtime(inode) ((inode)->i_mtime)
#endif

#ifndef NSD_HAVE_FILE_USER_PATH
#define file_user_path(file) (&(file)->f_path)
#endif

#ifdef NSD_HAVE_EXIT_OF_TASK_ONLY
#define NSD_EXIT_PARAMETERS(task) struct task_struct *task
#else
#define NSD_EXIT_PARAMETERS(task) struct task_struct *task, bool group_dead
#endif

#ifdef NSD_HAVE_LONG_CLONE_FLAGS
#define NSD_CLONE_FLAGS unsigned long
#else
#define NSD_CLONE_FLAGS u64
#endif

/* Whether a probe can take references. With PREEMPT_RT, path_get() takes a lock that sleeps. */
#if defined(CONFIG_KRETPROBES) && defined(CONFIG_HAVE_FUNCTION_ARG_ACCESS_API) && \
	defined(CONFIG_PERF_EVENTS) && !defined(CONFIG_PREEMPT_RT)
#define NSD_CAN_PROBE true
#define nsd_argument(regs, n) regs_get_kernel_argument(regs, n)
#define nsd_kretprobe_of(instance) get_kretprobe(instance)
#else
#define NSD_CAN_PROBE false
#define nsd_argument(regs, n) ((void)(regs), (void)(n), 0UL)
#define nsd_kretprobe_of(instance) ((void)(instance), NULL)
#endif

/* What a thread calls as it gives up its address space. Stable kernels may get the second name. */
#define NSD_MM_RELEASE_FUNCTIONS "exit_mm_release", "mm_exit_exec_release"

/* The current task's, or 0. The offset is from the thread pointer. */
#if defined(CONFIG_X86_64)
#define nsd_thread_pointer() (current->thread.fsbase)
#define nsd_goroutine_register() 0UL
#define NSD_FIRST_THREAD_LOCAL (-8)
#elif defined(CONFIG_ARM64)
#define nsd_thread_pointer() read_sysreg(tpidr_el0)
#define nsd_goroutine_register() (task_pt_regs(current)->regs[28])
#define NSD_FIRST_THREAD_LOCAL 16
#else
#define nsd_thread_pointer() 0UL
#define nsd_goroutine_register() 0UL
#define NSD_FIRST_THREAD_LOCAL 0
#endif

/* In a signal frame, from uc_stack, which is aligned to 16, to the interrupted stack pointer; or 0. */
#if defined(CONFIG_X86_64)
#define NSD_SIGNAL_STACK_TO_SP 144
#elif defined(CONFIG_ARM64)
#define NSD_SIGNAL_STACK_TO_SP 416
#else
#define NSD_SIGNAL_STACK_TO_SP 0
#endif

/*
 * Nonzero on failure; faults must be disabled. Since find_vmap_area() came, the usual function's
 * check of its destination may take vmap_area_lock, which the interrupted task may hold. No header
 * shows whether a kernel has the fix for that.
 */
#ifdef NSD_HAVE_FIND_VMAP_AREA
#define nsd_copy_from_user_in_irq(to, from, size) \
	(!access_ok(from, size) || raw_copy_from_user(to, from, size))
#else
#define nsd_copy_from_user_in_irq(to, from, size) copy_from_user_nofault(to, from, size)
#endif

/* One for each CPU, and more for tasks that sleep on their way to a probe's return. */
#define NSD_PROBE_INSTANCES (2 * num_possible_cpus() + 64)

/*
 * What mremap() calls to grow a mapping in place. Both return the mapping: the first when it has
 * grown, and the older one when it is about to grow to nsd_growth_end(). No header declares them.
 */
#define NSD_GROWTH_FUNCTION "vma_merge_extend"
#define NSD_OLD_GROWTH_FUNCTION "vma_to_resize"
#define nsd_growth_end(regs) (nsd_argument(regs, 0) + nsd_argument(regs, 2))

/* sprint_symbol() names data too. Only x86 exports a way to tell that from code. */
#if defined(CONFIG_X86_64) && defined(CONFIG_KALLSYMS)
#define NSD_CAN_NAME true
#define nsd_is_outside_image(address) ((address) >= MODULES_VADDR)

static inline bool nsd_may_be_code(unsigned long address)
{
	unsigned int level;
	pte_t *entry = lookup_address(address, &level);

	return entry && (pte_flags(*entry) & (_PAGE_PRESENT | _PAGE_NX)) == _PAGE_PRESENT;
}
#elif defined(CONFIG_ARM64) && defined(CONFIG_KALLSYMS) && !defined(NSD_HAVE_UNMAP_KERNEL_RANGE)
/*
 * The kernel's image is in the vmalloc area, among BPF programs, and what it frees after the boot
 * is unmapped. Until the rework that removed unmap_kernel_range(), vmalloc_to_page() warns of the
 * image's large pages.
 */
#define NSD_CAN_NAME true
#define nsd_may_be_code(address) (vmalloc_to_page((void *)(address)) != NULL)

static inline bool nsd_is_outside_image(unsigned long address)
{
	return vmalloc_to_page((void *)address) != pfn_to_page(PHYS_PFN(address - kimage_voffset));
}
#else
#define NSD_CAN_NAME false
#define nsd_is_outside_image(address) ((void)(address), false)
#define nsd_may_be_code(address) ((void)(address), false)
#endif

#endif
