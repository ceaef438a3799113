// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens a live session, and uses it in a child. Prints the source if the child finds itself. */
#include <err.h>
#include <nsdump.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
	struct nsdump_status status = { .size = sizeof(status) };
	struct nsdump *session = nsdump_new();
	pid_t child;
	int ending;

	if (!session || nsdump_open_live(session, NSDUMP_FOLLOW) < 0 ||
	    nsdump_sync(session, NSDUMP_ANY_TIME, -1) < 0)
		errx(1, "%s", session ? nsdump_error(session) : "no memory");
	child = fork();
	if (child)
		return child < 0 || waitpid(child, &ending, 0) < 0 || ending;
	if (nsdump_sync(session, NSDUMP_ANY_TIME, -1) < 0 ||
	    nsdump_get_status(session, &status) < 0)
		errx(1, "%s", nsdump_error(session));
	if (nsdump_translate(session, NSDUMP_HOST, NSDUMP_HOST, getpid(), NSDUMP_ANY_TIME) !=
	    getpid())
		errx(1, "the child's birth is not known");
	puts(status.flags & NSDUMP_STATUS_BPF ? "bpf" : "module");
	return 0;
}
