// SPDX-License-Identifier: GPL-2.0-only
/*
 * The least work that gets every task's ids from /proc: one open, one read and one close for
 * each. It does not even look up namespaces, or the parent's inner ids.
 */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "row.h"

static void parse(char *text, struct row *row)
{
	char *at = text + strlen("Name:\t");
	size_t len = strcspn(at, "\n");

	memset(row->name, 0, sizeof(row->name));
	memcpy(row->name, at, len < sizeof(row->name) ? len : sizeof(row->name));
	at = strstr(at, "\nPPid:") + strlen("\nPPid:");
	row->levels[0].vppid = (int)strtol(at, &at, 10);
	at = strstr(at, "\nNStgid:") + strlen("\nNStgid:");
	for (row->nr_levels = 0; *at == '\t'; row->nr_levels++)
		row->levels[row->nr_levels].vpid = (int)strtol(at, &at, 10);
	at += strlen("\nNSpid:");
	for (unsigned int i = 0; i < row->nr_levels; i++)
		row->levels[i].vtid = (int)strtol(at, &at, 10);
}

static void put_task(int threads, const char *tid)
{
	static struct row row;
	char text[4096];
	ssize_t len;
	int fd;

	memcpy(stpcpy(text, tid), "/status", sizeof("/status"));
	fd = openat(threads, text, O_RDONLY);
	if (fd < 0)
		return;
	len = read(fd, text, sizeof(text) - 1);
	close(fd);
	if (len <= 0)
		return;
	text[len] = '\0';
	parse(text, &row);
	fwrite_unlocked(&row, ROW_SIZE(row.nr_levels), 1, stdout);
}

static void put_process(const char *pid)
{
	const struct dirent *entry;
	char path[300];
	DIR *threads;

	snprintf(path, sizeof(path), "/proc/%s/task", pid);
	threads = opendir(path);
	if (!threads)
		return;
	while ((entry = readdir(threads)))
		if (*entry->d_name != '.')
			put_task(dirfd(threads), entry->d_name);
	closedir(threads);
}

int main(void)
{
	static char buffer[64 << 10];
	const struct dirent *entry;
	DIR *proc = opendir("/proc");

	if (!proc)
		err(1, "/proc");
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	while ((entry = readdir(proc)))
		if (*entry->d_name >= '1' && *entry->d_name <= '9')
			put_process(entry->d_name);
	closedir(proc);
	return fflush(stdout) != 0;
}
