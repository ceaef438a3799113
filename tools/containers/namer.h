/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Looks up containers' names in their runtimes' files: at once, or in a child process, so that a
 * file system that does not answer delays only the names. Answers come in the order of asking.
 */
#ifndef NSDUMP_CONTAINERS_NAMER_H
#define NSDUMP_CONTAINERS_NAMER_H

#include <sys/utsname.h>

#include <nsstatedump/records.h>

#include "base/error.h"
#include "base/vec.h"
#include "containers/machine_root.h"

enum query_kind {
	QUERY_NAME, /* of a container whose id is known */
	QUERY_CGROUP, /* whether a runtime has put a container there */
	QUERY_MONITOR, /* the image of a machine, from its monitor */
	QUERY_ROOT, /* the same, from the root of its first program */
	QUERY_RENAME, /* whether it has another name by now */
};

/* A question, and with the container filled in, its answer. */
struct name_query {
	enum query_kind kind;
	bool is_news; /* the answer says more than the question did */
	bool is_listed; /* the name is from the runtime's files */
	struct nsd_container place; /* the cgroup or the namespace */
	struct container_id container;
	char hostname[_UTSNAME_NODENAME_LENGTH]; /* the name if the files have none */
	union {
		char cgroup[512]; /* for QUERY_CGROUP */
		s32 monitor; /* for QUERY_MONITOR */
		struct machine_root root; /* for QUERY_ROOT */
	};
	u32 uid;
};

/* Starts the child and gives the socket to it. The child ends when that is closed, or with us. */
typedef struct error *(*namer_starter)(int *socket);

/* The one starter. It is passed by those who may fork, so that libnsdump does not link it. */
struct error *namer_start_child(int *socket);

struct namer {
	namer_starter start; /* NULL: look in this process. It is called at the first question */
	u64 unanswered; /* all that were asked and not taken */

	/* Private. */
	struct storage_reader files;
	int socket;
	bool started;
	VEC(struct name_query) waiting; /* to be sent, or without a child to be taken */
	size_t first_waiting;
};

void namer_init(struct namer *namer, namer_starter start);
void namer_deinit(struct namer *namer);

/* A question that finds no room, or no child, stays unanswered. */
void namer_ask(struct namer *namer, const struct name_query *question);
/* The next answer, if there is one within @timeout_ms. */
bool namer_take(struct namer *namer, int timeout_ms, struct name_query *answer);

/* What the child does with each question. */
void namer_answer(struct namer *namer, struct name_query *query);

#endif
