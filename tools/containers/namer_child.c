// SPDX-License-Identifier: LGPL-2.1-or-later
/* The process that reads the runtimes' files. Nobody waits for it. */
#include <sys/socket.h>

#include "base/child.h"
#include "containers/namer.h"

/* It is a copy of its parent, so a pointer to a runtime's constant name is valid in both. */
static void serve(void *data)
{
	CLEANUP(namer_deinit) struct namer namer;
	struct naming naming;

	namer_init(&namer, NULL);
	while (recv(CHILD_SOCKET, &naming, sizeof(naming), 0) == sizeof(naming)) {
		namer_answer(&namer, &naming);
		if (send(CHILD_SOCKET, &naming, sizeof(naming), MSG_NOSIGNAL) < 0)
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
