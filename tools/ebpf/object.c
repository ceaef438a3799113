// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ebpf/object.h"

#include <errno.h>
#include <string.h>
#include <sys/utsname.h>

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

struct error *ebpf_check_access(void)
{
	if (!has_capability(CAP_SYS_ADMIN) &&
	    !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
		return error_new(EACCES, "this user may not load BPF programs; %s",
				 privilege_cure());
	if (access(KERNEL_TYPES, R_OK))
		return error_new(ENOTSUP, "BPF programs need " KERNEL_TYPES
					  "; use a kernel with CONFIG_DEBUG_INFO_BTF");
	return NULL;
}

struct error *ebpf_load(struct bpf_object *object)
{
	struct error *err = ebpf_check_access();
	int code = err ? 0 : -bpf_object__load(object);

	if (code == EPERM)
		return error_new(EACCES, "seccomp, lockdown or a security module forbids BPF");
	if (code)
		return error_new(code,
				 "the kernel refuses the BPF program %s: %s; "
				 "NSDUMP_BPF_LOG=1 shows its reasons",
				 bpf_object__name(object), strerror(code));
	return err;
}

u32 ebpf_kernel_version(void)
{
	unsigned long parts[3] = { 0 };
	struct utsname kernel;
	char *at;

	uname(&kernel);
	/* Debian's release is such as 6.1.0-40, whatever it is built from. */
	at = strstr(kernel.version, "Debian ");
	at = at ? at + strlen("Debian ") : kernel.release;
	for (size_t i = 0; i < ARRAY_SIZE(parts) && (!i || *at++ == '.'); i++)
		parts[i] = strtoul(at, &at, 10);
	return (u32)EBPF_KERNEL(parts[0], parts[1], parts[2]);
}

/* Until "mm: Fix copy_from_user_nofault()", it took a lock that the interrupted code may hold. */
struct error *ebpf_check_user_reads(void)
{
	u32 version = ebpf_kernel_version();
	struct utsname kernel;

	/* The lock of a BPF ring buffer could sleep there. */
	if (!uname(&kernel) && strstr(kernel.version, "PREEMPT_RT") &&
	    version < EBPF_KERNEL(6, 12, 0))
		return error_new(ENOTSUP,
				 "a real-time kernel must be Linux 6.12 or newer for this");
	if ((version >= EBPF_KERNEL(5, 19, 0) && version < EBPF_KERNEL(6, 1, 36)) ||
	    (version >= EBPF_KERNEL(6, 2, 0) && version < EBPF_KERNEL(6, 3, 10)))
		return error_new(ENOTSUP, "this kernel can hang when BPF reads a process's memory; "
					  "use Linux 6.1.36, 6.3.10 or newer");
	return NULL;
}
