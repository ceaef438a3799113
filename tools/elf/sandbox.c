// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/sandbox.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/consume.h"
#include "base/output.h"
#include "base/times.h"
#include "elf/confine.h"

#define START_TIMEOUT (60 * NSEC_PER_SEC)
#define STOP_WAIT_MS 200

struct message {
	u32 op;
	u32 nr_files;
	u64 argument;
	u64 payload_size;
	u64 sizes[SANDBOX_MAX_FILES];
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

static void receive_request(int socket, struct sandbox_request *request)
{
	int fds[CHILD_MAX_FDS];
	struct message message;

	if (child_receive(socket, &message, sizeof(message), fds) != sizeof(message))
		_exit(0);
	*request = (struct sandbox_request){ .op = message.op, .argument = message.argument };
	for (u32 i = 0; i < message.nr_files; i++) {
		void *data = mmap(NULL, message.sizes[i], PROT_READ, MAP_PRIVATE, fds[i], 0);

		if (data != MAP_FAILED)
			request->files[i] = (struct slice){ .at = data, .len = message.sizes[i] };
		close(fds[i]);
	}
	if (!buf_reserve(&request->payload, message.payload_size + 1))
		_exit(1);
	child_read(socket, request->payload.data, message.payload_size);
	request->payload.len = message.payload_size;
}

static void child_serve(void *data)
{
	sandbox_handler handler = ((struct sandbox *)data)->handler;
	int socket = CHILD_SOCKET, code = confine_self();

	child_write(socket, &code, sizeof(code));
	while (!code) {
		struct sandbox_request request;
		struct buf reply = { 0 };
		u64 size;

		receive_request(socket, &request);
		handler(&request, &reply);
		if (reply.failed)
			break;
		for (u32 i = 0; i < SANDBOX_MAX_FILES; i++)
			if (request.files[i].len)
				munmap((void *)request.files[i].at, request.files[i].len);
		size = reply.len;
		child_write(socket, &size, sizeof(size));
		for (struct slice piece = { 0 }; buf_consume(&reply, &piece);)
			child_write(socket, piece.at, piece.len);
		buf_deinit(&request.payload);
	}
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
	if (!sandbox->child.pid)
		return;
	/* A hostile file system can keep even a killed process waiting. */
	child_stop(&sandbox->child, STOP_WAIT_MS);
	sandbox->generation++;
}

static struct error *start(struct sandbox *sandbox)
{
	struct child_options options = { .name = "nsdump-parser",
					 .socket_type = SOCK_STREAM,
					 .run = child_serve,
					 .data = sandbox };
	struct error *err = child_start(&sandbox->child, &options);
	int code = 0;

	if (err)
		return err;
	if (transfer(sandbox->child.socket, POLLIN, &code, sizeof(code),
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
				   .payload_size = call->payload.len };

	memcpy(message.sizes, call->sizes, sizeof(message.sizes));
	return child_send(socket, &message, sizeof(message), call->fds, call->nr_files);
}

static enum sandbox_outcome exchange(const struct sandbox *sandbox, const struct sandbox_call *call,
				     struct buf *reply)
{
	u64 deadline = times_now(CLOCK_MONOTONIC) + sandbox->timeout_ms * NSEC_PER_MSEC;
	int socket = sandbox->child.socket;
	enum sandbox_outcome outcome;
	u64 size = 0;

	if (!send_message(socket, call))
		return SANDBOX_DIED;
	outcome = transfer(socket, POLLOUT, (void *)call->payload.at, call->payload.len, deadline);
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
	struct error *err = sandbox->child.pid ? NULL : start(sandbox);

	reply->len = 0;
	*outcome = err ? SANDBOX_DIED : exchange(sandbox, call, reply);
	if (*outcome)
		sandbox_stop(sandbox);
	return error_first(err, reply->failed ? error_oom() : NULL);
}
