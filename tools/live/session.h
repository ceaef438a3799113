/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A live source is a table of operations on a session. The streams that are made of them are the
 * same for every source: see live/stream.h. A new source is a folder and a line in live.c.
 */
#ifndef NSDUMP_LIVE_SESSION_H
#define NSDUMP_LIVE_SESSION_H

#include "capture/record.h"

struct nsd_symbol;

/* Embedded in each source's own struct. A session either dumps or gives events. */
struct live_session {
	const struct live_source *source;
	int fd; /* readable when there are events */
	struct record_queue batch; /* read, and not yet taken */
	u32 flags; /* NSD_STREAM_SCOPED, and which of the clocks are known */
	u32 ns_inum; /* of level 0 */
	struct nsd_clocks clocks; /* as of open() or read_clocks(), with that time in its header */
};

/*
 * A hold is of one of two kinds. The module's is a reference to the file. BPF's is only the place
 * of the file in its file system, which leads to it for as long as it is not deleted or renamed.
 */
struct hold_ops {
	/* Like follow(): for NSD_PROGRAM alone, or for NSD_MAPPED too. */
	struct error *(*start_programs)(struct live_session *session);
	struct error *(*start_files)(struct live_session *session, bool *sees_moves);
	void (*renew)(struct live_session *session, u64 id);
	/* Only for references. */
	void (*release)(struct live_session *session, u64 id, bool forget);
	u64 (*shortfall)(struct live_session *session);
	/* Only for places: a path from its file system's root, valid until the next call; or NULL. */
	const char *(*locate)(struct live_session *session, u64 id);
};

struct live_source {
	const char *name; /* for --source */
	const char *title; /* for messages */
	enum nsd_source kind;
	bool has_events; /* without lifecycle events, following is repeated dumps */
	/* What a user who did not choose it is told, after "which". The first source needs none. */
	const char *dump_lacks;
	const char *follow_lacks;

	/* The error names the cause and the cure. Sets *@ret on failure too, if it needs close(). */
	struct error *(*open)(struct live_session **ret);
	void (*close)(struct live_session *session);
	/* These two begin what read() then gives. @buffer_size is 0 for the default. */
	struct error *(*dump)(struct live_session *session, u32 buffer_size,
			      enum nsd_dump_reason reason);
	struct error *(*follow)(struct live_session *session, u32 buffer_size);
	/* Fills the empty batch. It waits for no event, and gives something until a dump has ended. */
	struct error *(*read)(struct live_session *session);
	/* Optional: makes valid a record that is being taken, of at most @size bytes. */
	struct error *(*check)(struct live_session *session, const struct nsd_header **rec,
			       size_t size);
	/* Appends the NSD_REFRESH about @tid to @out, where *@answer then points. */
	struct error *(*query)(struct live_session *session, s32 tid, struct buf *out,
			       const struct nsd_header **answer);
	/* The time on the clock of the records. */
	struct error *(*now)(struct live_session *session, u64 *now);
	/* Optional: the kernel's function at @address. False if it cannot or may not tell. */
	bool (*find_symbol)(struct live_session *session, u64 address, struct nsd_symbol *symbol);
	/* Only with events. */
	struct error *(*read_clocks)(struct live_session *session);
	/* A source with events has these too. See live/hold.h. */
	const struct hold_ops *hold;
	/* Optional: like follow(), for the pieces of deep stacks. See NSD_IOC_STACKS. */
	struct error *(*copy_stacks)(struct live_session *session);
};

/* Opening the module checks the ABI, and fails with the codes of live_open(). */
extern const struct live_source module_source;
extern const struct live_source bpf_source;
extern const struct live_source procfs_source;

/* A now() for a source without a clock of its own. */
struct error *live_host_now(struct live_session *session, u64 *now);
/* For a session that all CPUs write events to. It grows beyond 64 CPUs. */
u32 live_event_buffer_size(void);
/* A MiB for each CPU, within bounds: few of many CPUs are in deep stacks at once. */
u32 live_stacks_buffer_size(void);

/* Harmless if *@session is NULL, as it is afterwards. */
void live_close(struct live_session **session);

/* The next record without taking it, or NULL if none has been read. Only its header is usable. */
static inline const struct nsd_header *live_peek(const struct live_session *session)
{
	const struct record_queue *batch = &session->batch;

	return batch->next < batch->buf.len ? (const void *)(batch->buf.data + batch->next) : NULL;
}

/* Reads once, unless records are left. */
struct error *live_fill(struct live_session *session);
/* Takes the record that live_peek() showed. It is valid until the next fill or take. */
struct error *live_take(struct live_session *session, const struct nsd_header **rec);

/* Appends the start record of a stream, with @flags besides the session's, and @note if any. */
struct error *live_put_start(const struct live_session *session, u32 flags, const char *note,
			     struct buf *out);

#endif
