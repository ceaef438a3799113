// SPDX-License-Identifier: LGPL-2.1-or-later
#include "perf/access.h"

#include <errno.h>
#include <fcntl.h>

#include <linux/capability.h>

#include "base/privilege.h"
#include "base/proc_file.h"

long perf_setting(const char *name, long fallback)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	char path[64];

	snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);
	return proc_read(AT_FDCWD, path, &text) ? fallback : strtol(buf_str(&text), NULL, 10);
}

/* The list reads like "0-3,8". */
bool cpu_is_online(size_t cpu)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	const char *at;
	char *end;

	if (proc_read(AT_FDCWD, "/sys/devices/system/cpu/online", &text))
		return true;
	for (at = buf_str(&text);; at = end + 1) {
		size_t first = strtoul(at, &end, 10);
		size_t last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		if (first <= cpu && cpu <= last)
			return true;
		if (*end != ',')
			return false;
	}
}

struct error *perf_refusal(void)
{
	long paranoid = perf_setting("perf_event_paranoid", 2);

	if (paranoid <= 0 || has_capability(CAP_SYS_ADMIN) ||
	    (paranoid <= 2 && has_capability(CAP_PERFMON)))
		return error_new(EACCES,
				 "seccomp or a security module forbids perf_event_open; "
				 "start the container with '--privileged', or run on the host");
	return error_new(EACCES,
			 "kernel.perf_event_paranoid is %ld, which keeps this user from sampling "
			 "all CPUs; %s, or run 'sysctl kernel.perf_event_paranoid=0'",
			 paranoid, privilege_cure());
}
