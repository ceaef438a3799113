// SPDX-License-Identifier: LGPL-2.1-or-later
#include "containers/namer.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#define WAITING_MAX 8192
#define FILE_LIMIT (16U << 20)

void namer_init(struct namer *namer, namer_starter start)
{
	*namer = (struct namer){ .start = start,
				 .socket = -1,
				 .files = { .root = "", .limit = FILE_LIMIT } };
}

void namer_deinit(struct namer *namer)
{
	close_fd(&namer->socket);
	vec_deinit(&namer->waiting);
	storage_reader_deinit(&namer->files);
}

void namer_answer(struct namer *namer, struct name_query *query)
{
	struct container_id *container = &query->container;
	char old_name[sizeof(container->name)];

	if (query->kind == QUERY_MONITOR || query->kind == QUERY_ROOT) {
		if (query->kind == QUERY_MONITOR)
			container_find_root(&namer->files, query->monitor, container);
		else
			machine_root_find(&namer->files, &query->root, container);
		query->is_news = *container->image;
		return;
	}
	strcpy(old_name, container->name);
	*container->name = '\0';
	if (query->kind == QUERY_CGROUP)
		container_find_by_cgroup(&namer->files, query->uid, query->cgroup, container);
	else
		container_find_name(&namer->files, query->uid, container);
	query->is_listed = *container->name;
	query->is_news = query->kind == QUERY_RENAME ?
				 query->is_listed && strcmp(old_name, container->name) :
				 *container->id;
	if (!query->is_listed)
		snprintf(container->name, sizeof(container->name), "%s", query->hostname);
}

static void drop_first(struct namer *namer)
{
	if (++namer->first_waiting == namer->waiting.len)
		namer->first_waiting = namer->waiting.len = 0;
}

void namer_ask(struct namer *namer, const struct name_query *question)
{
	if (namer->start && !namer->started)
		error_free(namer->start(&namer->socket));
	namer->started = true;
	namer->unanswered++;
	if (namer->waiting.len < WAITING_MAX)
		(void)vec_push(&namer->waiting, *question);
}

static bool exchange(struct namer *namer, int timeout_ms, struct name_query *answer)
{
	struct pollfd ready = { .fd = namer->socket, .events = POLLIN };

	if (namer->socket < 0)
		return false;
	while (namer->waiting.len && send(namer->socket, &namer->waiting.at[namer->first_waiting],
					  sizeof(*answer), MSG_DONTWAIT | MSG_NOSIGNAL) > 0)
		drop_first(namer);
	if (poll(&ready, 1, timeout_ms) <= 0)
		return false;
	if (recv(namer->socket, answer, sizeof(*answer), MSG_DONTWAIT) == sizeof(*answer))
		return true;
	/* The child has died with the questions that it had. The next question starts another. */
	close_fd(&namer->socket);
	namer->started = false;
	namer->unanswered = namer->waiting.len - namer->first_waiting;
	return false;
}

bool namer_take(struct namer *namer, int timeout_ms, struct name_query *answer)
{
	if (!namer->unanswered)
		return false;
	if (!namer->start && namer->waiting.len) {
		*answer = namer->waiting.at[namer->first_waiting];
		drop_first(namer);
		namer_answer(namer, answer);
	} else if (!exchange(namer, timeout_ms, answer)) {
		return false;
	}
	namer->unanswered--;
	return true;
}
