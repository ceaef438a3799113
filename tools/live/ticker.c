// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/ticker.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#define PERIOD (40 * NSEC_PER_MSEC)

static int watch(int epoll, int fd)
{
	return epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN });
}

struct error *ticker_init(struct ticker *ticker, int other, bool steady)
{
	ticker->period = steady ? PERIOD : 0;
	ticker->fd = epoll_create1(EPOLL_CLOEXEC);
	ticker->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (ticker->fd < 0 || ticker->timer < 0 || watch(ticker->fd, ticker->timer) ||
	    (other >= 0 && watch(ticker->fd, other)))
		return error_errno("cannot make a timer");
	ticker_hurry(ticker);
	return NULL;
}

void ticker_deinit(struct ticker *ticker)
{
	close_fd(&ticker->fd);
	close_fd(&ticker->timer);
}

void ticker_clear(struct ticker *ticker)
{
	eventfd_t beats;

	/* A timer reads like an eventfd. This fails only when there was no beat. */
	eventfd_read(ticker->timer, &beats);
}

void ticker_hurry(struct ticker *ticker)
{
	struct itimerspec beat = { .it_value.tv_nsec = 1, .it_interval.tv_nsec = ticker->period };

	timerfd_settime(ticker->timer, 0, &beat, NULL);
}
