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
struct task_struct {
	int pid, tgid;
	unsigned int flags;
	struct mm_struct *mm;
};
#pragma clang attribute pop

/* The kernel offers its tracing helpers only to programs under this licence. */
char licence[] SEC("license") = "GPL";

#endif
