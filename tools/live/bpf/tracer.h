/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A session of the BPF source: one loaded object, and the ring that its programs write reports to.
 * Which object that is depends on what the session is first asked for, as with the module.
 */
#ifndef NSDUMP_LIVE_BPF_TRACER_H
#define NSDUMP_LIVE_BPF_TRACER_H

#include "ebpf/object.h"
#include "live/bpf/report.bpf.h"
#include "live/bpf/report_ring.h"
#include "live/session.h"

#define TRACER_LINKS_MAX 5

struct tracer;

struct tracer_kind {
	const char *name;
	const unsigned char *object;
	size_t object_size;
	u32 nr_drafts;
	size_t state_size;
	/* Fills the session's empty batch. */
	struct error *(*read)(struct tracer *tracer);
	/* These two are for tracer_read_events(). The second appends records to the batch. */
	enum nsd_loss loss;
	void (*put)(struct tracer *tracer, const struct task_report *report);
	/* Optional: frees what the state points to. */
	void (*deinit)(struct tracer *tracer);
};

struct tracer {
	struct live_session session; /* its descriptor is the ring's */
	const struct tracer_kind *kind; /* NULL until it is loaded */
	void *state; /* the kind's own; it starts as zeros */
	struct bpf_object *object;
	volatile struct tracer_globals *globals;
	struct report_ring ring;
	struct bpf_link *links[TRACER_LINKS_MAX];
	int programs[TRACER_LINKS_MAX]; /* the descriptors of the links' programs */
	size_t nr_links;

	u64 time; /* of the last record; no later one is stamped earlier */
	u64 seq;
	u64 lost, missed; /* as told so far: for want of room, and for a program that was busy */
	u64 counted_at; /* when `missed` was read */
	u64 calibrated_at;
};

static inline struct tracer *tracer_of(struct live_session *session)
{
	return container_of(session, struct tracer, session);
}

/* Also learns the session's namespace and clocks. @ring_size is rounded up. */
struct error *tracer_load(struct tracer *tracer, const struct tracer_kind *kind, u32 ring_size);
void tracer_unload(struct tracer *tracer);
/* To what its section names. */
struct error *tracer_attach(struct tracer *tracer, const char *program);
/* EINVAL if the kernel keeps @function from being probed, as it does perf's own before Linux 5.16. */
struct error *tracer_attach_kprobe(struct tracer *tracer, const char *program,
				   const char *function);
/* Runs a program that is attached to nothing. Gives its result, or -1 with errno. */
int tracer_run(struct tracer *tracer, const char *program, u64 argument);
/* Measures the offset of the scheduler's clock, if this kernel shows it. */
void tracer_calibrate(struct tracer *tracer);

/* A read() that gives the ring's reports in time order, and tells of losses as the module does. */
struct error *tracer_read_events(struct tracer *tracer);

extern const struct tracer_kind follow_kind;

/* The operations of the source. */
struct error *tracer_dump(struct live_session *session, u32 buffer_size,
			  enum nsd_dump_reason reason);
struct error *tracer_query(struct live_session *session, s32 tid, struct buf *out,
			   const struct nsd_header **answer);
struct error *tracer_follow(struct live_session *session, u32 buffer_size);
struct error *tracer_copy_stacks(struct live_session *session);
extern const struct hold_ops tracer_hold_ops;

#endif
