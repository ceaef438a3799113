// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/child.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* A child that is stuck must keep nothing of its parent's open: no pipe, no session, no mount. */
static bool keep_only(int socket, const struct child_options *options)
{
	int kept[3], end = CHILD_GIVEN + options->nr_given, null;

	for (int i = 0; i <= options->nr_given; i++)
		kept[i] = fcntl(i ? options->given[i - 1] : socket, F_DUPFD, end);
	for (int i = 0; i <= options->nr_given; i++)
		if (dup2(kept[i], CHILD_SOCKET + i) < 0)
			return false;
	closefrom(end);
	null = open("/dev/null", O_RDWR);
	for (int fd = 0; fd < CHILD_SOCKET; fd++)
		dup2(null >= 0 ? null : CHILD_SOCKET, fd);
	if (null > CHILD_SOCKET)
		close(null);
	return !chdir("/");
}

static _Noreturn void run_child(const struct child_options *options, int socket, pid_t parent)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_NAME, options->name);
	if (!options->outlives && (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent))
		_exit(EXIT_FAILURE);
	if (!keep_only(socket, options))
		_exit(EXIT_FAILURE);
	options->run(options->data);
	_exit(EXIT_SUCCESS);
}

struct error *child_start(struct child *child, const struct child_options *options)
{
	pid_t parent = getpid(), pid;
	struct error *err = NULL;
	int pair[2];

	if (socketpair(AF_UNIX, options->socket_type | SOCK_CLOEXEC, 0, pair))
		return error_errno("cannot start %s", options->name);
	pid = fork();
	if (!pid)
		run_child(options, pair[1], parent);
	if (pid < 0) {
		err = error_errno("cannot start %s", options->name);
		close(pair[0]);
	} else {
		*child = (struct child){ .pid = pid, .socket = pair[0] };
	}
	close(pair[1]);
	return err;
}

void child_stop(struct child *child, int wait_ms)
{
	if (!child->pid)
		return;
	/* If somebody has reaped it, its id may be another process's. */
	if (!waitpid(child->pid, NULL, WNOHANG)) {
		kill(child->pid, SIGKILL);
		while (!waitpid(child->pid, NULL, WNOHANG) && wait_ms-- > 0)
			poll(NULL, 0, 1);
	}
	close(child->socket);
	*child = (struct child){ 0 };
}
