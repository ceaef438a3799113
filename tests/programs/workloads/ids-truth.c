// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * ids-truth: what /proc says about every task at every level, as JSON Lines with the field names
 * of nsdump-read, start times in ticks, and the process group. The tests' oracle, so it shares no
 * code with the tools. For root, with its own /proc, in the initial time namespace.
 */
#include <glob.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <linux/nsfs.h>

#include "ids.h"

#define LEVELS 33
#define PF_KTHREAD 0x200000

struct task {
	char dir[64];
	char name[80];
	char state;
	int ppid, pgid, uid, levels;
	int tids[LEVELS], pids[LEVELS];
	unsigned long inums[LEVELS], flags;
	unsigned long long start;
};

static struct task *tasks;
static size_t nr_tasks;

static char *slurp(const char *dir, const char *name)
{
	static char text[8192];
	ssize_t len = -1;
	int fd;

	snprintf(text, sizeof(text), "%s/%s", dir, name);
	fd = open(text, O_RDONLY);
	if (fd >= 0) {
		len = read(fd, text, sizeof(text) - 1);
		close(fd);
	}
	text[len < 0 ? 0 : len] = '\0';
	return text;
}

static int numbers_after(char *text, const char *key, int *values)
{
	char *at = strstr(text, key);
	int count = 0;

	if (!at)
		return 0;
	for (at += strlen(key); *at == '\t';)
		values[count++] = (int)strtol(at, &at, 10);
	return count;
}

static unsigned long inode_of(const char *dir, const char *name)
{
	char path[PATH_MAX];
	struct stat st;

	snprintf(path, sizeof(path), "%s/%s", dir, name);
	return stat(path, &st) ? 0 : st.st_ino;
}

static void read_ancestry(struct task *task)
{
	char path[128];
	int fd;

	snprintf(path, sizeof(path), "%s/ns/pid", task->dir);
	fd = open(path, O_RDONLY);
	for (int level = task->levels - 1; fd >= 0 && level >= 0; level--) {
		int parent = level ? ioctl(fd, NS_GET_PARENT) : -1;
		struct stat st;

		must(fstat(fd, &st));
		task->inums[level] = st.st_ino;
		close(fd);
		fd = parent;
	}
}

static bool read_task(struct task *task)
{
	char *text = slurp(task->dir, "stat"), *first = strchr(text, '('),
	     *last = strrchr(text, ')');
	int uids[4];

	if (!first)
		return false;
	snprintf(task->name, sizeof(task->name), "%.*s", (int)(last - first - 1), first + 1);
	/* NOLINTNEXTLINE(cert-err34-c) */
	if (sscanf(last,
		   ") %c %d %d %*s %*s %*s %lu %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %llu",
		   &task->state, &task->ppid, &task->pgid, &task->flags, &task->start) != 5)
		return false;
	text = slurp(task->dir, "status");
	if (!numbers_after(text, "\nUid:", uids))
		return false;
	task->uid = uids[0];
	task->levels = numbers_after(text, "\nNSpid:", task->tids);
	numbers_after(text, "\nNStgid:", task->pids);
	read_ancestry(task);
	return true;
}

static const struct task *task_with(int tid)
{
	static const struct task none;

	for (size_t i = 0; i < nr_tasks; i++)
		if (tasks[i].tids[0] == tid)
			return &tasks[i];
	return &none;
}

static unsigned long long start_of_init(unsigned long inum, int level)
{
	for (size_t i = 0; i < nr_tasks; i++)
		if (tasks[i].tids[level] == 1 && tasks[i].inums[level] == inum)
			return tasks[i].start;
	return 0;
}

/* A kernel thread's own name is cut to 15 bytes, and a worker's has no "-job" or "+job". */
static void print_name(struct task *task)
{
	if (!strncmp(task->name, "kworker/", 8) && task->name[8] != 'R')
		task->name[strcspn(task->name, "-+")] = '\0';
	task->name[15] = '\0';
	printf("\"name\":\"");
	for (const unsigned char *c = (unsigned char *)task->name; *c; c++) {
		if (*c >= 0xf8) /* the workloads' only invalid bytes */
			printf("\\ufffd");
		else if (*c < ' ' || *c == '"' || *c == '\\')
			printf("\\u%04x", *c);
		else
			putchar(*c);
	}
	printf("\",");
}

static unsigned long cgroup_of(const struct task *task)
{
	char *path = strstr(slurp(task->dir, "cgroup"), "0::");

	if (!path)
		return 0;
	path[strcspn(path, "\n")] = '\0';
	return inode_of("/sys/fs/cgroup", path + 3);
}

/* timens_offsets describes a process's children's namespace. */
static long long offset_of(const struct task *task)
{
	unsigned long inum = inode_of(task->dir, "ns/time");
	char dir[32], *rest;
	long long seconds;

	if (!inum || inum == inode_of("/proc/self", "ns/time"))
		return 0;
	snprintf(dir, sizeof(dir), "/proc/%d", task->pids[0]);
	seconds = strtoll(slurp(dir, "timens_offsets") + strlen("monotonic"), &rest, 10);
	return seconds * 1000000000 + strtoll(rest, NULL, 10);
}

static void print_task(struct task *task)
{
	static const char *const kinds[] = { "mnt", "net", "uts", "ipc", "user", "cgroup", "time" };
	const struct task *parent = task_with(task->ppid), *leader = task_with(task->pids[0]);
	char shared[512], link[16];
	int len;

	len = sprintf(shared, "\"cgroup_id\":%lu,\"monotonic_offset\":%lld,", cgroup_of(task),
		      offset_of(task));
	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++) {
		snprintf(link, sizeof(link), "ns/%s", kinds[i]);
		len += sprintf(shared + len, "\"%s_ns\":%lu,", kinds[i], inode_of(task->dir, link));
	}
	for (int level = task->levels - 1; level >= 0; level--) {
		printf("{\"tid\":%d,\"pid\":%d,\"ppid\":%d,\"vtid\":%d,\"vpid\":%d,\"vppid\":%d,",
		       task->tids[0], task->pids[0], task->ppid, task->tids[level],
		       task->pids[level], parent->pids[level]);
		print_name(task);
		printf("\"level\":%d,\"nr_levels\":%d,\"ns_inum\":%lu,\"parent_ns_inum\":%lu,",
		       level, task->levels, task->inums[level], level ? task->inums[level - 1] : 0);
		printf("\"ticks\":%llu,\"pid_ticks\":%llu,\"ppid_ticks\":%llu,\"ns_ticks\":%llu,",
		       task->start, leader->start, parent->start,
		       start_of_init(task->inums[level], level));
		printf("%s\"pid_ns\":%lu,\"uid\":%d,\"state\":\"%c\",\"type\":%d,\"pgid\":%d}\n",
		       shared, task->inums[task->levels - 1], task->uid, task->state,
		       !!(task->flags & PF_KTHREAD), task->pgid);
	}
}

int main(void)
{
	glob_t found;

	if (glob("/proc/[0-9]*/task/[0-9]*", GLOB_NOSORT, NULL, &found))
		errx(1, "no tasks in /proc");
	tasks = calloc(found.gl_pathc, sizeof(*tasks));
	if (!tasks)
		err(1, "calloc");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		tasks[nr_tasks] = (struct task){ 0 };
		snprintf(tasks[nr_tasks].dir, sizeof(tasks->dir), "%s", found.gl_pathv[i]);
		nr_tasks += read_task(&tasks[nr_tasks]);
	}
	for (size_t i = 0; i < nr_tasks; i++)
		print_task(&tasks[i]);
	return fflush(stdout) != 0;
}
