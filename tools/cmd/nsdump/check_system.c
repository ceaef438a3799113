// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump check: containers, sampling, BPF and babeltrace2. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>

#include <linux/capability.h>
#include <linux/perf_event.h>

#include "base/child.h"
#include "base/host_clock.h"
#include "base/open.h"
#include "base/privilege.h"
#include "base/proc_file.h"
#include "cmd/nsdump/check.h"
#include "ebpf/object.h"
#include "live/procfs/tree.h"
#include "perf/access.h"
#include "perf/events.h"
#include "symbols/kallsyms.h"

#define PLUGIN_FILE "babeltrace-plugin-nsstatedump.so"

void check_container(struct checkup *checkup)
{
	struct proc_view view;
	struct error *err = proc_view_open(&view);

	close_fd(&view.fd);
	if (err)
		check_report(checkup, VERDICT_FAILED, "/proc", "%s", err->message);
	else if (view.foreign)
		check_report(
			checkup, VERDICT_FAILED, "/proc",
			"it belongs to another PID namespace; run under 'unshare --mount-proc'");
	else if (view.ns_inum && view.ns_inum != INITIAL_PID_NS)
		check_report(
			checkup, VERDICT_LIMITED, "container",
			"this is inside a container (PID namespace %u), which sees only its own "
			"tasks; run on the host, or start the container with "
			"'--pid=host --privileged'",
			view.ns_inum);
	else
		check_report(checkup, VERDICT_OK, "container",
			     "all of the host's tasks are in view");
	if (in_user_ns())
		check_report(
			checkup, VERDICT_LIMITED, "container",
			"this is inside a user namespace, whose root may not use the module or BPF; "
			"run as the host's root, or in a container that is not rootless");
	error_free(err);
}

/* Of all tasks on one CPU, or only of this one in user space. 0 or an errno value. */
static int try_sampling(bool all)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.disabled = 1,
		.exclude_kernel = !all,
	};
	AUTO_CLOSE int fd = perf_open(&attr, all ? -1 : 0, max(sched_getcpu(), 0));

	return fd < 0 ? errno : 0;
}

static void check_kernel_symbols(struct checkup *checkup)
{
	CLEANUP(buf_deinit) struct buf cure = { 0 };

	if (kallsyms_shows_addresses())
		return;
	if (perf_setting("kptr_restrict", 0) > 1)
		buf_add_str(&cure, "run 'sysctl kernel.kptr_restrict=1'");
	if (!has_capability(CAP_SYSLOG))
		buf_printf(&cure, "%s%s", cure.len ? ", and " : "", privilege_cure());
	check_report(checkup, VERDICT_LIMITED, "symbols",
		     "/proc/kallsyms shows no addresses, so kernel frames get no names; %s",
		     cure.len ? buf_str(&cure) :
				"mount nothing over it, and use a kernel with CONFIG_KALLSYMS");
}

void check_sampling(struct checkup *checkup)
{
	bool has_perf = !access("/proc/sys/kernel/perf_event_paranoid", F_OK);
	int code = try_sampling(true);
	struct error *err = NULL;

	if (!code) {
		check_report(checkup, VERDICT_OK, "sampling", "all CPUs can be sampled");
		check_kernel_symbols(checkup);
	} else if (code == EACCES || code == EPERM || (code == ENOSYS && has_perf)) {
		bool own = !try_sampling(false);

		err = perf_refusal();
		check_report(checkup, own ? VERDICT_LIMITED : VERDICT_FAILED, "sampling", "%s%s",
			     own ? "only your own processes can be sampled: " : "", err->message);
	} else {
		errno = code;
		err = error_errno("perf_event_open");
		check_report(checkup, VERDICT_FAILED, "sampling", "%s%s", err->message,
			     has_perf ? "" : "; use a kernel with CONFIG_PERF_EVENTS");
	}
	error_free(err);
}

void check_bpf(struct checkup *checkup)
{
	struct error *no_access = ebpf_check_access() ?: ebpf_check_rings();
	struct error *err = no_access ?: ebpf_check_user_reads();

	if (err)
		check_report(checkup, VERDICT_LIMITED, "bpf",
			     "there will be %sno Python frames and no --off-cpu: %s",
			     no_access ? "no --source=bpf, " : "", err->message);
	else if (ebpf_kernel_version() < EBPF_KERNEL(5, 19, 0))
		check_report(
			checkup, VERDICT_LIMITED, "bpf",
			"Python's frames need Linux 5.17, and --off-cpu 5.19; use a newer kernel");
	else
		check_report(
			checkup, VERDICT_OK, "bpf",
			"the kernel and this user suit --source=bpf, Python's frames and --off-cpu");
	error_free(err);
}

void check_plugin(struct checkup *checkup)
{
	char *const argv[] = { "babeltrace2", "help", "nsstatedump", NULL };
	int status =
		child_wait(child_spawn(&(struct child_program){ .argv = argv, .quiet = true }));
	AUTO_FREE char *plugin = path_beside_program("../plugin/" PLUGIN_FILE);

	if (!plugin)
		plugin = path_beside_program("../lib/babeltrace2/plugins/" PLUGIN_FILE);
	if (!status)
		check_report(checkup, VERDICT_OK, "babeltrace2", "it finds the plugin");
	else if (status < 0)
		check_report(checkup, VERDICT_LIMITED, "babeltrace2",
			     "it is not installed, and only the pipe into it needs it; run "
			     "'apt install babeltrace2'");
	else if (plugin)
		check_report(
			checkup, VERDICT_LIMITED, "babeltrace2",
			"it does not find the plugin; run 'export BABELTRACE_PLUGIN_PATH=%.*s'",
			(int)(strrchr(plugin, '/') - plugin), plugin);
	else
		check_report(
			checkup, VERDICT_LIMITED, "babeltrace2",
			"it does not find the plugin; install libbabeltrace2-dev and run "
			"'make install', or set BABELTRACE_PLUGIN_PATH to the folder of " PLUGIN_FILE);
}
