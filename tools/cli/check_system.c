// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump check: containers, sampling and babeltrace2. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <linux/capability.h>
#include <linux/perf_event.h>

#include "cli/check.h"
#include "collect/clocks.h"
#include "collect/proc_file.h"
#include "collect/proc_tree.h"

#define PLUGIN_FILE "babeltrace-plugin-nsstatedump.so"

static bool is_in_user_ns(void)
{
	u32 inum = proc_ns_inum(AT_FDCWD, "/proc/self/ns/user");

	return inum && inum != INITIAL_USER_NS;
}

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
	if (is_in_user_ns())
		check_report(checkup, VERDICT_LIMITED, "container",
			     "this is inside a user namespace, whose root may not use the module; "
			     "run as the host's root, or in a container that is not rootless");
	error_free(err);
}

static bool may_monitor(void)
{
	CLEANUP(buf_deinit) struct buf status = { 0 };
	const char *set = proc_value(check_read("/proc/self/status", &status), "\nCapEff:");

	return set && !is_in_user_ns() &&
	       strtoull(set, NULL, 16) & (1ULL << CAP_PERFMON | 1ULL << CAP_SYS_ADMIN);
}

/* 0 or an errno value. */
static int try_sampling(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.disabled = 1,
	};
	AUTO_CLOSE int fd = (int)syscall(SYS_perf_event_open, &attr, -1, max(sched_getcpu(), 0), -1,
					 PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? errno : 0;
}

static void check_kernel_symbols(struct checkup *checkup)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	bool shown = false;
	char line[256];

	/* Per-CPU variables come first, and the first of them really are at 0. */
	for (int i = 0; symbols && !shown && i < 100 && fgets(line, sizeof(line), symbols); i++)
		shown = strtoull(line, NULL, 16);
	if (symbols)
		fclose(symbols);
	if (!shown)
		check_report(
			checkup, VERDICT_LIMITED, "symbols",
			"/proc/kallsyms hides its addresses, so kernel frames get no names; run "
			"as root, after 'sysctl kernel.kptr_restrict=1'");
}

void check_sampling(struct checkup *checkup)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	const char *paranoid = check_read("/proc/sys/kernel/perf_event_paranoid", &text);
	int code = try_sampling();
	bool denied = code == EACCES || code == EPERM;

	if (!code) {
		check_report(checkup, VERDICT_OK, "sampling", "all CPUs can be sampled");
		check_kernel_symbols(checkup);
	} else if (denied && strtol(paranoid, NULL, 10) > 0 && !may_monitor()) {
		check_report(
			checkup, VERDICT_FAILED, "sampling",
			"kernel.perf_event_paranoid is %s, which keeps this user from sampling "
			"all CPUs; run as root, or run 'sysctl kernel.perf_event_paranoid=0'",
			paranoid);
	} else if (denied || (code == ENOSYS && *paranoid)) {
		check_report(checkup, VERDICT_FAILED, "sampling",
			     "seccomp or a security module forbids perf_event_open; start the "
			     "container with '--privileged', or run on the host");
	} else {
		check_report(checkup, VERDICT_FAILED, "sampling",
			     "perf_event_open: %s; use a kernel with CONFIG_PERF_EVENTS",
			     strerror(code));
	}
}

/* Its wait status, or -1 if it could not be started. */
static int ask_babeltrace(void)
{
	char *const argv[] = { "babeltrace2", "help", "nsstatedump", NULL };
	posix_spawn_file_actions_t actions;
	int status = -1;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
	if (!posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ))
		waitpid(pid, &status, 0);
	posix_spawn_file_actions_destroy(&actions);
	return status;
}

void check_plugin(struct checkup *checkup)
{
	int status = ask_babeltrace();
	AUTO_FREE char *plugin = check_beside_program("../plugin/" PLUGIN_FILE);

	if (!plugin)
		plugin = check_beside_program("../lib/babeltrace2/plugins/" PLUGIN_FILE);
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
