// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/stream_start.h"

#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/proc_file.h"

const struct nsd_header *stream_start_put(struct buf *buf, struct nsd_stream_start start,
					  u64 timestamp)
{
	CLEANUP(buf_deinit) struct buf boot_id = { 0 };
	size_t at = record_begin(buf, NSD_STREAM_START);
	struct utsname names;

	if (!proc_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", &boot_id)) {
		boot_id.data[strcspn(boot_id.data, "\n")] = '\0';
		start.boot_id = record_add_text(buf, at, boot_id.data);
	}
	if (!uname(&names)) {
		start.arch = record_add_text(buf, at, names.machine);
		start.kernel_release = record_add_text(buf, at, names.release);
		start.hostname = record_add_text(buf, at, names.nodename);
	}
	start.flags |= geteuid() ? 0 : NSD_STREAM_BY_ROOT;
	start.producer = record_add_text(buf, at, "nsstatedump " NSDUMP_VERSION);
	return record_end(buf, at, &start, timestamp);
}
