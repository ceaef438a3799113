// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump check: can this machine record, and if not, what to do. */
#include "cmd/nsdump/check.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>

#include "base/output.h"
#include "base/text.h"
#include "cmd/common/cli.h"
#include "base/proc_file.h"
#include "journal/catalog.h"

#define MARGIN 21 /* the verdict and the topic */
#define WIDTH 80

static const char *const verdicts[] = { "ok", "limited", "failed" };

const char *check_read(const char *path, struct buf *text)
{
	if (proc_read(AT_FDCWD, path, text))
		text->len = 0;
	if (text->len && text->data[text->len - 1] == '\n')
		text->len--;
	return buf_str(text);
}

/* Breaks lines between words, but not inside a 'command'. */
static void add_wrapped(struct buf *out, const char *text)
{
	CLEANUP(buf_deinit) struct buf printable = { 0 };
	size_t column = MARGIN;

	text_add_printable(&printable, text);
	for (text = buf_str(&printable); *text; text += *text == ' ') {
		const char *quote_end = *text == '\'' ? strchr(text + 1, '\'') : NULL;
		size_t len = quote_end ? (size_t)(quote_end - text) : 0;

		len += strcspn(text + len, " ");
		if (column > MARGIN && column + 1 + len > WIDTH) {
			buf_printf(out, "\n%*s", MARGIN, "");
			column = MARGIN;
		}
		if (column > MARGIN) {
			buf_add_char(out, ' ');
			column++;
		}
		buf_add(out, text, len);
		column += len;
		text += len;
	}
	buf_add_char(out, '\n');
}

static void add_text(struct buf *out, enum check_verdict verdict, const char *topic,
		     const char *finding, const char *cure)
{
	buf_printf(out, "%-8s%-*s", verdicts[verdict], MARGIN - 8, topic);
	add_wrapped(out, finding);
	if (cure) {
		buf_printf(out, "%*s", MARGIN, "cure: ");
		add_wrapped(out, cure);
	}
}

static void add_json(struct json *json, enum check_verdict verdict, const char *topic,
		     const char *finding, const char *cure)
{
	json_open(json_line(json), NULL, '{');
	json_text(json, "topic", topic);
	json_text(json, "verdict", verdicts[verdict]);
	json_text(json, "finding", finding);
	json_text(json, "cure", cure);
	json_close(json, '}');
}

void check_report(struct checkup *checkup, enum check_verdict verdict, const char *topic,
		  const char *fmt, ...)
{
	char *finding, *cure;
	va_list args;
	int len;

	va_start(args, fmt);
	len = vasprintf(&finding, fmt, args);
	va_end(args);
	if (len < 0) {
		checkup->out.failed = true;
		return;
	}
	cure = verdict == VERDICT_OK ? NULL : strstr(finding, "; ");
	if (cure) {
		*cure = '\0';
		cure += strlen("; ");
	}
	if (checkup->json.buf)
		add_json(&checkup->json, verdict, topic, finding, cure);
	else
		add_text(&checkup->out, verdict, topic, finding, cure);
	checkup->worst = max(checkup->worst, verdict);
	free(finding);
}

static struct error *print_result(struct checkup *checkup)
{
	static const char *const summaries[] = {
		[VERDICT_OK] = "This machine can record.",
		[VERDICT_LIMITED] = "This machine can record, within the limits above.",
		[VERDICT_FAILED] = "This machine cannot record until what failed is cured.",
	};
	struct buf *out = &checkup->out;

	if (checkup->json.buf) {
		json_close(&checkup->json, ']');
		json_text(json_line(&checkup->json), "verdict", verdicts[checkup->worst]);
		json_finish(&checkup->json);
	} else {
		buf_printf(out, "\n%s\n", summaries[checkup->worst]);
	}
	if (out->failed)
		return error_oom();
	return write_all(STDOUT_FILENO, "standard output", out->data, out->len);
}

static enum status run(int argc, char **argv)
{
	struct checkup checkup = { 0 };
	const char *module = NULL, *journal = DEFAULT_JOURNAL;
	bool json = false;
	struct cli_option options[] = {
		{ "json", 'J', .flag = &json },
		{ "module", .text = &module },
		{ "input", 'i', .text = &journal },
	};
	enum status status;

	cli_parse(argc, argv, options, ARRAY_SIZE(options), 0);
	if (module && access(module, R_OK))
		return cli_finish(error_errno("cannot read %s", module));
	if (json) {
		checkup.json.buf = &checkup.out;
		json_open(&checkup.json, NULL, '{');
		json_open(&checkup.json, "checks", '[');
	}
	check_container(&checkup);
	check_module(&checkup, module);
	check_sampling(&checkup);
	check_bpf(&checkup);
	check_plugin(&checkup);
	check_journal(&checkup, journal);
	status = cli_finish(print_result(&checkup));
	buf_deinit(&checkup.out);
	return checkup.worst == VERDICT_FAILED ? STATUS_FAILED : status;
}

const struct command check_command = {
	.name = "check",
	.summary = "tell whether this machine can record, and if not, what to do",
	.help = "Usage: nsdump check [--module FILE] [-i DIR] [--json]\n"
		"Check what recording needs, and say how to fix whatever is missing.\n"
		"The status is 0 if this user can record here, with the module or without.\n"
		"\n"
		"      --module FILE  examine this nsstatedump.ko instead of looking for one\n"
		"  -i, --input DIR    report on this journal instead of " DEFAULT_JOURNAL "\n"
		"  -J, --json         write JSON\n"
		"\n"
		"Example:\n"
		"  sudo nsdump check\n",
	.run = run,
};
