// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump-push: the program behind nsdump push. Reads its options, and sums up at the end. */
#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <signal.h>

#include "base/file.h"
#include "base/span.h"
#include "base/text.h"
#include "cmd/push/help.h"
#include "cmd/push/push.h"
#include "export/resource.h"

#define MINUTE (60 * NSEC_PER_SEC)
#define LONGEST_KEY 100

/* The options that are not yet a part of struct push. */
struct push_texts {
	/* Lists, since a complaint about a second value would show both. */
	struct string_list pyroscope, otlp;
	const char *interval, *max_age, *timeout, *retry_for, *ca_file;
	bool no_ids;
};

/* Before any message can repeat an argument. A journal has this command line, and so has ps. */
static void refuse_passwords(char **argv)
{
	while (*++argv) {
		const char *url = strstr(*argv, "://");

		if (url && strchr(url, '@') && strcmp(argv[-1], "--label") != 0 &&
		    !text_skip_prefix(*argv, "--label="))
			cli_usage(
				"a URL must have no credentials, since others can read a command "
				"line; put USER:PASSWORD in a file for --auth, or in " AUTH_VARIABLE);
	}
}

static void parse_options(int argc, char **argv, struct push *push, struct push_texts *texts,
			  struct credentials *credentials)
{
	struct cli_option options[] = {
		OPTIONS_INPUT(push->load),
		OPTIONS_SAMPLES(push->load),
		OPTIONS_NS(push->load),
		{ "wait", .text = &push->waits },
		OPTIONS_SYMBOLS(push->symbols),
		{ "follow", 'f', .flag = &push->load.follow },
		{ "pyroscope", .list = &texts->pyroscope },
		{ "otlp", .list = &texts->otlp },
		{ "label", .list = &push->labels },
		{ "no-ids", .flag = &texts->no_ids },
		{ "interval", .text = &texts->interval },
		{ "max-age", .text = &texts->max_age },
		{ "state", .text = &push->state },
		{ "auth", .text = &credentials->auth_file.path },
		{ "headers", .text = &credentials->headers_file.path },
		{ "ca-file", .text = &texts->ca_file },
		{ "timeout", .text = &texts->timeout },
		{ "retry-for", .text = &texts->retry_for },
	};

	refuse_passwords(argv);
	cli_parse(argc, argv, options, ARRAY_SIZE(options), 0);
	if (texts->pyroscope.len + texts->otlp.len != 1)
		cli_usage("name one store, with --pyroscope URL or --otlp URL");
}

static u64 parse_span(const char *option, const char *text, u64 fallback)
{
	u64 span = fallback;

	if (text && !span_parse(text, &span))
		cli_usage("%s takes a span of time, such as 30s or 1h, not '%s'", option, text);
	return span;
}

static void check_labels(const struct string_list *labels)
{
	if (labels->len > MOST_EXTRA_LABELS)
		cli_usage("--label can be given %d times at most", MOST_EXTRA_LABELS);
	vec_for_each(it, labels) {
		const char *label = *it;
		size_t len = 0;

		while (isascii(label[len]) &&
		       (isalnum(label[len]) || label[len] == '_' || label[len] == '.'))
			len++;
		if (!isalpha((u8)*label) || len > LONGEST_KEY || label[len] != '=' ||
		    strlen(label + len + 1) > LONGEST_LABEL)
			cli_usage(
				"--label takes KEY=VALUE, with a key of letters, digits, _ and . and "
				"a value of up to %d bytes, not '%s'",
				LONGEST_LABEL, label);
		if (!strcmp(label, "service_name="))
			cli_usage(
				"--label service_name needs a value, or Pyroscope rejects every profile");
		for (const char **other = labels->at; other < it; other++)
			if (!strncmp(*other, label, len + 1))
				cli_usage("--label %.*s is given twice", (int)len, label);
	}
}

