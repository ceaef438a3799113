/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libbpf for the code that nsdump-read, libnsdump and the plugin have. They are not linked with it,
 * so that they load it, and libelf and zlib with it, only when they use BPF.
 */
#ifndef NSDUMP_EBPF_LIBRARY_H
#define NSDUMP_EBPF_LIBRARY_H

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/error.h"

/* clang-format off */
#define LIBBPF_FUNCTIONS(F) \
	F(bpf_iter_create) \
	F(bpf_link__destroy) \
	F(bpf_link__fd) \
	F(bpf_map__fd) \
	F(bpf_map__set_max_entries) \
	F(bpf_obj_get_info_by_fd) \
	F(bpf_object__close) \
	F(bpf_object__find_map_by_name) \
	F(bpf_object__find_program_by_name) \
	F(bpf_object__load) \
	F(bpf_object__name) \
	F(bpf_object__open_mem) \
	F(bpf_prog_load) \
	F(bpf_prog_test_run_opts) \
	F(bpf_program__attach) \
	F(bpf_program__attach_kprobe) \
	F(bpf_program__fd) \
	F(libbpf_set_print)
/* clang-format on */

#define LIBBPF_MEMBER(name) typeof(name) *(name);

struct libbpf_functions {
	LIBBPF_FUNCTIONS(LIBBPF_MEMBER)
};

/* Usable once ebpf_find_library() or ebpf_open() has succeeded. */
extern struct libbpf_functions libbpf;

struct error *ebpf_find_library(void);

#endif
