// SPDX-License-Identifier: LGPL-2.1-or-later
/* The process that reads the runtimes' files. Nobody waits for it. */
#include <sys/socket.h>

#include "base/child.h"
#include "containers/namer.h"

/* It is a copy of its parent, so a pointer to a runtime's constant name is valid in both. */
static void serve(void *data)
{
	CLEANUP(namer_deinit) struct namer namer;
	struct name_query query;

	namer_init(&namer, NULL);
	while (recv(CHILD_SOCKET, &query, sizeof(query), 0) == sizeof(query)) {
		namer_answer(&namer, &query);
		if (send(CHILD_SOCKET, &query, sizeof(query), MSG_NOSIGNAL) < 0)
			return;
	}
}

struct error *namer_start_child(int *socket)
{
	static const struct child_options options = {
		.name = "nsdump-names",
		.socket_type = SOCK_SEQPACKET,
		.run = serve,
	};
	struct child child = { 0 };
	struct error *err = child_start(&child, &options);

	if (!err)
		*socket = child.socket;
	return err;
}
