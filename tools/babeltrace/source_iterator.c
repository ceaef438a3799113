// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads one capture for the source component, and keeps a live pipe flowing. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>

#include "babeltrace/plugin.h"
#include "babeltrace/stream.h"
#include "base/times.h"
#include "capture/format.h"
#include "capture/reader.h"

/*
 * The muxer keeps what it has been given until its batch is full or we say "try again", but may
 * then make babeltrace2 sleep for 100 ms. So a pipe that runs dry gets a moment to refill; then we
 * say it once; and then we wait here, where data wakes us at once.
 */
#define REFILL_MS 10
#define IDLE_MS 1000

#define DRAIN_NS NSEC_PER_SEC

struct source_iterator {
	const char *path;
	struct input *in; /* until the reader takes it over */
	struct source *source;
	bool seekable;
	struct stream stream;
	struct error *err; /* waits until the messages before it have been delivered */
	bool begun;
	bool ended;
	bool interrupted;
	bool delivered; /* since the last "try again" */
};

/* Opening a FIFO must not wait for its writer, or Ctrl-C would not be heard. */
static struct error *open_input(struct source_iterator *it)
{
	struct error *err;

	if (!strcmp(it->path, "/dev/stdin")) {
		err = input_open("-", &it->in);
	} else {
		int fd = open(it->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

		err = fd < 0 ? error_errno("%s", it->path) : input_from_fd(fd, it->path, &it->in);
	}
	it->seekable = !err && it->in->seekable;
	return err;
}

static int descriptor(const struct source_iterator *it)
{
	if (it->source)
		return it->source->fd;
	return it->in ? it->in->fd : -1;
}

static bool wait_for_input(const struct source_iterator *it, int timeout_ms)
{
	struct pollfd pollfd = { .fd = descriptor(it), .events = POLLIN };

	return poll(&pollfd, 1, timeout_ms) > 0;
}

/* Creates the reader once that would not wait. */
static struct error *try_start(struct source_iterator *it)
{
	struct input *in = it->in;
	struct error *err = input_try_fill(in, sizeof(struct capture_preamble));

	if (err || (input_len(in) < sizeof(struct capture_preamble) && !in->eof))
		return err;
	it->in = NULL;
	return capture_reader_create(in, &it->source);
}

/* Leaves *@message NULL when there is none for now, or none any more. */
static struct error *next_message(struct source_iterator *it, const bt_message **message)
{
	struct error *err = it->in ? try_start(it) : NULL;
	const struct nsd_header *rec;

	*message = NULL;
	while (!err && it->source) {
		err = stream_next(&it->stream, message);
		if (err || *message || it->ended)
			break;
		err = source_next(it->source, &rec);
		if (err || (!rec && !it->source->ended))
			break;
		it->begun = true;
		it->ended = !rec;
		err = stream_set(&it->stream, rec);
	}
	return err;
}

static uint64_t fill(struct source_iterator *it, bt_message_array_const messages, uint64_t capacity)
{
	uint64_t count = 0;

	while (count < capacity && !it->err) {
		it->err = next_message(it, &messages[count]);
		if (!messages[count])
			break;
		count++;
	}
	return count;
}

bt_message_iterator_class_next_method_status capture_next(bt_self_message_iterator *self,
							  bt_message_array_const messages,
							  uint64_t capacity, uint64_t *count)
{
	struct source_iterator *it = bt_self_message_iterator_get_data(self);
	struct error *err;

	while (!(*count = fill(it, messages, capacity)) && !it->err) {
		if (it->ended)
			return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_END;
		/* The text sinks never flush, which would hold events back from a second pipe. */
		if (!it->delivered)
			fflush(stdout);
		if (bt_self_message_iterator_is_interrupted(self) ||
		    !wait_for_input(it, it->delivered ? REFILL_MS : IDLE_MS)) {
			it->interrupted = bt_self_message_iterator_is_interrupted(self);
			it->delivered = false;
			return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_AGAIN;
		}
	}
	it->delivered = true;
	if (*count)
		return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_OK;
	err = it->err;
	it->err = NULL;
	it->ended = true;
	stream_rewind(&it->stream);
	return fail_iterator(self, err);
}

static void close_input(struct source_iterator *it)
{
	input_close(it->in);
	it->in = NULL;
	source_cleanup(&it->source);
	error_free(it->err);
	it->err = NULL;
}

bt_message_iterator_class_initialize_method_status
capture_iterator_initialize(bt_self_message_iterator *self,
			    bt_self_message_iterator_configuration *config,
			    bt_self_component_port_output *port)
{
	struct source_iterator *it = calloc(1, sizeof(*it));
	struct error *err;

	if (!it)
		return fail_iterator(self, error_oom());
	it->path = bt_self_component_port_get_data(
		bt_self_component_port_output_as_self_component_port(port));
	it->stream = (struct stream){ .iterator = self, .name = it->path };
	err = open_input(it);
	if (err) {
		free(it);
		return fail_iterator(self, err);
	}
	bt_self_message_iterator_set_data(self, it);
	bt_self_message_iterator_configuration_set_can_seek_forward(config, BT_TRUE);
	return METHOD_OK;
}

/* Ctrl-C reaches the writer too. Taking its last bytes spares it a broken pipe. */
static void drain(const struct source_iterator *it)
{
	u64 deadline = times_now(CLOCK_MONOTONIC) + DRAIN_NS;
	char unused[4096];

	while (times_now(CLOCK_MONOTONIC) < deadline)
		if (wait_for_input(it, REFILL_MS) &&
		    read(descriptor(it), unused, sizeof(unused)) <= 0)
			break;
}

void capture_iterator_finalize(bt_self_message_iterator *self)
{
	struct source_iterator *it = bt_self_message_iterator_get_data(self);

	if (!it)
		return;
	if (it->interrupted && !it->ended && !it->seekable)
		drain(it);
	close_input(it);
	stream_deinit(&it->stream);
	free(it);
}

bt_message_iterator_class_can_seek_beginning_method_status
capture_can_rewind(bt_self_message_iterator *self, bt_bool *can)
{
	const struct source_iterator *it = bt_self_message_iterator_get_data(self);

	*can = it->seekable || !it->begun;
	return METHOD_OK;
}

bt_message_iterator_class_seek_beginning_method_status
capture_rewind(bt_self_message_iterator *self)
{
	struct source_iterator *it = bt_self_message_iterator_get_data(self);

	if (!it->begun)
		return METHOD_OK;
	close_input(it);
	stream_rewind(&it->stream);
	it->begun = false;
	it->ended = false;
	if (!strcmp(it->path, "/dev/stdin"))
		lseek(STDIN_FILENO, 0, SEEK_SET);
	return fail_iterator(self, open_input(it));
}
