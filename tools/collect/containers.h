/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Names the containers that the tasks of a live stream are in. It reads files and asks no daemon. */
#ifndef NSDUMP_COLLECT_CONTAINERS_H
#define NSDUMP_COLLECT_CONTAINERS_H

#include "capture/source.h"

/*
 * Passes @inner's records through, and adds an NSD_CONTAINER after the first task of each. The work
 * is done once per cgroup and PID namespace, and memory is bounded. If @inner has NSD_PROGRAM
 * records, containers that are already gone are named too. Takes @inner over, also on failure.
 */
struct error *containers_wrap(struct source *inner, struct source **ret);

#endif
