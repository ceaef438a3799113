/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A session in which a live source keeps newly mapped files within reach: a source of NSD_MAPPED,
 * NSD_PROGRAM, NSD_LOST and NSD_NOTE, without a start or end record. See NSD_IOC_HOLD, and struct
 * hold_ops for how the sources differ.
 */
#ifndef NSDUMP_LIVE_HOLD_H
#define NSDUMP_LIVE_HOLD_H

#include <nsstatedump/abi.h>

#include "capture/source.h"
#include "live/session.h"

struct hold;

/* @from must have `hold`. */
struct error *hold_create(const struct live_source *from, struct hold **ret);
/* One that holds nothing, and has no NSD_MAPPED. */
struct error *hold_create_for_programs(const struct live_source *from, struct hold **ret);
/* Destroying the source destroys the session. Its descriptor has no regular beat. */
struct source *hold_source(struct hold *hold);
/* Whether it tells of code that mremap() moves. False for NULL. */
bool hold_sees_moves(const struct hold *hold);
/* Whether an exec at @time has an NSD_PROGRAM. False for NULL. */
bool hold_had_started(const struct hold *hold, u64 time);
/* Whether its holds are references, which outlast a file's deletion. False for NULL. */
bool hold_has_references(const struct hold *hold);

/* What device_open_held() needs, or -1. @hold may be NULL. */
int hold_device(const struct hold *hold);
/* For a hold that is no reference: see locate() of struct hold_ops. Empty if there is none. */
const char *hold_locate(struct hold *hold, u64 id);
/* These two never wait, and do nothing for the id 0. @forget is NSD_RELEASE_FORGET. */
void hold_release(struct hold *hold, u64 id, bool forget);
void hold_renew(struct hold *hold, u64 id);

/* How many holds were refused at the cap, or ran out before they were opened. */
u64 hold_shortfall(struct hold *hold);

/*
 * The path of a switch of the kernel's that is off, or NULL. A source's probe then registers as
 * usual, but on most kernels never runs, and nothing counts what it misses.
 */
const char *hold_silenced_by(void);

#endif
