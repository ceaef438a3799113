// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/output.h"

#define LAST_WAIT_MS 50
#define PIECE ((size_t)256 << 10)

struct spool_report {
	u64 written;
	int error;
	bool closed;
	bool is_note; /* it has only the text */
	char text[512]; /* of the error, or the note */
};

void spool_advance(u64 *taken, u64 offset)
{
	if (offset / PIECE != *taken / PIECE)
		fallocate(SPOOL_QUEUE, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
			  (off_t)offset);
	*taken = offset;
}

/* @data is the output's name. */
static struct error *copy_queue(void *data, u64 *taken, bool last)
{
	static char piece[PIECE];
	const char *name = data;
	ssize_t size;

	while ((size = pread(SPOOL_QUEUE, piece, PIECE, (off_t)*taken)) > 0) {
		struct error *err = write_all(SPOOL_OUTPUT, name, piece, (size_t)size);

		if (err)
			return err;
		spool_advance(taken, *taken + (u64)size);
	}
	return size < 0 || (last && close(SPOOL_OUTPUT)) ? error_errno("cannot write %s", name) :
							   NULL;
}

static void send_report(struct spool_report report, const char *text)
{
	snprintf(report.text, sizeof(report.text), "%s", text);
	send(CHILD_SOCKET, &report, sizeof(report), MSG_NOSIGNAL);
}

void spool_tell(const char *note)
{
	send_report((struct spool_report){ .is_note = true }, note);
}

static void serve(void *data)
{
	const struct spool_drain *drain = data;
	struct spool_report report = { 0 };

	while (!report.error && !report.closed) {
		struct pollfd parent = { .fd = CHILD_SOCKET, .events = POLLIN };
		struct error *err;
		char byte;

		report.closed = poll(&parent, 1, drain->period_ms) > 0 &&
				recv(CHILD_SOCKET, &byte, 1, 0) <= 0;
		err = drain->take(drain->data, &report.written, report.closed);
		report.error = err ? err->code ?: EIO : 0;
		send_report(report, err ? err->message : "");
		error_free(err);
	}
}

struct error *spool_init(struct spool *spool, int fd, const char *name,
			 const struct spool_drain *drain)
{
	struct spool_drain chosen = { .take = copy_queue, .data = (void *)name, .period_ms = -1 };

	if (drain)
		chosen = *drain;
	*spool = (struct spool){ .queue = memfd_create("nsdump-queue", MFD_CLOEXEC), .name = name };
	if (spool->queue < 0)
		return error_errno("cannot write %s", name);
	return child_start(&spool->writer, &(struct child_options){
						   .name = "nsdump-writer",
						   .socket_type = SOCK_SEQPACKET,
						   .run = serve,
						   .data = &chosen,
						   .given = (int[]){ spool->queue, fd },
						   .nr_given = 2,
						   .outlives = true,
					   });
}

void spool_deinit(struct spool *spool)
{
	struct pollfd gone = { .fd = spool->writer.socket };

	if (spool->writer.pid) {
		spool_finish(spool);
		if (spool->closed || poll(&gone, 1, LAST_WAIT_MS) > 0)
			child_stop(&spool->writer, LAST_WAIT_MS);
		else
			close(spool->writer.socket);
	}
	close_fd(&spool->queue);
}

void spool_announce(struct spool *spool, u64 size)
{
	/* If the socket is full, the writer has yet to look, and will find this too. */
	if (size > spool->announced)
		send(spool->writer.socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
	spool->announced = size;
}

struct error *spool_update(struct spool *spool)
{
	while (!spool->closed) {
		struct spool_report report;
		ssize_t got = recv(spool->writer.socket, &report, sizeof(report), MSG_DONTWAIT);

		/* The kernel looks for a message first and for the end then. Both can come between. */
		if (!got)
			got = recv(spool->writer.socket, &report, sizeof(report), MSG_DONTWAIT);
		if (got < 0 && errno == EAGAIN)
			break;
		/* A writer that failed with our messages unread has left its report behind this. */
		if (got < 0 && errno == ECONNRESET)
			continue;
		if (got <= 0)
			return error_new(EIO, "cannot write %s: its writer was killed",
					 spool->name);
		if (report.error)
			return error_new(report.error, "%s", report.text);
		if (report.is_note) {
			spool->tell(report.text);
			continue;
		}
		spool->written = report.written;
		spool->closed = report.closed;
	}
	return NULL;
}

void spool_finish(struct spool *spool)
{
	shutdown(spool->writer.socket, SHUT_WR);
}

struct error *spool_wait(struct spool *spool, int patience_ms)
{
	struct pollfd news = { .fd = spool->writer.socket, .events = POLLIN };
	struct error *err = NULL;

	while (!err && !spool->closed && poll(&news, 1, patience_ms) > 0)
		err = spool_update(spool);
	return err;
}
