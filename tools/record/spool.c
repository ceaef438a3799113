// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/output.h"

#define QUEUE CHILD_GIVEN
#define OUTPUT (CHILD_GIVEN + 1)
#define LAST_WAIT_MS 50
#define PIECE ((size_t)256 << 10)

struct spool_report {
	u64 written;
	int error;
	bool closed;
};

/* Gives 0 or an errno value. */
static int copy_queue(u64 *written)
{
	static char piece[PIECE];
	ssize_t size;

	while ((size = pread(QUEUE, piece, PIECE, (off_t)*written)) > 0) {
		struct error *err = write_all(OUTPUT, "", piece, (size_t)size);

		if (err)
			return err->code;
		if ((*written + (u64)size) / PIECE != *written / PIECE)
			fallocate(QUEUE, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
				  (off_t)*written + size);
		*written += (u64)size;
	}
	return size < 0 ? errno : 0;
}

static void serve(void *data)
{
	struct spool_report report = { 0 };

	while (!report.error && !report.closed) {
		char byte;

		report.closed = recv(CHILD_SOCKET, &byte, 1, 0) <= 0;
		report.error = copy_queue(&report.written);
		if (report.closed && !report.error && close(OUTPUT))
			report.error = errno;
		send(CHILD_SOCKET, &report, sizeof(report), MSG_NOSIGNAL);
	}
}

struct error *spool_init(struct spool *spool, int fd, const char *name)
{
	*spool = (struct spool){ .queue = memfd_create("nsdump-queue", MFD_CLOEXEC), .name = name };
	if (spool->queue < 0)
		return error_errno("cannot write %s", name);
	return child_start(&spool->writer, &(struct child_options){
						   .name = "nsdump-writer",
						   .socket_type = SOCK_SEQPACKET,
						   .run = serve,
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
		errno = report.error;
		if (errno)
			return error_errno("cannot write %s", spool->name);
		spool->written = report.written;
		spool->closed = report.closed;
	}
	return NULL;
}

void spool_finish(struct spool *spool)
{
	shutdown(spool->writer.socket, SHUT_WR);
}
