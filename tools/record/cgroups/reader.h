/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The process that reads the cgroups, since a read can wait for the kernel's locks. Each message to
 * it is a struct container_lead, and each from it is whole records without timestamps. When the
 * parent shuts down its side for writing, the child makes a last round and ends.
 */
#ifndef NSDUMP_RECORD_CGROUPS_READER_H
#define NSDUMP_RECORD_CGROUPS_READER_H

#include "base/child.h"
#include "record/cgroups/locate.h"

#define CGROUP_MESSAGE_MAX 16384

/* @first is the round before those of the child, and gives their period. */
struct error *cgroup_reader_start(struct child *child, struct nsd_cgroup_round first);

#endif
