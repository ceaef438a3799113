// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/push/http.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <errno.h>
#include <strings.h>

#include "base/times.h"
#include "cmd/common/wait.h"

#define LONGEST_REPLY ((size_t)4 << 20) /* as OTLP recommends */
#define LONGEST_RETRY_AFTER 3600
/* A request that is given up may have been stored, and would then be sent twice. */
#define STOP_GRACE (2 * NSEC_PER_SEC)

struct http {
	struct http_options options;
	CURL *curl;
	CURLU *url;
	struct buf name, endpoint;
	struct buf reply, failure;
	char detail[CURL_ERROR_SIZE];
	u64 stop_time;
};

static void free_part(char **part)
{
	curl_free(*part);
}

/* NULL if the URL has none. */
static char *get_part(const struct http *http, CURLUPart which)
{
	char *part = NULL;

	curl_url_get(http->url, which, &part, 0);
	return part;
}

static bool hide_query(struct http *http)
{
	CLEANUP(free_part) char *query = get_part(http, CURLUPART_QUERY);
	bool done = true;

	for (char *rest = query, *pair; done && (pair = strsep(&rest, "&"));)
		done = credentials_add_secret(
			http->options.credentials,
			slice_of(strchr(pair, '=') ? strchr(pair, '=') + 1 : pair));
	return done;
}

static struct error *parse_url(struct http *http)
{
	CURLUcode code = curl_url_set(http->url, CURLUPART_URL, http->options.url, 0);
	CLEANUP(free_part) char *scheme = get_part(http, CURLUPART_SCHEME);
	CLEANUP(free_part) char *host = get_part(http, CURLUPART_HOST);
	CLEANUP(free_part) char *port = get_part(http, CURLUPART_PORT);
	CLEANUP(free_part) char *path = get_part(http, CURLUPART_PATH);
	struct slice prefix = slice_of(path ?: "");

	if (code || !scheme || !host ||
	    (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0))
		return error_new(EINVAL,
				 "the URL must be like http://HOST:PORT or https://HOST/PATH");
	while (slice_ends(prefix, "/"))
		prefix.len--;
	buf_printf(&http->name, "%s://%s%s%s", scheme, host, port ? ":" : "", port ?: "");
	buf_printf(&http->endpoint, "%s%.*s%s", buf_str(&http->name), (int)prefix.len, prefix.at,
		   slice_ends(prefix, http->options.path) ? "" : http->options.path);
	if (http->name.failed || http->endpoint.failed || !hide_query(http) ||
	    curl_url_set(http->url, CURLUPART_PATH, buf_str(&http->endpoint) + http->name.len, 0))
		return error_oom();
	return NULL;
}

static bool is_loopback(const struct http *http)
{
	CLEANUP(free_part) char *host = get_part(http, CURLUPART_HOST);
	u8 address[4];

	return host && (!strcasecmp(host, "localhost") || !strcmp(host, "[::1]") ||
			(inet_pton(AF_INET, host, address) == 1 && address[0] == IN_LOOPBACKNET));
}

static size_t take_reply(char *data, size_t size, size_t count, void *context)
{
	struct buf *reply = context;

	if (reply->len + count > LONGEST_REPLY)
		return 0;
	buf_add(reply, data, count);
	return count;
}

static int check_stop(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
	struct http *http = context;

	if (!stop_is_asked())
		return 0;
	http->stop_time = http->stop_time ?: times_now(CLOCK_MONOTONIC) + STOP_GRACE;
	return times_now(CLOCK_MONOTONIC) > http->stop_time;
}

static bool set_options(struct http *http)
{
	const struct http_options *options = &http->options;
	CURL *curl = http->curl;

	/* A proxy's loopback is not ours. */
	if (is_loopback(http) && curl_easy_setopt(curl, CURLOPT_PROXY, ""))
		return false;
	if (options->ca_file && (curl_easy_setopt(curl, CURLOPT_CAINFO, options->ca_file) ||
				 curl_easy_setopt(curl, CURLOPT_CAPATH, NULL)))
		return false;
	return !curl_easy_setopt(curl, CURLOPT_CURLU, http->url) &&
	       !curl_easy_setopt(curl, CURLOPT_USERAGENT, "nsdump/" NSDUMP_VERSION) &&
	       !curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) &&
	       !curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
				 (long)(options->timeout / NSEC_PER_MSEC)) &&
	       !curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, http->detail) &&
	       !curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_reply) &&
	       !curl_easy_setopt(curl, CURLOPT_WRITEDATA, &http->reply) &&
	       !curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_stop) &&
	       !curl_easy_setopt(curl, CURLOPT_XFERINFODATA, http) &&
	       !curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

