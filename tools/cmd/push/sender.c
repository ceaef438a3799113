// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/push/sender.h"

#include <errno.h>
#include <sys/random.h>

#include "base/hash.h"
#include "base/span.h"
#include "base/times.h"
#include "cmd/common/cli.h"
#include "cmd/common/wait.h"

#define FIRST_DELAY NSEC_PER_SEC
#define LONGEST_DELAY (60 * NSEC_PER_SEC)

struct push_request {
	const struct payload *payload;
	struct buf body;
	u64 profiles;

	/* Of the attempts so far. */
	u64 began, delay;
	u64 told; /* a hash of the last trouble that was shown, or 0 */
};

/* A sixtieth of the age is left for the way there, and for clocks that differ. */
u64 sender_oldest(const struct sender *sender)
{
	u64 now = times_now(CLOCK_REALTIME);

	return sender->max_age ? now - min(now, sender->max_age - sender->max_age / 60) : 0;
}

void sender_report_aged_out(struct sender *sender)
{
	CLEANUP(buf_deinit) struct buf span = { 0 };

	if (sender->totals.aged_out_time == sender->told_aged_out)
		return;
	span_add(&span, sender->totals.aged_out_time - sender->told_aged_out);
	sender->told_aged_out = sender->totals.aged_out_time;
	cli_warn("%s of the recording aged out before it was sent", buf_str(&span));
}

/* What would be answered to any request. Its body is not shown, as it may be about credentials. */
static struct error *check_setup(const struct sender *sender, const struct http_reply *reply)
{
	const char *name = http_name(sender->http);
	long status = reply->status;

	if (status / 100 == 2 && reply->is_page)
		return error_new(ENOTSUP,
				 "%s answers with a web page, which no store does; check the URL, "
				 "and whether it asks for a login",
				 name);
	if (status == 401 || status == 403 || status == 407)
		return error_new(
			EACCES,
			"%s refuses access (HTTP %ld); give credentials that it takes with "
			"--auth, --headers or " AUTH_VARIABLE,
			name, status);
	if (status / 100 == 3)
		return error_new(
			EREMOTE,
			"%s redirects (HTTP %ld), which is not followed; give the final URL", name,
			status);
	if (status == 404 || status == 405 || status == 415 || status == 501)
		return error_new(
			ENOTSUP,
			"%s takes no profiles at %s (HTTP %ld); check the URL, and that the "
			"server has profiles turned on",
			name, sender->protocol->path, status);
	return NULL;
}

static void add_trouble(struct buf *text, const struct sender *sender,
			const struct http_reply *reply, const struct store_answer *answer)
{
	if (!reply->status) {
		buf_add_str(text, reply->failure);
		return;
	}
	buf_printf(text, "HTTP %ld%s", reply->status, answer->message.len ? ": " : "");
	credentials_add_redacted(sender->credentials, text, answer->message);
}

/* Of one interval, which can be a hundred requests, only the first complaint is shown. */
static void count_answer(struct sender *sender, const struct push_request *request,
			 const struct http_reply *reply, const struct store_answer *answer)
{
	bool is_accepted = reply->status / 100 == 2 && !reply->is_too_long;
	u64 rejected =
		is_accepted ? min(answer->rejected_profiles, request->profiles) : request->profiles;
	struct push_totals *totals = &sender->totals;
	CLEANUP(buf_deinit) struct buf text = { 0 };

	totals->rejected_profiles += rejected;
	totals->profiles += request->profiles - rejected;
	if (rejected == request->profiles) {
		totals->rejected_samples += request->payload->samples;
	} else {
		totals->requests++;
		totals->bytes += request->body.len;
		totals->samples += request->payload->samples;
		totals->unnamed_samples += request->payload->unnamed_samples;
	}
	if ((!rejected && !answer->message.len) || sender->has_told_refusal)
		return;
	sender->has_told_refusal = true;
	add_trouble(&text, sender, reply, answer);
	if (rejected)
		cli_warn("%s rejected %llu of %llu profiles: %s", http_name(sender->http), rejected,
			 request->profiles, buf_str(&text));
	else
		cli_warn("%s warns: %s", http_name(sender->http), buf_str(&text));
}

/* From half to all of a delay that doubles, so that a fleet does not come back all at once. */
static u64 next_delay(struct push_request *request, u64 retry_after)
{
	u64 chance = times_now(CLOCK_MONOTONIC);

	if (getrandom(&chance, sizeof(chance), GRND_NONBLOCK) < 0)
		chance = hash_bytes(&chance, sizeof(chance), 0);
	request->delay = request->delay ? min(2 * request->delay, LONGEST_DELAY) : FIRST_DELAY;
	return max(retry_after, request->delay / 2) + chance % (request->delay / 2);
}

static struct error *wait_to_retry(struct sender *sender, struct push_request *request,
				   const struct http_reply *reply,
				   const struct store_answer *answer)
{
	u64 delay = next_delay(request, reply->retry_after);
	u64 spent = times_now(CLOCK_MONOTONIC) - request->began;
	CLEANUP(buf_deinit) struct buf text = { 0 };
	u64 trouble;

	add_trouble(&text, sender, reply, answer);
	if (spent + delay > sender->retry_for)
		return error_new(EAGAIN, "%s: %s; giving up, as --retry-for allows no more time",
				 http_name(sender->http), buf_str(&text));
	trouble = reply->status ? (u64)reply->status : hash_bytes(text.data, text.len, 0);
	if (trouble != request->told)
		cli_warn("%s: %s; trying again", http_name(sender->http), buf_str(&text));
	request->told = trouble;
	return sleep_unless_stopped(delay) ? NULL : error_new(EINTR, "interrupted");
}

static struct error *attempt(struct sender *sender, struct push_request *request, bool *is_done)
{
	struct store_answer answer;
	struct http_reply reply;
	struct error *err;

	if (request->payload->wall_time < sender_oldest(sender))
		return error_new(ETIME, "too old");
	err = http_post(sender->http, &request->body, &reply) ?: check_setup(sender, &reply);
	if (err)
		return err;
	answer = sender->protocol->read_answer(&reply);
	if (reply.is_too_long)
		answer = (struct store_answer){ .message = slice_of("its reply is too long") };
	else if (!reply.status || answer.may_retry)
		return wait_to_retry(sender, request, &reply, &answer);
	if (request->told)
		cli_warn("%s answers again", http_name(sender->http));
	count_answer(sender, request, &reply, &answer);
	*is_done = true;
	return NULL;
}

struct error *sender_send(struct sender *sender, struct payload *payload)
{
	struct push_request request = { .payload = payload, .began = times_now(CLOCK_MONOTONIC) };
	struct error *err = NULL;
	bool is_done = false;

	if (stop_is_asked())
		return error_new(EINTR, "interrupted");
	if (payload->dictionary.failed)
		return error_oom();
	request.profiles = sender->protocol->add_request(&request.body, payload);
	while (!err && !is_done)
		err = request.body.failed ? error_oom() : attempt(sender, &request, &is_done);
	buf_deinit(&request.body);
	return err;
}
