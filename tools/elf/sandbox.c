// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/sandbox.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/output.h"
#include "base/times.h"
#include "elf/confine.h"

#define START_TIMEOUT (60 * NSEC_PER_SEC)
#define REAP_TRIES 200

struct message {
	u32 op;
	u32 nr_files;
	u64 argument;
	u64 payload_size;
	u64 sizes[SANDBOX_MAX_FILES];
};

union descriptors {
	struct cmsghdr header;
	char space[CMSG_SPACE(SANDBOX_MAX_FILES * sizeof(int))];
};

static void child_read(int socket, char *data, size_t size)
{
	while (size) {
		ssize_t got = read(socket, data, size);

		if (got <= 0)
			_exit(1);
		data += got;
		size -= (size_t)got;
	}
}

static void child_write(int socket, const void *data, size_t size)
{
	if (write_all(socket, "socket", data, size))
		_exit(1);
}

static void child_receive(int socket, struct sandbox_request *request)
{
	union descriptors control = { 0 };
	struct message message;
	struct iovec iov = { .iov_base = &message, .iov_len = sizeof(message) };
	struct msghdr header = { .msg_iov = &iov,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control) };

	if (recvmsg(socket, &header, MSG_WAITALL) != sizeof(message) ||
	    (header.msg_flags & MSG_CTRUNC))
		_exit(0);
	*request = (struct sandbox_request){ .op = message.op, .argument = message.argument };
	for (u32 i = 0; i < message.nr_files; i++) {
		void *data;
		int fd;

		memcpy(&fd, CMSG_DATA(&control.header) + i * sizeof(fd), sizeof(fd));
		data = mmap(NULL, message.sizes[i], PROT_READ, MAP_PRIVATE, fd, 0);
		if (data != MAP_FAILED)
			request->files[i] =
				(struct bytes){ .data = data, .size = message.sizes[i] };
		close(fd);
	}
	if (!buf_reserve(&request->payload, message.payload_size + 1))
		_exit(1);
	child_read(socket, request->payload.data, message.payload_size);
	request->payload.len = message.payload_size;
}

static _Noreturn void child_serve(int socket, sandbox_handler handler)
{
	int code = confine_self(socket);

	child_write(socket, &code, sizeof(code));
	while (!code) {
		struct sandbox_request request;
		struct buf reply = { 0 };
		u64 size;

		child_receive(socket, &request);
		handler(&request, &reply);
		if (reply.failed)
			break;
		for (u32 i = 0; i < SANDBOX_MAX_FILES; i++)
			if (request.files[i].size)
				munmap((void *)request.files[i].data, request.files[i].size);
		size = reply.len;
		child_write(socket, &size, sizeof(size));
		child_write(socket, reply.data, reply.len);
		buf_deinit(&reply);
		buf_deinit(&request.payload);
	}
	_exit(1);
}

static enum sandbox_outcome transfer(int socket, short direction, void *data, size_t size,
				     u64 deadline)
{
	for (char *at = data; size;) {
		struct pollfd ready = { .fd = socket, .events = direction };
		ssize_t done = direction == POLLIN ?
				       recv(socket, at, size, MSG_DONTWAIT) :
				       send(socket, at, size, MSG_DONTWAIT | MSG_NOSIGNAL);
		u64 now;

		if (done > 0) {
			at += done;
			size -= (size_t)done;
			continue;
		}
		if (!done || (errno != EAGAIN && errno != EINTR))
			return SANDBOX_DIED;
		now = times_now(CLOCK_MONOTONIC);
		if (now >= deadline)
			return SANDBOX_TIMED_OUT;
		poll(&ready, 1, (int)((deadline - now) / NSEC_PER_MSEC) + 1);
	}
	return SANDBOX_ANSWERED;
}

void sandbox_stop(struct sandbox *sandbox)
{
	if (!sandbox->pid)
		return;
	close(sandbox->socket);
	kill(sandbox->pid, SIGKILL);
	/* A hostile file system can keep even a killed process waiting. */
	for (int i = 0; i < REAP_TRIES && !waitpid(sandbox->pid, NULL, WNOHANG); i++)
		poll(NULL, 0, 1);
	sandbox->pid = 0;
	sandbox->generation++;
}

static struct error *start(struct sandbox *sandbox)
{
	int pair[2], code = 0;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair))
		return error_errno("cannot start the symbol parser");
	pid = fork();
	if (pid < 0) {
		struct error *err = error_errno("cannot start the symbol parser");

		close(pair[0]);
		close(pair[1]);
		return err;
	}
	if (!pid)
		child_serve(pair[1], sandbox->handler);
	close(pair[1]);
	sandbox->pid = pid;
	sandbox->socket = pair[0];
	if (transfer(pair[0], POLLIN, &code, sizeof(code),
		     times_now(CLOCK_MONOTONIC) + START_TIMEOUT))
		code = ECHILD;
	if (!code)
		return NULL;
	sandbox_stop(sandbox);
	return error_new(code, "cannot confine the symbol parser: %s; it needs seccomp filters",
			 strerror(code));
}

/* The socket is empty between calls, so this does not wait. */
static bool send_message(int socket, const struct sandbox_call *call)
{
	struct message message = { .op = call->op,
				   .nr_files = call->nr_files,
				   .argument = call->argument,
				   .payload_size = call->payload.size };
	struct iovec iov = { .iov_base = &message, .iov_len = sizeof(message) };
	struct msghdr header = { .msg_iov = &iov, .msg_iovlen = 1 };
	size_t size = call->nr_files * sizeof(int);
	union descriptors control = { 0 };

	memcpy(message.sizes, call->sizes, sizeof(message.sizes));
	if (size) {
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		control.header.cmsg_len = CMSG_LEN(size);
		memcpy(CMSG_DATA(&control.header), call->fds, size);
		header.msg_control = &control;
		header.msg_controllen = CMSG_SPACE(size);
	}
	return sendmsg(socket, &header, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof(message);
}

static enum sandbox_outcome exchange(const struct sandbox *sandbox, const struct sandbox_call *call,
				     struct buf *reply)
{
	u64 deadline = times_now(CLOCK_MONOTONIC) + sandbox->timeout_ms * NSEC_PER_MSEC;
	int socket = sandbox->socket;
	enum sandbox_outcome outcome;
	u64 size = 0;

	if (!send_message(socket, call))
		return SANDBOX_DIED;
	outcome =
		transfer(socket, POLLOUT, (void *)call->payload.data, call->payload.size, deadline);
	if (!outcome)
		outcome = transfer(socket, POLLIN, &size, sizeof(size), deadline);
	if (outcome)
		return outcome;
	if (size > SANDBOX_MAX_MESSAGE || !buf_reserve(reply, size + 1))
		return SANDBOX_DIED;
	outcome = transfer(socket, POLLIN, reply->data, size, deadline);
	if (!outcome)
		reply->len = size;
	return outcome;
}

struct error *sandbox_call(struct sandbox *sandbox, const struct sandbox_call *call,
			   struct buf *reply, enum sandbox_outcome *outcome)
{
	struct error *err = sandbox->pid ? NULL : start(sandbox);

	reply->len = 0;
	*outcome = err ? SANDBOX_DIED : exchange(sandbox, call, reply);
	if (*outcome)
		sandbox_stop(sandbox);
	return error_first(err, reply->failed ? error_oom() : NULL);
}
