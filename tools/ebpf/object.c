// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ebpf/object.h"

#include <errno.h>
#include <string.h>

#include <linux/capability.h>

#include "base/privilege.h"

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

static int print_log(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, arguments);
}

struct error *ebpf_open(const char *name, const void *bytes, size_t size, struct bpf_object **ret)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = name);

	libbpf_set_print(getenv("NSDUMP_BPF_LOG") ? print_log : NULL);
	*ret = bpf_object__open_mem(bytes, size, &options);
	return *ret ? NULL : error_errno("cannot open the BPF program %s", name);
}

struct error *ebpf_load(struct bpf_object *object)
{
	int code;

	if (!has_capability(CAP_SYS_ADMIN) &&
	    !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
		return error_new(EACCES, "this user may not load BPF programs; %s",
				 privilege_cure());
	if (access(KERNEL_TYPES, R_OK))
		return error_new(ENOTSUP, "BPF programs need " KERNEL_TYPES
					  "; use a kernel with CONFIG_DEBUG_INFO_BTF");
	code = -bpf_object__load(object);
	if (code == EPERM)
		return error_new(EACCES, "seccomp, lockdown or a security module forbids BPF");
	if (code)
		return error_new(code,
				 "the kernel refuses the BPF program %s: %s; "
				 "NSDUMP_BPF_LOG=1 shows its reasons",
				 bpf_object__name(object), strerror(code));
	return NULL;
}
