// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: top-churn COUNT
 *
 * Runs COUNT containers, one after the other. Each is one process, called "mayfly", which takes the
 * host name churn-N, maps some code and exits with status 3.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAPPINGS 12

static _Noreturn void live(long number, int program)
{
	char name[32];

	prctl(PR_SET_NAME, "mayfly");
	if (sethostname(name, (size_t)snprintf(name, sizeof(name), "churn-%ld", number)))
		_exit(1);
	for (int i = 0; i < MAPPINGS; i++)
		if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, program, 0) == MAP_FAILED)
			_exit(1);
	_exit(3);
}

int main(int argc, char **argv)
{
	int program = open("/proc/self/exe", O_RDONLY);

	if (argc != 2 || program < 0)
		return 2;
	for (long number = 1; number <= strtol(argv[1], NULL, 10); number++) {
		long pid = syscall(SYS_clone, CLONE_NEWPID | CLONE_NEWUTS | SIGCHLD, 0, 0, 0, 0);

		if (!pid)
			live(number, program);
		if (pid < 0 || wait(NULL) < 0)
			err(1, "cannot run a container");
	}
	return 0;
}
