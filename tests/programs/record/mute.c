// SPDX-License-Identifier: GPL-2.0-or-later
/* For LD_PRELOAD: sampling events open as usual, and never take a sample. */
#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>

#include <linux/perf_event.h>

#define ARGUMENTS 6

long syscall(long number, ...);

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	void *args[ARGUMENTS];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < ARGUMENTS; i++)
		args[i] = va_arg(list, void *);
	va_end(list);
	if (number == SYS_perf_event_open) {
		struct perf_event_attr *attr = args[0];

		attr->exclude_user = attr->exclude_kernel = attr->freq;
	}
	return real(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}
