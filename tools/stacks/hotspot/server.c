// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/hotspot/server.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "base/child.h"
#include "base/host_clock.h"
#include "base/proc_file.h"
#include "base/times.h"

#define RECEIVE_SIZE ((size_t)256 << 10)
#define MAX_REPLY ((size_t)1 << 20)
#define CACHED_BY_ONE ((size_t)16 << 20)
#define CACHED_BY_ALL ((size_t)48 << 20)
/* A JVM that is not sampled is looked at so often, to know since when its counters stand still. */
#define WATCH_MS 1000
/* One JVM, however hostile, takes only so much of the child: for a request, and in each WATCH_MS. */
#define BYTES_PER_REQUEST ((size_t)32 << 20)
#define BYTES_PER_READ 256 /* what the system call counts for */
#define TIME_PER_WATCH (750 * NSEC_PER_MSEC)
#define START_TIME_FIELD 22

struct served_jvm {
	u64 id;
	int memory; /* /proc/PID/mem, which stays with the program that it was opened on */
	int error; /* of opening that */
	u64 born;
	size_t bytes; /* read for the request under way */
	u64 time; /* of the CPU, not yet paid off */
	struct jvm *jvm;
	volatile struct jvm_progress *progress;
};

struct jvm_server {
	volatile struct jvm_progress *progress;
	struct table jvms;
	struct buf in, out;
};

const void *jvm_take_message(struct slice *bytes, size_t least)
{
	u64 size = jvm_field(*bytes, 0, sizeof(u64));
	const char *message = bytes->at;

	if (size < least || size > bytes->len)
		return NULL;
	*bytes = slice_from(*bytes, size);
	return message;
}

void jvm_end_message(struct buf *buf, size_t start)
{
	u64 size = ALIGN_UP(buf->len - start, sizeof(u64));

	buf_add_zeros(buf, start + size - buf->len);
	if (!buf->failed)
		memcpy(buf->data + start, &size, sizeof(size));
}

static bool read_memory(void *context, u64 address, void *to, size_t size)
{
	struct served_jvm *served = context;

	served->progress->reads++;
	served->bytes += size + BYTES_PER_READ;
	return served->bytes <= BYTES_PER_REQUEST && jvm_cached(served->jvm) <= 2 * CACHED_BY_ONE &&
	       pread(served->memory, to, size, (off_t)address) == (ssize_t)size;
}

