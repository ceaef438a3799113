// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/privilege.h"

#include <fcntl.h>

#include "base/host_clock.h"
#include "base/proc_file.h"

bool in_user_ns(void)
{
	u32 inum = proc_ns_inum(AT_FDCWD, "/proc/self/ns/user");

	return inum && inum != INITIAL_USER_NS;
}

bool has_capability(unsigned int capability)
{
	CLEANUP(buf_deinit) struct buf status = { 0 };
	const char *set;

	if (in_user_ns() || proc_read(AT_FDCWD, "/proc/self/status", &status))
		return false;
	set = proc_value(buf_str(&status), "\nCapEff:");
	return set && strtoull(set, NULL, 16) >> capability & 1;
}

const char *privilege_cure(void)
{
	if (in_user_ns())
		return "run as the host's root, outside this user namespace";
	return geteuid() ?
		       "run as root" :
		       "run with all of root's capabilities, in a container with '--privileged'";
}