struct error *http_create(const struct http_options *options, struct http **ret)
{
	struct http *http = calloc(1, sizeof(*http));
	struct error *err;

	*ret = NULL;
	if (!http)
		return error_oom();
	http->options = *options;
	http->curl = curl_easy_init();
	http->url = curl_url();
	err = http->curl && http->url ? parse_url(http) : error_oom();
	if (!err && !set_options(http))
		err = error_new(ENOTSUP, "this libcurl lacks an option; it must have TLS");
	if (err)
		http_destroy(http);
	else
		*ret = http;
	return err;
}

void http_destroy(struct http *http)
{
	if (!http)
		return;
	curl_easy_cleanup(http->curl);
	curl_url_cleanup(http->url);
	buf_deinit(&http->name);
	buf_deinit(&http->endpoint);
	buf_deinit(&http->reply);
	buf_deinit(&http->failure);
	free(http);
}

const char *http_name(const struct http *http)
{
	return http->name.data;
}

const char *http_endpoint(const struct http *http)
{
	return http->endpoint.data;
}

static bool add_header(struct curl_slist **list, const char *header)
{
	struct curl_slist *longer = curl_slist_append(*list, header);

	*list = longer ?: *list;
	return longer;
}

static CURLcode perform(struct http *http, const struct buf *body)
{
	const struct intern *secret = &http->options.credentials->headers;
	struct curl_slist *headers = NULL;
	/* To wait for "100 Continue" would cost a round trip, or a second. */
	bool done = add_header(&headers, "Expect:");
	CURLcode code = CURLE_OUT_OF_MEMORY;

	for (const char *const *header = http->options.headers; *header; header++)
		done &= add_header(&headers, *header);
	for (u32 i = 0; i < secret->entries.len; i++)
		done &= add_header(&headers, intern_get(secret, i));
	http->reply.len = 0;
	if (done && !curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, headers) &&
	    !curl_easy_setopt(http->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->len) &&
	    !curl_easy_setopt(http->curl, CURLOPT_POSTFIELDS, body->data))
		code = curl_easy_perform(http->curl);
	curl_slist_free_all(headers);
	return code;
}

static void read_reply(struct http *http, struct http_reply *reply)
{
	curl_off_t seconds = 0;
	const char *type = NULL;

	curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &reply->status);
	curl_easy_getinfo(http->curl, CURLINFO_RETRY_AFTER, &seconds);
	curl_easy_getinfo(http->curl, CURLINFO_CONTENT_TYPE, &type);
	reply->retry_after = (u64)min(max(seconds, 0), LONGEST_RETRY_AFTER) * NSEC_PER_SEC;
	reply->is_protobuf = type && strstr(type, "proto");
	reply->is_page = type && strcasestr(type, "html");
	reply->body = (struct slice){ .at = http->reply.data, .len = http->reply.len };
}

/* libcurl's own detail is shown only for certificates: elsewhere it can have a proxy's password. */
static const char *describe_failure(struct http *http, CURLcode code)
{
	long number = 0;

	curl_easy_getinfo(http->curl, CURLINFO_OS_ERRNO, &number);
	http->failure.len = 0;
	buf_add_str(&http->failure, curl_easy_strerror(code));
	if (number && code == CURLE_COULDNT_CONNECT)
		buf_printf(&http->failure, ": %s", strerror((int)number));
	return buf_str(&http->failure);
}

struct error *http_post(struct http *http, const struct buf *body, struct http_reply *reply)
{
	struct error *err = credentials_refresh(http->options.credentials);
	CURLcode code = err ? CURLE_OK : perform(http, body);

	*reply = (struct http_reply){ .is_too_long = code == CURLE_WRITE_ERROR };
	if (err || code == CURLE_OUT_OF_MEMORY)
		return err ?: error_oom();
	if (code == CURLE_ABORTED_BY_CALLBACK)
		return error_new(EINTR, "interrupted");
	if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
		return error_new(EKEYREJECTED, "%s: %s; --ca-file names the authorities to trust",
				 http_name(http),
				 *http->detail ? http->detail : curl_easy_strerror(code));
	if (code && !reply->is_too_long)
		reply->failure = describe_failure(http, code);
	else
		read_reply(http, reply);
	return NULL;
}