/* No later than the process's start, on the clock of samples. */
static u64 read_birth(int folder)
{
	CLEANUP(buf_deinit) struct buf stat = { 0 };
	const char *at = proc_read(folder, "stat", &stat) ? NULL : strrchr(stat.data, ')');
	struct nsd_clocks clocks;
	s64 born;

	for (int field = 2; at && field < START_TIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return UINT64_MAX;
	clocks_measure(&clocks);
	born = (strtoll(at, NULL, 10) - 1) * (s64)(NSEC_PER_SEC / (u64)sysconf(_SC_CLK_TCK)) -
	       clocks_own_offsets().boottime - clocks.boottime_offset;
	return (u64)max(born, 0LL);
}

static void drop(struct jvm_server *server, struct served_jvm *served)
{
	if (!served)
		return;
	table_remove(&server->jvms, served->id);
	close_fd(&served->memory);
	jvm_destroy(served->jvm);
	free(served);
}

static struct served_jvm *open_jvm(struct jvm_server *server, const struct jvm_request *request)
{
	struct served_jvm *served = calloc(1, sizeof(*served));
	AUTO_CLOSE int folder = -1;
	char path[32];

	if (!served)
		return NULL;
	snprintf(path, sizeof(path), "/proc/%d", (s32)request->pid);
	folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	served->id = request->jvm;
	served->progress = server->progress;
	served->memory = folder < 0 ? -1 : openat(folder, "mem", O_RDONLY | O_CLOEXEC);
	served->error = served->memory < 0 ? errno : 0;
	served->born = served->memory < 0 ? UINT64_MAX : read_birth(folder);
	served->jvm = jvm_create((struct jvm_memory){ .read = read_memory, .context = served },
				 request->symbols);
	if (served->jvm && table_put_ptr(&server->jvms, served->id, served))
		return served;
	drop(server, served);
	return NULL;
}

static void add_frame(struct buf *out, const struct runtime_frame *frame)
{
	const char *function = frame->function ?: "",
		   *source = frame->function ? frame->source : "";
	struct packed_frame packed = { .id = frame->id,
				       .line = frame->line,
				       .flags = frame->flags,
				       .source = (u16)(strlen(function) + 1) };
	size_t start = out->len;

	buf_add(out, &packed, sizeof(packed));
	buf_add(out, function, packed.source);
	buf_add(out, source, strlen(source) + 1);
	jvm_end_message(out, start);
}

/* False if it was cut short, so that @out does not pass @limit by much. */
static bool add_run(struct buf *out, size_t limit, u64 sp, const struct jvm_run *run)
{
	struct packed_run packed = { .sp = sp,
				     .caller_pc = run->caller.pc,
				     .caller_sp = run->caller.values[X86_64_SP],
				     .caller_fp = run->caller.values[X86_64_FP] };
	size_t start = out->len, count = 0;

	buf_add_zeros(out, sizeof(packed));
	while (count < run->count && out->len < limit)
		add_frame(out, &run->frames[count++]);
	packed.end = count < run->count ? JVM_END_TRUNCATED : run->end;
	if (!out->failed)
		memcpy(out->data + start, &packed, sizeof(packed));
	jvm_end_message(out, start);
	return out->len < limit;
}

static struct error *add_runs(struct buf *out, struct served_jvm *served,
			      const struct jvm_request *request)
{
	struct slice stack = { .at = (const char *)(request + 1),
			       .len = request->size - sizeof(*request) };
	struct unwind_state from = request->from;
	size_t limit = out->len + MAX_REPLY;

	if (served->error && served->error != ENOENT && served->error != ESRCH)
		return error_new(served->error, "its memory cannot be read: %s",
				 strerror(served->error));
	/* The pid has passed to another process. */
	if (request->time < served->born)
		return NULL;
	for (;;) {
		struct jvm_run run;
		struct error *err = jvm_walk(served->jvm, request->time, &from, stack, &run);
		u64 sp = from.values[X86_64_SP], above = run.next.values[X86_64_SP] - sp;

		if (err || !add_run(out, limit, sp, &run) || !run.next.pc || !above ||
		    above >= stack.len)
			return err;
		from = run.next;
		stack = slice_from(stack, above);
	}
}

static struct error *serve_request(struct buf *out, struct served_jvm *served,
				   const struct jvm_request *request)
{
	u64 began = times_now(CLOCK_THREAD_CPUTIME_ID);
	struct error *err = NULL;

	served->bytes = 0;
	if (request->verb == JVM_WALK)
		err = add_runs(out, served, request);
	else
		jvm_observe(served->jvm);
	if (jvm_cached(served->jvm) > CACHED_BY_ONE)
		jvm_forget(served->jvm);
	served->time += times_now(CLOCK_THREAD_CPUTIME_ID) - began;
	return err;
}

static void answer(struct jvm_server *server, const struct jvm_request *request)
{
	struct served_jvm *served = table_get_ptr(&server->jvms, request->jvm);
	struct jvm_reply reply = { .jvm = request->jvm, .key = request->key };
	size_t start = server->out.len;
	struct error *err = NULL;

	if (request->verb == JVM_DROP)
		return drop(server, served);
	server->progress->jvm = request->jvm;
	served = served ?: open_jvm(server, request);
	buf_add_zeros(&server->out, sizeof(reply));
	if (served && served->time < TIME_PER_WATCH)
		err = serve_request(&server->out, served, request);
	if (err)
		snprintf(reply.refusal, sizeof(reply.refusal), "%s", err->message);
	error_free(err);
	if (!server->out.failed)
		memcpy(server->out.data + start, &reply, sizeof(reply));
	jvm_end_message(&server->out, start);
}

static bool send_replies(struct jvm_server *server)
{
	/* No signal can cut the write short. */
	bool sent = !server->out.failed && write(CHILD_SOCKET, server->out.data, server->out.len) ==
						   (ssize_t)server->out.len;

	server->out.len = 0;
	return sent;
}

static bool serve_requests(struct jvm_server *server)
{
	char *room = buf_reserve(&server->in, RECEIVE_SIZE);
	ssize_t got = room ? read(CHILD_SOCKET, room, RECEIVE_SIZE) : -1;
	struct slice rest = { .at = server->in.data, .len = server->in.len + (size_t)got };

	if (got <= 0)
		return false;
	for (const struct jvm_request *it; (it = jvm_take_message(&rest, sizeof(*it)));) {
		answer(server, it);
		server->progress->jvm = 0;
		if (server->out.len > MAX_REPLY && !send_replies(server))
			return false;
	}
	memmove(server->in.data, rest.at, rest.len);
	server->in.len = rest.len;
	return send_replies(server);
}

static void watch_all(struct jvm_server *server)
{
	size_t cached = 0;

	table_for_each(slot, &server->jvms) {
		struct served_jvm *served = slot->pointer;

		server->progress->jvm = served->id;
		served->bytes = 0;
		served->time -= min(served->time, TIME_PER_WATCH);
		if (!jvm_observe(served->jvm) || cached + jvm_cached(served->jvm) > CACHED_BY_ALL)
			jvm_forget(served->jvm);
		cached += jvm_cached(served->jvm);
	}
	server->progress->jvm = 0;
}

void jvm_serve(void *progress)
{
	struct jvm_server server = { .progress = progress };
	struct pollfd socket = { .fd = CHILD_SOCKET, .events = POLLIN };

	for (u64 watched = host_now(); poll(&socket, 1, WATCH_MS) <= 0 || serve_requests(&server);)
		if (host_now() - watched >= WATCH_MS * NSEC_PER_MSEC) {
			watch_all(&server);
			watched = host_now();
		}
}
