// SPDX-License-Identifier: GPL-2.0-or-later
/* measure FIGURES LABEL COMMAND...: runs it, and appends its times and peak memory to FIGURES. */
#include <err.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/times.h"

static double milliseconds(struct timeval time)
{
	return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

int main(int argc, char **argv)
{
	struct rusage usage;
	FILE *figures;
	u64 elapsed;
	int status;
	pid_t pid;

	if (argc < 4)
		errx(2, "usage: measure FIGURES LABEL COMMAND...");
	elapsed = times_now(CLOCK_MONOTONIC);
	pid = fork();
	if (!pid) {
		execvp(argv[3], argv + 3);
		err(127, "%s", argv[3]);
	}
	if (pid < 0 || wait4(pid, &status, 0, &usage) < 0)
		err(1, "%s", argv[3]);
	elapsed = times_now(CLOCK_MONOTONIC) - elapsed;
	if (status)
		errx(1, "%s ended with status %#x", argv[3], status);
	figures = fopen(argv[1], "ae");
	if (!figures)
		err(1, "%s", argv[1]);
	fprintf(figures, "figure\t%s.wall\t%.3f\tms\n", argv[2], (double)elapsed / 1e6);
	fprintf(figures, "figure\t%s.cpu\t%.3f\tms\n", argv[2],
		milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime));
	fprintf(figures, "figure\t%s.rss\t%ld\tKiB\n", argv[2], usage.ru_maxrss);
	return fclose(figures) != 0;
}
