/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A session in which the module holds newly mapped files: a source of NSD_MAPPED, NSD_PROGRAM,
 * NSD_LOST and NSD_NOTE, without a start or end record. See NSD_IOC_HOLD.
 */
#ifndef NSDUMP_COLLECT_HOLD_H
#define NSDUMP_COLLECT_HOLD_H

#include <nsstatedump/abi.h>

#include "capture/source.h"

struct hold;

struct error *hold_create(struct hold **ret);
/* Destroying the source destroys the session. Its descriptor has no regular beat. */
struct source *hold_source(struct hold *hold);
/* Whether it tells of code that mremap() moves. False for NULL. */
bool hold_sees_moves(const struct hold *hold);

/* A descriptor for a file_id or root_id, with NSD_OPEN_* @flags; -1 if the hold has ended. */
int hold_open(struct hold *hold, u64 id, u32 flags);
void hold_release(struct hold *hold, u64 id);

/* How many holds were refused at the cap, or ran out before they were opened. */
u64 hold_shortfall(struct hold *hold);

/*
 * The path of a switch of the kernel's that is off, or NULL. The module's probe then registers as
 * usual, but on most kernels never runs, and nothing counts what it misses.
 */
const char *hold_silenced_by(void);

#endif
