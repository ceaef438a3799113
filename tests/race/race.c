// SPDX-License-Identifier: GPL-2.0-only
/* A data race on purpose, to show that KCSAN finds one: a timer and insmod share a counter. */
#include <linux/hrtimer.h>
#include <linux/module.h>

#define TICKS 200

static unsigned long counter;
module_param(counter, ulong, 0400);

static atomic_t ticks;

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	counter++;
	hrtimer_forward_now(timer, NSEC_PER_MSEC);
	return atomic_inc_return(&ticks) < TICKS ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

static int race_init(void)
{
	static struct hrtimer timer;

	hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	timer.function = tick;
	hrtimer_start(&timer, NSEC_PER_MSEC, HRTIMER_MODE_REL);
	while (atomic_read(&ticks) < TICKS) {
		counter++;
		cpu_relax();
	}
	hrtimer_cancel(&timer);
	return 0;
}
module_init(race_init);

MODULE_DESCRIPTION("A data race, for the test of KCSAN");
MODULE_LICENSE("GPL");
