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

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct inode {
	long long i_size;
};

struct file {
	struct inode *f_inode;
};

struct vm_area_struct {
	unsigned long vm_start, vm_pgoff;
	struct file *vm_file;
};

struct mm_struct {
	unsigned long start_code;
	struct file *exe_file;
};

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct signal_struct {
	int nr_threads;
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
	unsigned int flags;
	struct mm_struct *mm;
	struct task_struct *real_parent, *group_leader;
	struct pid *thread_pid;
	struct signal_struct *signal;
	__u64 start_time;
	struct thread_struct thread;
};
#pragma clang attribute pop

/* The id of @task's process in the PID namespace with inode @pid_ns, or 0 if it is outside. */
static __always_inline __u32 process_id_in(struct task_struct *task, __u32 pid_ns)
{
	struct pid *pid = BPF_CORE_READ(task, group_leader, thread_pid);
	unsigned int deepest = BPF_CORE_READ(pid, level);
	const char *numbers = (const char *)&pid->numbers;

	for (unsigned int level = 0; level <= deepest && level < 8; level++) {
		struct upid *number = (void *)(numbers + level * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(number, ns, ns.inum) == pid_ns)
			return (__u32)BPF_CORE_READ(number, nr);
	}
	return 0;
}

/* The kernel offers its tracing helpers only to programs under this licence. */
char licence[] SEC("license") = "GPL";

#endif
