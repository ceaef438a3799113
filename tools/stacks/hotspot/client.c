// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/hotspot/client.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/host_clock.h"
#include "base/proc_file.h"

#define MAX_UNSENT ((size_t)16 << 20)
#define RECEIVE_SIZE ((size_t)128 << 10)
#define USUAL_BUFFER ((size_t)1 << 20)
/* Less than a sample waits, so that the other JVMs lose little. */
#define PATIENCE (2 * NSEC_PER_SEC)

void jvm_client_stop(struct jvm_client *client)
{
	child_stop(&client->child, 0);
	if (client->progress)
		munmap(client->progress, sizeof(*client->progress));
	buf_deinit(&client->out);
	buf_deinit(&client->in);
	*client = (struct jvm_client){ 0 };
}

static bool start(struct jvm_client *client)
{
	void *shared = mmap(NULL, sizeof(*client->progress), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct error *err;

	if (shared == MAP_FAILED)
		return false;
	client->progress = shared;
	err = child_start(&client->child, &(struct child_options){ .name = "nsdump-java",
								   .socket_type = SOCK_STREAM,
								   .run = jvm_serve,
								   .data = shared });
	if (err)
		jvm_client_stop(client);
	error_free(err);
	return client->child.pid;
}

/* Drops the first *@done bytes, once that is worth moving the rest. */
static void compact(struct buf *buf, size_t *done)
{
	if (!*done || *done < buf->len - *done)
		return;
	memmove(buf->data, buf->data + *done, buf->len - *done);
	buf->len -= *done;
	*done = 0;
	if (!buf->len && buf->cap > USUAL_BUFFER && !buf->failed)
		buf_deinit(buf);
}

static void flush(struct jvm_client *client)
{
	struct buf *out = &client->out;
	ssize_t sent = out->len > client->sent && !out->failed ?
			       send(client->child.socket, out->data + client->sent,
				    out->len - client->sent, MSG_DONTWAIT | MSG_NOSIGNAL) :
			       0;

	client->sent += (size_t)max(sent, (ssize_t)0);
	compact(out, &client->sent);
}

bool jvm_client_send(struct jvm_client *client, const struct jvm_request *request,
		     struct slice stack)
{
	size_t begins = client->out.len;

	if ((request->verb == JVM_WALK && begins - client->sent > MAX_UNSENT) ||
	    (!client->child.pid && !start(client)))
		return false;
	buf_add(&client->out, request, sizeof(*request));
	buf_add(&client->out, stack.at, stack.len - stack.len % sizeof(u64));
	jvm_end_message(&client->out, begins);
	if (!client->unanswered)
		client->last_progress = host_now();
	client->unanswered += request->verb != JVM_DROP;
	flush(client);
	return true;
}

const struct jvm_reply *jvm_client_receive(struct jvm_client *client)
{
	while (client->unanswered) {
		struct slice rest = { .at = client->in.data ? client->in.data + client->taken :
							      NULL,
				      .len = client->in.len - client->taken };
		const struct jvm_reply *reply = jvm_take_message(&rest, sizeof(*reply));
		ssize_t got;
		char *room;

		if (reply) {
			client->taken += reply->size;
			client->unanswered--;
			client->last_progress = host_now();
			return reply;
		}
		compact(&client->in, &client->taken);
		room = buf_reserve(&client->in, RECEIVE_SIZE);
		got = room ? recv(client->child.socket, room, RECEIVE_SIZE, MSG_DONTWAIT) : -1;
		if (got <= 0)
			break;
		client->in.len += (size_t)got;
	}
	flush(client);
	return NULL;
}

/* A busy machine may keep it waiting for a CPU. */
static bool is_runnable(pid_t pid)
{
	CLEANUP(buf_deinit) struct buf stat = { 0 };
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	return !proc_read(AT_FDCWD, path, &stat) && strstr(stat.data, ") R ");
}

static bool is_stuck(struct jvm_client *client)
{
	u64 reads = __atomic_load_n(&client->progress->reads, __ATOMIC_RELAXED), now = host_now();

	if (!client->unanswered || now - client->last_progress < PATIENCE / 4)
		return false;
	if (reads != client->reads || is_runnable(client->child.pid))
		client->last_progress = now;
	client->reads = reads;
	return now - client->last_progress >= PATIENCE;
}

bool jvm_client_has_failed(struct jvm_client *client, u64 *culprit)
{
	struct pollfd socket = { .fd = client->child.socket };

	if (!client->child.pid || (!client->out.failed && !client->in.failed &&
				   poll(&socket, 1, 0) <= 0 && !is_stuck(client)))
		return false;
	*culprit = __atomic_load_n(&client->progress->jvm, __ATOMIC_RELAXED);
	jvm_client_stop(client);
	return true;
}
