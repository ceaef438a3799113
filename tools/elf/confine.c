// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/confine.h"

#include <endian.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

#include "base/child.h"
#include "base/file.h"

#define NOBODY 65534
#define MEMORY_ALLOWANCE (3ULL << 30)

#if defined(__x86_64__)
#define OWN_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_ARCH AUDIT_ARCH_AARCH64
#elif defined(__i386__)
#define OWN_ARCH AUDIT_ARCH_I386
#elif defined(__arm__)
#define OWN_ARCH AUDIT_ARCH_ARM
#elif defined(__riscv) && __riscv_xlen == 64
#define OWN_ARCH AUDIT_ARCH_RISCV64
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
#define OWN_ARCH AUDIT_ARCH_PPC64LE
#elif defined(__s390x__)
#define OWN_ARCH AUDIT_ARCH_S390X
#else
#error "name this architecture's AUDIT_ARCH"
#endif

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define LOAD_INT_ARGUMENT(n)               \
	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, \
		 offsetof(struct seccomp_data, args[n]) + (BYTE_ORDER == BIG_ENDIAN ? 4 : 0))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define ALLOW(name) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), RETURN(SECCOMP_RET_ALLOW)

/* Other calls fail and do not kill, because libdw tries to open files that DWARF refers to. */
static int filter_system_calls(void)
{
	struct sock_filter filter[] = {
		LOAD(arch),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCH, 1, 0),
		RETURN(SECCOMP_RET_KILL_PROCESS),
		LOAD(nr),
		ALLOW(recvmsg),
		ALLOW(read),
		ALLOW(write),
		ALLOW(close),
#ifdef SYS_mmap2
		ALLOW(mmap2),
#else
		ALLOW(mmap),
#endif
		ALLOW(munmap),
		ALLOW(mremap),
		ALLOW(brk),
		ALLOW(futex),
		ALLOW(sysinfo), /* for qsort() */
		ALLOW(exit_group),
#ifdef __SANITIZE_ADDRESS__
		ALLOW(madvise),
		ALLOW(mprotect),
		ALLOW(sigaltstack),
#endif
		/* Of madvise(), only giving memory back. */
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 0, 3),
		LOAD_INT_ARGUMENT(2),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, MADV_DONTNEED, 0, 1),
		RETURN(SECCOMP_RET_ALLOW),
		RETURN(SECCOMP_RET_ERRNO | EPERM),
	};
	struct sock_fprog program = { .len = ARRAY_SIZE(filter), .filter = filter };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		return errno;
	return 0;
}

/* The limit counts what was inherited, which can be a whole profile. */
static void limit_memory(void)
{
	CLEANUP(buf_deinit) struct buf status = { 0 };
	struct rlimit limit = { .rlim_cur = 0, .rlim_max = 0 };
	const char *line;

	setrlimit(RLIMIT_CORE, &limit);
	error_free(file_read_at(-1, "/proc/self/status", 1 << 20, &status));
	line = strstr(buf_str(&status), "\nVmData:");
	limit.rlim_cur = MEMORY_ALLOWANCE;
	if (line)
		limit.rlim_cur += strtoull(line + strlen("\nVmData:"), NULL, 10) * 1024;
	limit.rlim_max = limit.rlim_cur;
	/* This fails only if a lower limit is in force. */
	setrlimit(RLIMIT_DATA, &limit);
}

static int drop_privileges(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	/* These fail for an ordinary user, and in a user namespace that has no such id. */
	syscall(SYS_setgroups, 0, NULL);
	syscall(SYS_setresgid, NOBODY, NOBODY, NOBODY);
	syscall(SYS_setresuid, NOBODY, NOBODY, NOBODY);
	if (syscall(SYS_capset, &header, none) || prctl(PR_SET_DUMPABLE, 0))
		return errno;
	/* After the change of user, which clears it. */
	return prctl(PR_SET_PDEATHSIG, SIGKILL) ? errno : 0;
}

int confine_self(void)
{
	int code;

	for (int fd = 0; fd < CHILD_SOCKET; fd++)
		close(fd);
	limit_memory();
	code = drop_privileges();
	return code ? code : filter_system_calls();
}
