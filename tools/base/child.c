// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

union rights {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(CHILD_MAX_FDS * sizeof(int))];
};

/* A child that is stuck must keep nothing of its parent's open: no pipe, no session, no mount. */
static bool keep_only(int socket, const struct child_options *options)
{
	int kept[1 + CHILD_MAX_FDS], end = CHILD_GIVEN + options->nr_given, null;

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
	if (!pid) {
		close(pair[0]);
		run_child(options, pair[1], parent);
	}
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

bool child_send(int socket, const void *data, size_t size, const int *fds, size_t nr_fds)
{
	struct iovec iov = { .iov_base = (void *)data, .iov_len = size };
	struct msghdr message = { .msg_iov = &iov, .msg_iovlen = 1 };
	union rights rights = { .bytes = { 0 } };

	if (nr_fds) {
		rights.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(nr_fds * sizeof(*fds)),
						  .cmsg_level = SOL_SOCKET,
						  .cmsg_type = SCM_RIGHTS };
		memcpy(CMSG_DATA(&rights.header), fds, nr_fds * sizeof(*fds));
		message.msg_control = &rights;
		message.msg_controllen = CMSG_SPACE(nr_fds * sizeof(*fds));
	}
	return sendmsg(socket, &message, MSG_NOSIGNAL) == (ssize_t)size;
}

ssize_t child_receive(int socket, void *data, size_t size, int fds[CHILD_MAX_FDS])
{
	struct iovec iov = { .iov_base = data, .iov_len = size };
	union rights rights;
	struct msghdr message = { .msg_iov = &iov,
				  .msg_iovlen = 1,
				  .msg_control = &rights,
				  .msg_controllen = sizeof(rights) };
	ssize_t got = recvmsg(socket, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC);

	if (got > 0 && CMSG_FIRSTHDR(&message))
		memcpy(fds, CMSG_DATA(&rights.header), rights.header.cmsg_len - CMSG_LEN(0));
	if (got > 0 && !(message.msg_flags & MSG_CTRUNC))
		return got;
	if (got >= 0)
		errno = got ? EMFILE : EPIPE;
	return -1;
}

pid_t child_spawn(const struct child_program *program)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attr;
	sigset_t defaults;
	pid_t pid;
	int code;

	posix_spawn_file_actions_init(&actions);
	if (program->output)
		posix_spawn_file_actions_adddup2(&actions, program->output, STDOUT_FILENO);
	for (int fd = STDIN_FILENO; program->quiet && fd <= STDERR_FILENO; fd++)
		if (fd != STDOUT_FILENO || !program->output)
			posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
	posix_spawnattr_init(&attr);
	if (program->mask)
		posix_spawnattr_setsigmask(&attr, program->mask);
	/* Our programs ignore it, which would be inherited. */
	sigemptyset(&defaults);
	sigaddset(&defaults, SIGXFSZ);
	posix_spawnattr_setsigdefault(&attr, &defaults);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSIGDEF |
						(program->mask ? POSIX_SPAWN_SETSIGMASK : 0));
	code = posix_spawnp(&pid, program->argv[0], &actions, &attr, program->argv, environ);
	posix_spawnattr_destroy(&attr);
	posix_spawn_file_actions_destroy(&actions);
	errno = code;
	return code ? -1 : pid;
}

int child_wait(pid_t pid)
{
	int status = -1;

	while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		;
	return status;
}

int child_call(int (*run)(void *data), void *data)
{
	pid_t pid = fork();

	if (!pid)
		_exit(run(data));
	return child_wait(pid);
}
