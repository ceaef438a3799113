/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What every BPF program includes. The kernel's types have just the fields that some program uses:
 * the loader finds their offsets in the running kernel's BTF.
 */
#ifndef NSDUMP_EBPF_KERNEL_BPF_H
#define NSDUMP_EBPF_KERNEL_BPF_H

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#define PF_EXITING 0x4
#define PF_IO_WORKER 0x10
#define PF_KTHREAD 0x200000
#define RWSEM_WRITER_OR_WAITERS 0x3

/* From an iterator: its reader gets EAGAIN, and then the same object again. */
#define ITERATE_AGAIN 1

/* Places in struct pt_regs, in words. */
#ifdef __TARGET_ARCH_arm64
#define REGS_FIRST_ARGUMENT 0
#define REGS_THIRD_ARGUMENT 2
#define REGS_FOURTH_ARGUMENT 3
#define REGS_SP 31
#define REGS_IP 32
#define REGS_WORDS 36
#else
#define REGS_FIRST_ARGUMENT 14
#define REGS_THIRD_ARGUMENT 12
#define REGS_FOURTH_ARGUMENT 11
#define REGS_SP 19
#define REGS_IP 16
#define REGS_WORDS 21
#endif

#ifdef __TARGET_ARCH_x86
#define thread_pointer(task) ((task)->thread.fsbase)
#else
#define thread_pointer(task) ((task)->thread.uw.tp_value)
#endif

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct inode {
	long long i_size;
};

struct file {
	struct inode *f_inode;
};

struct vm_area_struct {
	unsigned long vm_start, vm_end, vm_pgoff, vm_flags;
	struct mm_struct *vm_mm;
	struct file *vm_file;
};

struct mm_struct {
	unsigned long start_code, start_stack, arg_start, arg_end;
	struct file *exe_file;
	struct {
		struct {
			long long counter;
		} count;
	} mmap_lock;
};

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct {
		struct {
			void *xa_head;
		} idr_rt;
	} idr;
	struct pid_namespace *parent;
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct {
		void *first;
	} tasks[1];
	struct upid numbers[1];
};

struct list_head {
	struct list_head *next;
};

struct signal_struct {
	int nr_threads, group_exit_code;
	unsigned int flags;
	struct {
		int counter;
	} live;
	struct list_head thread_head;
	struct pid *pids[2];
	struct {
		int opaque;
	} stats_lock;
	__u64 sum_sched_runtime;
	unsigned long maxrss;
	struct mm_struct *oom_mm;
};

struct rq {
	__u64 clock, clock_pelt;
	unsigned long lost_idle_time;
};

struct cfs_rq {
	struct rq *rq;
	int throttle_count;
	__u64 throttled_clock_self, throttled_clock_self_time; /* from Linux 6.6 */
	__u64 throttled_clock_pelt, throttled_clock_pelt_time;
};

struct thread_struct {
#ifdef __TARGET_ARCH_x86
	unsigned long fsbase;
#else
	struct {
		unsigned long tp_value;
	} uw;
#endif
};

struct task_struct {
	int pid, tgid;
	unsigned int __state, flags;
	int on_cpu, exit_state, exit_code, prio;
	unsigned int in_iowait : 1, in_execve : 1;
	struct {
		__u64 sum_exec_runtime, prev_sum_exec_runtime;
		struct cfs_rq *cfs_rq;
	} se;
	struct {
		__u64 last_arrival;
	} sched_info;
	struct mm_struct *mm;
	struct task_struct *real_parent, *group_leader;
	struct pid *thread_pid;
	struct signal_struct *signal;
	struct list_head thread_node;
	struct {
		void *next;
	} pid_links[1];
	struct cred *real_cred;
	struct nsproxy *nsproxy;
	struct css_set *cgroups;
	struct fs_struct *fs;
	struct {
		int opaque;
	} alloc_lock;
	char comm[16];
	__u64 start_time, start_boottime;
	struct thread_struct thread;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};
#pragma clang attribute pop

/* The id of @task in the PID namespace with inode @pid_ns, or 0 if it is outside. */
static __always_inline __u32 thread_id_in(struct task_struct *task, __u32 pid_ns)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	unsigned int deepest = BPF_CORE_READ(pid, level);
	const char *numbers = (const char *)&pid->numbers;

	for (unsigned int level = 0; level <= deepest && level < 8; level++) {
		struct upid *number = (void *)(numbers + level * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(number, ns, ns.inum) == pid_ns)
			return (__u32)BPF_CORE_READ(number, nr);
	}
	return 0;
}

static __always_inline __u32 process_id_in(struct task_struct *task, __u32 pid_ns)
{
	return thread_id_in(BPF_CORE_READ(task, group_leader), pid_ns);
}

/*
 * Whether reading the task's memory would wait now. bpf_find_vma() must not be asked instead: in most
 * kernels it takes another task's lock without a reference to the memory that the lock is in.
 */
static __always_inline bool mappings_are_locked(struct task_struct *task)
{
	struct mm_struct *mm = BPF_CORE_READ(task, mm);

	return bpf_core_field_exists(mm->mmap_lock.count.counter) &&
	       BPF_CORE_READ(mm, mmap_lock.count.counter) & RWSEM_WRITER_OR_WAITERS;
}

/* A main thread's stack ends at the program's arguments, and another's at its thread pointer. */
static __always_inline __u64 stack_in_use(struct task_struct *task, __u64 sp, __u64 otherwise)
{
	const __u64 reach = 8 << 20;
	__u64 to_arguments = BPF_CORE_READ(task, mm, start_stack) - sp, pointer = 0;

	if (to_arguments <= reach)
		return to_arguments;
	bpf_core_read(&pointer, sizeof(pointer), &thread_pointer(task));
	return pointer - sp <= reach ? pointer - sp : otherwise;
}

static __always_inline bool is_half_full(void *ring)
{
	return bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) >
	       bpf_ringbuf_query(ring, BPF_RB_RING_SIZE) / 2;
}

/* The kernel offers its tracing helpers only to programs under this licence. */
char licence[] SEC("license") = "GPL";

#endif
