/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the containers in a live stream's records, and writes an NSD_CONTAINER for each. */
#ifndef NSDUMP_CONTAINERS_IDENTIFY_H
#define NSDUMP_CONTAINERS_IDENTIFY_H

#include "base/table.h"
#include "capture/record.h"
#include "containers/task_place.h"
#include "containers/namer.h"

/* A container of LXC or systemd-nspawn, by its PID namespace. */
struct new_machine {
	u64 ns_start_time, ns_inum;
	bool has_run; /* its first program */
	struct name_query naming;
};

struct container_finder {
	struct record_queue found;
	u64 now; /* the caller's: what is found is stamped with it */
	struct namer namer;
	struct table awaited; /* a hash of each container's id for which no answer has come yet */

	/* Private. */
	struct place_reader reader;
	struct table cgroups; /* id -> enum knowledge */
	struct table
		namespaces; /* a PID namespace with a UTS namespace -> that, or its label's hash */
	struct buf nameless; /* task records of those that may yet get a host name */
	struct table nspawns; /* the pids of systemd-nspawn */
	VEC(struct name_query) renamable; /* running containers whose names users can change */
	VEC(struct new_machine) machines; /* the latest, oldest first */
	u64 undecided; /* cgroups of which the namer has not said whether they are containers */
	u64 unread; /* of those that the tables have forgotten */
};

void container_finder_init(struct container_finder *finder, namer_starter start);
void container_finder_deinit(struct container_finder *finder);

/* Takes any record. */
void container_finder_inspect(struct container_finder *finder, const struct nsd_header *rec);
/* Writes the next name that has been looked up, if there is one within @timeout_ms. */
bool container_finder_collect(struct container_finder *finder, int timeout_ms);
/* Setting a host name has no event, so this looks again at the containers that have no name. */
void container_finder_revisit(struct container_finder *finder);
/* Nor has a rename. This asks again for the names of up to @count running containers, in turn. */
void container_finder_check_names(struct container_finder *finder, size_t count);
/* How many cgroups and namespaces could not be looked at. */
u64 container_finder_unread(const struct container_finder *finder);

#endif
