/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Loads the BPF objects that are built into the program. The build turns tools/DIR/NAME.bpf.c into
 * the bytes of an array, which tools/DIR/NAME.c includes as "DIR/NAME.bpf.inc".
 */
#ifndef NSDUMP_EBPF_OBJECT_H
#define NSDUMP_EBPF_OBJECT_H

#include <stdio.h>

#include "ebpf/library.h"

/* For such an array: apart from the other constants, so that those lie on fewer pages. */
#define EBPF_OBJECT __attribute__((section(".bpf_objects")))

/* Where NSDUMP_BPF_LOG=1 shows libbpf's messages. Without a call, as in libnsdump, nowhere. */
void ebpf_log_to(FILE *stream);

/* Between these two, size the maps and choose the programs. bpf_object__close() ends both. */
struct error *ebpf_open(const char *name, const void *bytes, size_t size, struct bpf_object **ret);
/* The errors of these two say what this machine or this user lacks. The first loads nothing. */
struct error *ebpf_check_access(void);
struct error *ebpf_load(struct bpf_object *object);

#define EBPF_KERNEL(major, minor, patch) ((major) << 24 | (minor) << 16 | (patch))

/* The running kernel's upstream version, as EBPF_KERNEL() gives it. */
u32 ebpf_kernel_version(void);
/* An error if a tracepoint's program that writes to a ring buffer could hang this kernel. */
struct error *ebpf_check_rings(void);
/* The same, and also if one that reads user memory in an interrupt could. */
struct error *ebpf_check_user_reads(void);

#endif
