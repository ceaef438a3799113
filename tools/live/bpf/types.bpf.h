/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernel's types that only this folder reads. The loader ignores three underscores and what
 * follows them in a name. Every type here must be in every kernel: libbpf looks for a missing one in
 * the modules, which before its version 1.3 fails without CAP_SYS_ADMIN.
 */
#ifndef NSDUMP_LIVE_BPF_TYPES_BPF_H
#define NSDUMP_LIVE_BPF_TYPES_BPF_H

#include "ebpf/kernel.bpf.h"

#define PIDTYPE_TGID 1
#define HOSTNAME_SIZE 65

enum cgroup_subsys_id {
	pids_cgrp_id,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
/* Until Linux 5.14. */
struct task_struct___state {
	long state;
};

struct xa_node {
	unsigned char shift;
	void *slots[1];
};

struct timespec64 {
	long long tv_sec;
	long tv_nsec;
};

struct user_namespace {
	struct ns_common ns;
};

struct mnt_namespace {
	struct ns_common ns;
};

struct net {
	struct ns_common ns;
};

struct ipc_namespace {
	struct ns_common ns;
};

struct cgroup_namespace {
	struct ns_common ns;
};

struct uts_namespace {
	struct {
		char nodename[HOSTNAME_SIZE];
	} name;
	struct ns_common ns;
};

struct time_namespace {
	struct ns_common ns;
	struct {
		struct timespec64 monotonic;
	} offsets;
};

struct nsproxy {
	struct uts_namespace *uts_ns;
	struct ipc_namespace *ipc_ns;
	struct mnt_namespace *mnt_ns;
	struct net *net_ns;
	struct time_namespace *time_ns;
	struct cgroup_namespace *cgroup_ns;
};

struct cred {
	struct {
		unsigned int val;
	} uid;
	struct user_namespace *user_ns;
};

struct kernfs_node {
	struct kernfs_node *parent;
	struct kernfs_node *__parent; /* from Linux 6.15 */
	const char *name;
	__u64 id;
};

struct cgroup_root {
	int hierarchy_id;
};

struct cgroup___kernel {
	int level;
	struct kernfs_node *kn;
	struct cgroup_root *root;
};

struct cgroup_subsys_state {
	struct cgroup___kernel *cgroup;
};

struct css_set {
	struct cgroup_subsys_state *subsys[1];
	struct cgroup___kernel *dfl_cgrp;
};

struct linux_binprm {
	const char *filename;
};
#pragma clang attribute pop

/* The pointer at @index of an array of them in the kernel. */
static __always_inline void *pointer_at(const void *array, __u64 index)
{
	void *pointer = NULL;

	bpf_probe_read_kernel(&pointer, sizeof(pointer),
			      (const char *)array + index * sizeof(void *));
	return pointer;
}

/* The task that has @node as its @member. */
#define task_of(node, member) \
	((struct task_struct *)((char *)(node)-bpf_core_field_offset(struct task_struct, member)))

#endif
