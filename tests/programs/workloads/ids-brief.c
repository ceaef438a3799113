// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: ids-brief cgroup|lxc|early|late|stay COUNT
 *
 * Runs brief containers, numbered from 1, one after the other. Number N is known by:
 *
 *	cgroup	a cgroup like Docker's, with N as its id, which is removed at once
 *	lxc	a cgroup like LXC's, called box-N, and the root ./root, which has this program
 *	early	the host name early-N, set before its exec
 *	late	the host name late-N, set after its only exec
 *	stay	the host name stay-N, set when its input has a byte; it prints a line before and
 *		after that, and runs on until its input ends
 */
#include <sys/stat.h>

#include "ids.h"

static void set_host_name(const char *kind, const char *number)
{
	char name[64];

	must(sethostname(name, snprintf(name, sizeof(name), "%s-%s", kind, number)));
}

static int inside(const char *kind, const char *number)
{
	bool stay = !strcmp(kind, "stay");
	char byte;

	if (stay) {
		dprintf(STDOUT_FILENO, "running\n");
		must(read(STDIN_FILENO, &byte, 1));
	}
	if (stay || !strcmp(kind, "late"))
		set_host_name(kind, number);
	if (stay)
		dprintf(STDOUT_FILENO, "named\n");
	while (stay && read(STDIN_FILENO, &byte, 1) > 0)
		;
	return 0;
}

static void wait_for_child(void)
{
	int status;

	must(wait(&status));
	if (status)
		errx(1, "a container failed");
}

static void launch(const char *kind, int count, const char *cgroup)
{
	const char *program = "/proc/self/exe";
	char number[16], path[160];

	snprintf(number, sizeof(number), "%d", count);
	snprintf(path, sizeof(path), "%s/cgroup.procs", cgroup);
	must(unshare(CLONE_NEWPID | CLONE_NEWUTS));
	if (must(fork())) {
		wait_for_child();
		exit(0);
	}
	if (!strcmp(kind, "cgroup") || !strcmp(kind, "lxc"))
		must(dprintf(must(open(path, O_WRONLY | O_CLOEXEC)), "0"));
	if (!strcmp(kind, "early"))
		set_host_name(kind, number);
	if (!strcmp(kind, "lxc")) {
		must(chroot("root"));
		program = "/ids-brief";
	}
	must(execl(program, "ids-brief", kind, number, "inside", NULL));
}

int main(int argc, char **argv)
{
	char cgroup[128];

	if (argc < 3)
		errx(2, "usage: ids-brief cgroup|lxc|early|late|stay COUNT");
	if (argc > 3)
		return inside(argv[1], argv[2]);
	for (int i = 1; i <= strtol(argv[2], NULL, 10); i++) {
		snprintf(cgroup, sizeof(cgroup), "/sys/fs/cgroup/docker-%064d.scope", i);
		if (!strcmp(argv[1], "lxc"))
			snprintf(cgroup, sizeof(cgroup), "/sys/fs/cgroup/lxc.payload.box-%d", i);
		must(mkdir(cgroup, 0755));
		if (!must(fork()))
			launch(argv[1], i, cgroup);
		wait_for_child();
		must(rmdir(cgroup));
	}
	return 0;
}
