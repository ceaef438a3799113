// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/helper.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/hash.h"
#include "collect/proc_file.h"
#include "record/copy.h"

#define FDS_MAX 3
#define HELPER_SOCKET 3

/* A helper is a fork of the recorder, so a function has the same address in both. */
struct request {
	job_work work;
	struct job_args args;
	char path[PATH_MAX];
};

union control {
	struct cmsghdr head;
	char bytes[CMSG_SPACE(FDS_MAX * sizeof(int))];
};

/* @fds point into the message, at descriptors that travel with it unless they are -1. */
static bool send_message(int socket, void *data, size_t size, int **fds, size_t nr_fds)
{
	struct iovec iov = { data, size };
	union control control = { 0 };
	struct msghdr message = { .msg_iov = &iov, .msg_iovlen = 1 };
	size_t len = 0;

	for (size_t i = 0; i < nr_fds; i++) {
		if (*fds[i] >= 0) {
			memcpy(CMSG_DATA(&control.head) + len, fds[i], sizeof(int));
			len += sizeof(int);
		}
	}
	if (len) {
		control.head.cmsg_len = CMSG_LEN(len);
		control.head.cmsg_level = SOL_SOCKET;
		control.head.cmsg_type = SCM_RIGHTS;
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(len);
	}
	return sendmsg(socket, &message, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool receive_message(int socket, void *data, size_t size, int **fds, size_t nr_fds)
{
	struct iovec iov = { data, size };
	union control control = { 0 };
	struct msghdr message = { .msg_iov = &iov,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };
	const unsigned char *next = CMSG_DATA(&control.head);

	if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) <= 0 || message.msg_flags & MSG_CTRUNC)
		return false;
	for (size_t i = 0; i < nr_fds; i++) {
		if (*fds[i] >= 0) {
			memcpy(fds[i], next, sizeof(int));
			next += sizeof(int);
		}
	}
	return true;
}

/* A stuck helper must keep nothing of the recorder's open: no pipe, no session, no mount. */
static void detach(int socket, pid_t recorder)
{
	sigset_t all;
	int null;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != recorder ||
	    dup2(socket, HELPER_SOCKET) < 0 || chdir("/"))
		_exit(EXIT_FAILURE);
	prctl(PR_SET_NAME, "nsdump-helper");
	closefrom(HELPER_SOCKET + 1);
	null = open("/dev/null", O_RDWR);
	for (int fd = 0; fd < HELPER_SOCKET; fd++)
		dup2(null >= 0 ? null : HELPER_SOCKET, fd);
	close_fd(&null);
}

static _Noreturn void serve(void)
{
	static struct request request;
	int *given[] = { &request.args.fd, &request.args.root_fd, &request.args.ns_fd };

	while (receive_message(HELPER_SOCKET, &request, sizeof(request), given, FDS_MAX)) {
		struct job_result result = { .fd = -1 };

		request.work(&request.args, request.path, &result);
		for (int i = 0; i < FDS_MAX; i++)
			close_fd(given[i]);
		if (!send_message(HELPER_SOCKET, &result, sizeof(result), &(int *){ &result.fd },
				  1))
			break;
		close_fd(&result.fd);
	}
	copy_retire();
	_exit(EXIT_SUCCESS);
}

bool helper_start(struct helper *helper)
{
	pid_t recorder = getpid(), pid;
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return false;
	pid = fork();
	if (!pid) {
		detach(pair[1], recorder);
		serve();
	}
	close(pair[1]);
	if (pid < 0) {
		close(pair[0]);
		return false;
	}
	*helper = (struct helper){ pid, pair[0] };
	return true;
}

bool helper_send(struct helper *helper, const struct job *job)
{
	struct request request;
	int *given[] = { &request.args.fd, &request.args.root_fd, &request.args.ns_fd };

	request.work = job->work;
	request.args = job->args;
	request.args.ns_fd = job->args.ns_fd ?: -1;
	snprintf(request.path, sizeof(request.path), "%s", job->path ?: "");
	return send_message(helper->socket, &request,
			    offsetof(struct request, path) + strlen(request.path) + 1, given,
			    FDS_MAX);
}

bool helper_receive(struct helper *helper, struct job_result *result)
{
	return receive_message(helper->socket, result, sizeof(*result), &(int *){ &result->fd }, 1);
}

/* Its stat file has its CPU time and page faults. False if it is running, or cannot be read. */
static bool add_activity(pid_t pid, struct buf *text, u64 *hash)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	if (proc_read(AT_FDCWD, path, text))
		return false;
	*hash = hash_bytes(text->data, text->len, *hash);
	return !strstr(text->data, ") R ");
}

void helper_check(struct helper *helper)
{
	CLEANUP(buf_deinit) struct buf children = { 0 };
	CLEANUP(buf_deinit) struct buf text = { 0 };
	char path[64], *at;
	u64 hash = 0;
	bool idle;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", helper->pid, helper->pid);
	idle = !proc_read(AT_FDCWD, path, &children) && add_activity(helper->pid, &text, &hash);
	at = children.data;
	for (pid_t child; idle && (child = (pid_t)strtol(at, &at, 10));)
		idle = add_activity(child, &text, &hash);
	helper->idle_checks = idle && hash == helper->activity ? helper->idle_checks + 1 : 0;
	helper->activity = hash;
}

void helper_end(struct helper *helper)
{
	if (helper->job)
		kill(helper->pid, SIGKILL);
	/* A helper that is just starting has a copy of this end too. */
	shutdown(helper->socket, SHUT_RDWR);
	close(helper->socket);
	waitpid(helper->pid, NULL, helper->job ? WNOHANG : 0);
	*helper = (struct helper){ 0 };
}
