/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A session in which the module holds newly mapped files: a source of NSD_MAPPED, NSD_PROGRAM,
 * NSD_LOST and NSD_NOTE, without a start or end record. See NSD_IOC_HOLD.
 */
#ifndef NSDUMP_LIVE_MODULE_HOLD_H
#define NSDUMP_LIVE_MODULE_HOLD_H

#include <nsstatedump/abi.h>

#include "capture/source.h"

struct hold;

struct error *hold_create(struct hold **ret);
/* One that holds nothing, and has no NSD_MAPPED. */
struct error *hold_create_for_programs(struct hold **ret);
/* Destroying the source destroys the session. Its descriptor has no regular beat. */
struct source *hold_source(struct hold *hold);
/* Whether it tells of code that mremap() moves. False for NULL. */
bool hold_sees_moves(const struct hold *hold);

/* A descriptor for a hold, with NSD_OPEN_* @flags, or -1. @session is the source's descriptor. */
int hold_open(int session, u64 id, u32 flags);
/* These two never wait, and do nothing for the id 0. @forget is NSD_RELEASE_FORGET. */
void hold_release(struct hold *hold, u64 id, bool forget);
void hold_renew(struct hold *hold, u64 id);

/* How many holds were refused at the cap, or ran out before they were opened. */
u64 hold_shortfall(struct hold *hold);

/*
 * The path of a switch of the kernel's that is off, or NULL. The module's probe then registers as
 * usual, but on most kernels never runs, and nothing counts what it misses.
 */
const char *hold_silenced_by(void);

#endif
