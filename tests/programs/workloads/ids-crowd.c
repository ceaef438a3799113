// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * ids-crowd COUNT: COUNT resting threads named "crowd", half of them at depth 3, in processes of
 * up to 500. Prints "ready" when they all exist.
 */
#include "ids.h"

#define PER_PROCESS 500

static struct gate made;

static void *rest_thread(void *unused)
{
	(void)unused;
	rest();
}

static void make_threads(int count)
{
	for (; count > 0; count -= PER_PROCESS) {
		if (must(fork()))
			continue;
		set_name("crowd");
		for (int i = 1; i < count && i < PER_PROCESS; i++)
			start_thread(rest_thread, NULL);
		gate_pass(made);
		rest();
	}
}

int main(int argc, char **argv)
{
	int count;

	if (argc != 2)
		errx(2, "usage: ids-crowd COUNT");
	count = number(argv[1]);
	keep_to_one_cpu();
	/* Before Linux 6.7, huge pages can fill the stacks, which are large on arm64. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	made = gate_create();
	if (!fork_namespace()) {
		for (int level = 1; level <= 3; level++) {
			if (level == 3)
				make_threads(count / 2);
			else if (!fork_namespace())
				continue;
			gate_pass(made);
			rest();
		}
	}
	make_threads(count - count / 2);
	gate_wait(made);
	say_ready();
	rest();
}
