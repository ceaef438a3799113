// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/helpers/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "base/hash.h"
#include "base/proc_file.h"
#include "record/files/copy.h"

#define RETIRE_MS 200

/* A helper is a fork of the recorder, so a function has the same address in both. */
struct job_request {
	job_work work;
	struct job_args args;
	int session;
	char text[3 * PATH_MAX]; /* the path, the origin's root and its hold's place, with NULs */
};

/* @fd travels with the message, unless it is -1. */
static bool send_message(int socket, void *data, size_t size, int fd)
{
	return child_send(socket, data, size, &fd, fd >= 0);
}

/* @fd gets the descriptor that comes with the message, or -1. */
static bool receive_message(int socket, void *data, size_t size, int *fd)
{
	int fds[CHILD_MAX_FDS] = { -1 };
	bool received = child_receive(socket, data, size, fds) > 0;

	*fd = fds[0];
	return received;
}

static void serve(void *data)
{
	static struct job_request request;
	struct file_origin *origin = &request.args.origin;

	while (receive_message(CHILD_SOCKET, &request, sizeof(request), &request.session)) {
		struct job_result result = { .fd = -1, .last_fd = -1 };
		const char *root = strchr(request.text, 0) + 1;

		origin->root = origin->root ? root : NULL;
		held_open(&request.args.held, request.session, origin->hold);
		request.args.held.place = strchr(root, 0) + 1;
		/* Before any call that can wait: a helper that is stuck must not keep the probes on. */
		close_fd(&request.session);
		request.work(&request.args, request.text, &result);
		held_close(&request.args.held);
		if (!send_message(CHILD_SOCKET, &result, sizeof(result), result.fd))
			break;
		close_fd(&result.fd);
		if (result.last_fd >= 0) {
			close(result.last_fd);
			send_message(CHILD_SOCKET, "", 1, -1);
		}
	}
	copy_retire();
}

struct error *helper_start(struct helper *helper)
{
	*helper = (struct helper){ 0 };
	return child_start(&helper->child, &(struct child_options){ .name = "nsdump-helper",
								    .socket_type = SOCK_SEQPACKET,
								    .run = serve });
}

bool helper_send(struct helper *helper, const struct job *job, struct hold *hold)
{
	struct job_request request;
	int len = snprintf(request.text, sizeof(request.text), "%.*s%c%.*s%c%.*s", PATH_MAX - 1,
			   job->path ?: "", 0, PATH_MAX - 1, job->args.origin.root ?: "", 0,
			   PATH_MAX - 1, hold_locate(hold, job->args.origin.hold));

	request.work = job->work;
	request.args = job->args;
	request.session = job->args.origin.hold ? hold_device(hold) : -1;
	return send_message(helper->child.socket, &request,
			    offsetof(struct job_request, text) + (size_t)len + 1, request.session);
}

bool helper_receive(struct helper *helper, struct job_result *result)
{
	*result = (struct job_result){ .fd = -1, .last_fd = -1 };
	if (!receive_message(helper->child.socket, result, sizeof(*result), &result->fd))
		return false;
	helper->closing = result->last_fd >= 0;
	return true;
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

	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", helper->child.pid,
		 helper->child.pid);
	idle = !proc_read(AT_FDCWD, path, &children) &&
	       add_activity(helper->child.pid, &text, &hash);
	at = children.data;
	for (pid_t child; idle && (child = (pid_t)strtol(at, &at, 10));)
		idle = add_activity(child, &text, &hash);
	helper->idle_checks = idle && hash == helper->activity ? helper->idle_checks + 1 : 0;
	helper->activity = hash;
}

void helper_retire(struct helper *helper)
{
	/* Not a mere close(): a helper that is just starting has a copy of this end too. */
	if (helper->child.pid && helper_is_idle(helper))
		shutdown(helper->child.socket, SHUT_WR);
}

void helper_end(struct helper *helper)
{
	bool idle = helper_is_idle(helper);

	if (idle)
		poll(&(struct pollfd){ .fd = helper->child.socket }, 1, RETIRE_MS);
	child_stop(&helper->child, idle ? 10 : 0);
	*helper = (struct helper){ 0 };
}
