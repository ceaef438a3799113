// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump-lttng TRACE: writes a CTF trace's records to nsdump. See import/lttng/lttng.c. */
#include <signal.h>
#include <sys/prctl.h>

#include "capture/record.h"
#include "import/lttng/lttng.h"

int main(int argc, char **argv)
{
	struct trace_list traces = { 0 };
	struct output out;
	struct error *err;

	if (argc != 2 || isatty(STDOUT_FILENO)) {
		fputs("nsdump-lttng is for nsdump to run; try 'nsdump tree -i TRACE'\n", stderr);
		return 2;
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	err = output_from_fd(&out, STDOUT_FILENO, "a pipe");
	trace_list_find(&traces, argv[1]);
	err = err ?: traces.failed ? error_oom() : lttng_convert(argv[1], &traces, &out);
	if (err)
		record_put_note(&out.buf, 0, "%s", err->message);
	_exit(output_flush(&out) != NULL);
}
