// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ebpf/object.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>

#include <linux/capability.h>

#include "base/privilege.h"
#include "base/proc_file.h"

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"
#define LOCKDOWN "/sys/kernel/security/lockdown"

static FILE *log_stream;

void ebpf_log_to(FILE *stream)
{
	log_stream = stream;
}

static int print_log(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(log_stream, format, arguments);
}

struct error *ebpf_open(const char *name, const void *bytes, size_t size, struct bpf_object **ret)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = name);
	struct error *err = ebpf_find_library();

	if (err)
		return err;
	libbpf.libbpf_set_print(log_stream && getenv("NSDUMP_BPF_LOG") ? print_log : NULL);
	*ret = libbpf.bpf_object__open_mem(bytes, size, &options);
	return *ret ? NULL : error_errno("cannot open the BPF program %s", name);
}

struct error *ebpf_check_access(void)
{
	const char *forbidden = getenv("NSDUMP_NO_BPF");
	CLEANUP(buf_deinit) struct buf text = { 0 };

	if (forbidden && *forbidden)
		return error_new(EACCES, "NSDUMP_NO_BPF forbids BPF; unset it");
	if (!has_capability(CAP_SYS_ADMIN) &&
	    !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
		return error_new(EACCES, "this user may not load BPF programs; %s",
				 privilege_cure());
	if (access(KERNEL_TYPES, R_OK))
		return error_new(ENOTSUP, "BPF programs need " KERNEL_TYPES
					  "; use a kernel with CONFIG_DEBUG_INFO_BTF");
	if (!proc_read(AT_FDCWD, LOCKDOWN, &text) && strstr(buf_str(&text), "[confidentiality]"))
		return error_new(EACCES,
				 "BPF may not read this kernel's memory: its lockdown is at "
				 "'confidentiality'; boot with lockdown=integrity");
	return NULL;
}

/* A container seldom has the file that tells of lockdown. */
static bool may_read_kernel(void)
{
	/* Reads no bytes from the address 0 into its stack. */
	static const struct bpf_insn program[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_X,
		  .dst_reg = BPF_REG_1,
		  .src_reg = BPF_REG_10 },
		/* BPF_ADD and BPF_K are both 0. */
		{ .code = BPF_ALU64 | BPF_ADD, .dst_reg = BPF_REG_1, .imm = -8 },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_2 },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_3 },
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_probe_read_kernel },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	AUTO_CLOSE int fd = libbpf.bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", program,
						 ARRAY_SIZE(program), NULL);

	return fd >= 0;
}

struct error *ebpf_load(struct bpf_object *object)
{
	struct error *err = ebpf_check_access();
	int code = err ? 0 : -libbpf.bpf_object__load(object);

	/* Until Linux 5.11, maps count as locked memory. */
	if (code == EPERM && ebpf_kernel_version() < EBPF_KERNEL(5, 11, 0))
		return error_new(EACCES, "the limit of locked memory, seccomp or a security module "
					 "forbids BPF; try 'ulimit -l unlimited'");
	if (code == EINVAL && !may_read_kernel())
		return error_new(ENOTSUP,
				 "BPF may not read this kernel's memory: its lockdown is at "
				 "'confidentiality', or it lacks CONFIG_BPF_EVENTS; boot with "
				 "lockdown=integrity, or another kernel");
	if (code == EPERM)
		return error_new(EACCES, "seccomp, lockdown or a security module forbids BPF");
	if (code)
		return error_new(code,
				 "the kernel refuses the BPF program %s: %s; "
				 "NSDUMP_BPF_LOG=1 shows its reasons",
				 libbpf.bpf_object__name(object), strerror(code));
	return err;
}

/* Also fills in @kernel. */
static u32 read_version(struct utsname *kernel)
{
	unsigned long parts[3] = { 0 };
	char *at;

	uname(kernel);
	/* Debian's release is such as 6.1.0-40, whatever it is built from. */
	at = strstr(kernel->version, "Debian ");
	at = at ? at + strlen("Debian ") : kernel->release;
	for (size_t i = 0; i < ARRAY_SIZE(parts) && (!i || *at++ == '.'); i++)
		parts[i] = strtoul(at, &at, 10);
	return (u32)EBPF_KERNEL(parts[0], parts[1], parts[2]);
}

u32 ebpf_kernel_version(void)
{
	struct utsname kernel;

	return read_version(&kernel);
}

/* The lock of a BPF ring buffer could sleep there. */
static struct error *check_rings(const struct utsname *kernel, u32 version)
{
	if (strstr(kernel->version, "PREEMPT_RT") && version < EBPF_KERNEL(6, 12, 0))
		return error_new(ENOTSUP,
				 "a real-time kernel must be Linux 6.12 or newer for this");
	return NULL;
}

struct error *ebpf_check_rings(void)
{
	struct utsname kernel;
	u32 version = read_version(&kernel);

	return check_rings(&kernel, version);
}

/* Until "mm: Fix copy_from_user_nofault()", it took a lock that the interrupted code may hold. */
struct error *ebpf_check_user_reads(void)
{
	struct utsname kernel;
	u32 version = read_version(&kernel);
	struct error *err = check_rings(&kernel, version);

	if (err)
		return err;
	if ((version >= EBPF_KERNEL(5, 19, 0) && version < EBPF_KERNEL(6, 1, 36)) ||
	    (version >= EBPF_KERNEL(6, 2, 0) && version < EBPF_KERNEL(6, 3, 10)))
		return error_new(ENOTSUP, "this kernel can hang when BPF reads a process's memory; "
					  "use Linux 6.1.36, 6.3.10 or newer");
	return NULL;
}
