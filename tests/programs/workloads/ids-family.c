// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * ids-family DEPTH: makes one task of every awkward kind, prints "ready", and rests.
 * Each is named for what it is. The deepest chain has DEPTH namespaces.
 */
#include "ids.h"

static struct gate made;

static _Noreturn void settle(const char *name)
{
	set_name(name);
	gate_pass(made);
	rest();
}

static void *rest_thread(void *unused)
{
	(void)unused;
	rest();
}

/* They take the caller's name with them. */
static void add_threads(const char *name, int count)
{
	set_name(name);
	while (count--)
		start_thread(rest_thread, NULL);
}

static void make_chain(int depth, const char *name)
{
	if (must(fork()))
		return;
	for (int level = 0; level < depth; level++)
		if (fork_namespace())
			settle("link");
	add_threads(name, 2);
	settle(name);
}

static void make_unforked(void)
{
	if (must(fork()))
		return;
	must(unshare(CLONE_NEWPID));
	settle("unforked");
}

static void make_zombie(void)
{
	siginfo_t info;

	if (fork_namespace())
		return;
	set_name("zombie");
	if (!must(fork()))
		_exit(0);
	must(waitid(P_ALL, 0, &info, WEXITED | WNOWAIT));
	settle("neglectful");
}

static void make_entered(const char *init_name, const char *guest_name)
{
	if (must(fork()))
		return;
	/* Both children go to the one new namespace, as after setns(). */
	must(unshare(CLONE_NEWPID));
	if (!must(fork()))
		settle(init_name);
	if (!must(fork()))
		settle(guest_name);
	settle("enterer");
}

static void make_named(void)
{
	static const char *const names[] = {
		"a b 1",       "x;y",	      "<b>&",	    "new\nline", "\033[31mred",
		"bad\377\376", "caf\303\251", "q\"\\) S 1", "=1+1",	 "fifteen-letters",
	};

	if (fork_namespace())
		return;
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (!must(fork()))
			settle(names[i]);
	settle("names");
}

/* Nothing of it is the host's. */
static void make_stranger(void)
{
	if (must(fork()))
		return;
	must(unshare(CLONE_NEWNS | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWCGROUP |
		     CLONE_NEWTIME));
	write_file("/proc/self/timens_offsets", "monotonic 1000 5\nboottime 2000 0\n");
	if (fork_namespace())
		settle("time-maker");
	must(setresuid(1234, 0, 0));
	must(setresgid(0, 0, 0));
	must(unshare(CLONE_NEWUSER));
	settle("stranger");
}

static void make_headless(void)
{
	if (fork_namespace())
		return;
	add_threads("survivor", 1);
	set_name("headless");
	gate_pass(made);
	syscall(SYS_exit, 0);
}

static void make_stopped(void)
{
	pid_t child;

	set_name("stopped");
	child = must(fork());
	if (!child) {
		gate_pass(made);
		raise(SIGSTOP);
		rest();
	}
	must(waitpid(child, NULL, WUNTRACED));
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: ids-family DEPTH");
	made = gate_create();
	make_chain(0, "depth-0");
	make_chain(1, "depth-1");
	make_chain(3, "depth-3");
	make_chain(number(argv[1]), "deepest");
	make_unforked();
	make_zombie();
	make_entered("init-a", "guest-a");
	make_entered("init-b", "guest-b");
	make_named();
	make_stranger();
	make_headless();
	make_stopped();
	set_name("family");
	gate_wait(made);
	say_ready();
	rest();
}