/* True if it is a journal, or a follower's that may be yet to begin. */
static bool settle_input(struct push *push)
{
	struct load_options *load = &push->load;
	struct stat status;

	load->event = load_profile_event(load->event, push->waits);
	if (!load->follow) {
		load_profile_settle_input(load);
		if (push->state && !is_journal(load->input))
			cli_usage("--state keeps a place in a journal, and the input is none");
		return is_journal(load->input);
	}
	load->input = load->input ?: DEFAULT_JOURNAL;
	if (is_dash(load->input) || (!stat(load->input, &status) && !S_ISDIR(status.st_mode)))
		cli_usage("--follow needs a journal, as from nsdump record --journal");
	if (load->until)
		cli_usage("--follow cannot go with --until");
	return true;
}

static struct error *set_up(struct push *push, const struct push_texts *texts)
{
	struct sender *sender = &push->sender;
	const struct protocol *protocol = texts->otlp.len ? &otlp_protocol : &pyroscope_protocol;
	struct http_options http = {
		.url = texts->otlp.len ? texts->otlp.at[0] : texts->pyroscope.at[0],
		.path = protocol->path,
		.headers = protocol->headers,
		.ca_file = texts->ca_file,
		.timeout = parse_span("--timeout", texts->timeout, MINUTE / 2),
		.credentials = sender->credentials,
	};
	struct error *err;

	check_labels(&push->labels);
	push->detail = texts->no_ids ? DETAIL_RESOURCE : protocol->detail;
	push->interval = parse_span("--interval", texts->interval, MINUTE);
	if (push->interval < NSEC_PER_SEC || push->interval > LONGEST_INTERVAL)
		cli_usage("--interval takes from 1s to 10m");
	if (http.timeout < NSEC_PER_MSEC || http.timeout > 60 * MINUTE)
		cli_usage("--timeout takes from 1ms to 1h");
	sender->protocol = protocol;
	sender->max_age = parse_span("--max-age", texts->max_age, protocol->max_age);
	sender->retry_for =
		parse_span("--retry-for", texts->retry_for, push->load.follow ? TIME_MAX : MINUTE);
	sender->credentials->is_otlp = texts->otlp.len;
	err = http_create(&http, &sender->http);
	if (err && err->code == EINVAL)
		cli_usage("%s", err->message);
	if (!err && texts->ca_file && access(texts->ca_file, R_OK))
		err = error_errno("--ca-file %s", texts->ca_file);
	return err ?: credentials_refresh(sender->credentials);
}

/* Takes @err over. A follower that is told to stop has done its work. */
static struct error *sum_up(struct push *push, struct error *err)
{
	const struct push_totals *totals = &push->sender.totals;

	sender_report_aged_out(&push->sender);
	if (totals->requests || !err)
		cli_warn("sent %llu samples to %s: %llu profiles, %llu requests, %llu bytes",
			 totals->samples, http_name(push->sender.http), totals->profiles,
			 totals->requests, totals->bytes);
	if (err && err->code == EINTR && push->load.follow) {
		error_free(err);
		return NULL;
	}
	if (!err && totals->rejected_profiles)
		return error_new(EIO, "%llu profiles were rejected, and will not be sent again",
				 totals->rejected_profiles);
	if (!err && totals->aged_out_time && !totals->requests && push->sender.max_age)
		return error_new(ETIME, "all of it is too old: by default Pyroscope takes the last "
					"hour; if your store takes more, raise --max-age");
	return err;
}

static enum status run(int argc, char **argv)
{
	CLEANUP(credentials_deinit) struct credentials credentials = { 0 };
	struct push push = { .sender.credentials = &credentials };
	struct push_texts texts = { 0 };
	struct error *err;
	bool is_queue;

	parse_options(argc, argv, &push, &texts, &credentials);
	is_queue = settle_input(&push);
	err = set_up(&push, &texts);
	err = err ?: sum_up(&push, is_queue ? push_journal(&push) : push_capture(&push));
	http_destroy(push.sender.http);
	vec_deinit(&push.labels);
	vec_deinit(&push.symbols.binaries);
	vec_deinit(&texts.pyroscope);
	vec_deinit(&texts.otlp);
	return cli_finish(err);
}

int main(int argc, char **argv)
{
	static const struct command command = { .name = "push", .help = PUSH_HELP };

	setlocale(LC_CTYPE, "");
	signal(SIGXFSZ, SIG_IGN);
	cli_set_command(&command);
	return (int)run(argc, argv);
}
