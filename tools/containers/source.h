/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Names the containers that the tasks of a live stream are in. It reads files and asks no daemon. */
#ifndef NSDUMP_CONTAINERS_SOURCE_H
#define NSDUMP_CONTAINERS_SOURCE_H

#include "capture/source.h"
#include "containers/namer.h"

/*
 * Passes @inner's records through, and adds an NSD_CONTAINER after the first task of each. The work
 * is done once per cgroup and PID namespace, and memory is bounded. A stream that is stopped ends
 * with a count of what could not be identified. Takes @inner over, also on failure.
 *
 * With @start, a child reads the runtimes' files, and a name may come in a later record. The first
 * NSD_DUMP_END and the stream's end then wait briefly for names, and the caller must ask for
 * records a few times a second.
 */
struct error *containers_wrap(struct source *inner, namer_starter start, struct source **ret);

#endif
