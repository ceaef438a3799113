// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/ctf.h"

#include <string.h>

#include "base/intern.h"
#include "base/text.h"
#include "events/ctf_folder.h"
#include "events/trace_info.h"
#include "events/view.h"
#include "model/model.h"

/*
 * A write is cut short by SIGKILL, and seen half done by a reader, only at a page boundary. So no
 * packet crosses one, unless a single event is larger than a page.
 */
#define PAGE 4096U
#define HEADER_SIZE sizeof(struct ctf_packet_header)
#define WRITE_SIZE ((size_t)256 << 10)

#define CTF_MAGIC 0xc1fc1fc1

/* Everything is in the machine's byte order, and aligned to bytes. Sizes are in bits. */
struct ctf_packet_header {
	u32 magic;
	u32 stream_id;
	u64 timestamp_begin;
	u64 timestamp_end;
	u64 content_size;
	u64 packet_size;
	u64 packet_seq_num;
	u64 events_discarded;
};

struct ctf_event_header {
	u32 id;
	u64 timestamp;
} __attribute__((packed));

static const char trace_block[] =
	"/* CTF 1.8 */\n\n"
	"typealias integer { size = 8; align = 8; signed = false; } := uint8_t;\n"
	"typealias integer { size = 16; align = 8; signed = false; } := uint16_t;\n"
	"typealias integer { size = 32; align = 8; signed = false; } := uint32_t;\n"
	"typealias integer { size = 64; align = 8; signed = false; } := uint64_t;\n"
	"typealias integer { size = 64; align = 8; signed = false; base = 16; } := hex64_t;\n"
	"typealias integer { size = 32; align = 8; signed = true; } := int32_t;\n"
	"typealias integer { size = 64; align = 8; signed = true; } := int64_t;\n\n"
	"trace {\n"
	"\tmajor = 1;\n"
	"\tminor = 8;\n"
	"\tbyte_order = %s;\n"
	"\tpacket.header := struct {\n"
	"\t\tuint32_t magic;\n"
	"\t\tuint32_t stream_id;\n"
	"\t};\n"
	"};\n\n";

static const char stream_block[] = "typealias integer {\n"
				   "\tsize = 64; align = 8; signed = false; map = clock.%s.value;\n"
				   "} := timestamp_t;\n\n"
				   "stream {\n"
				   "\tid = 0;\n"
				   "\tpacket.context := struct {\n"
				   "\t\ttimestamp_t timestamp_begin;\n"
				   "\t\ttimestamp_t timestamp_end;\n"
				   "\t\tuint64_t content_size;\n"
				   "\t\tuint64_t packet_size;\n"
				   "\t\tuint64_t packet_seq_num;\n"
				   "\t\tuint64_t events_discarded;\n"
				   "\t};\n"
				   "\tevent.header := struct {\n"
				   "\t\tuint32_t id;\n"
				   "\t\ttimestamp_t timestamp;\n"
				   "\t};\n"
				   "};\n";

/*
 * babeltrace2 2.0.4 shows an empty string as whatever the field held in an earlier event with the
 * same id. So each pattern of empty strings in a class gets an id of its own.
 */
struct variant {
	u64 class;
	u64 empty_strings;
};

struct ctf_writer {
	struct model *clocks; /* NULL unless it follows the wall clock */
	struct ctf_folder folder;
	struct event_view view;
	struct intern variants; /* by event id */
	struct buf event;
	struct buf packets; /* whole ones, and then the open one */
	struct ctf_packet_header header; /* of the open packet, or the next */
	size_t packet_at;
	bool packet_open;
	u64 written;
};

struct error *ctf_writer_create(const char *path, unsigned int flags, struct ctf_writer **ret)
{
	struct ctf_writer *writer = calloc(1, sizeof(*writer));
	struct error *err = writer ? ctf_folder_init(&writer->folder, path, flags) : error_oom();

	if (err)
		ctf_writer_destroy(writer);
	else
		*ret = writer;
	return err;
}

void ctf_writer_destroy(struct ctf_writer *writer)
{
	if (!writer)
		return;
	model_destroy(writer->clocks);
	ctf_folder_deinit(&writer->folder);
	view_deinit(&writer->view);
	intern_deinit(&writer->variants);
	buf_deinit(&writer->event);
	buf_deinit(&writer->packets);
	free(writer);
}

struct error *ctf_writer_follow_wall(struct ctf_writer *writer)
{
	return model_create(&writer->clocks);
}

static u64 timestamp_of(const struct ctf_writer *writer, u64 time)
{
	if (writer->clocks)
		time = model_follow_wall(writer->clocks, writer->clocks->info.first_time, time);
	return max(time, writer->header.timestamp_end);
}

static size_t page_room(const struct ctf_writer *writer)
{
	u64 end = writer->written + writer->packets.len;

	return (size_t)(ALIGN_UP(end, PAGE) - end);
}

static void open_packet(struct ctf_writer *writer, u64 timestamp)
{
	writer->header.timestamp_begin = timestamp;
	writer->header.timestamp_end = timestamp;
	writer->packet_at = writer->packets.len;
	writer->packet_open = true;
	buf_add_zeros(&writer->packets, HEADER_SIZE);
}

static void close_packet(struct ctf_writer *writer, bool fill_page)
{
	struct ctf_packet_header *header = &writer->header;
	struct buf *packets = &writer->packets;

	if (!writer->packet_open)
		return;
	header->magic = CTF_MAGIC;
	header->content_size = (u64)(packets->len - writer->packet_at) * 8;
	if (fill_page || page_room(writer) < HEADER_SIZE)
		buf_add_zeros(packets, page_room(writer));
	header->packet_size = (u64)(packets->len - writer->packet_at) * 8;
	if (!packets->failed)
		memcpy(packets->data + writer->packet_at, header, HEADER_SIZE);
	header->packet_seq_num++;
	writer->packet_open = false;
}

/* With no packet open. */
static struct error *write_packets(struct ctf_writer *writer)
{
	size_t size = writer->packets.len;

	if (writer->packets.failed)
		return error_oom();
	writer->packets.len = 0;
	writer->written += size;
	return ctf_folder_append(&writer->folder, writer->packets.data, size);
}

static struct error *place_event(struct ctf_writer *writer, u64 timestamp)
{
	struct error *err = NULL;

	if (!writer->packet_open)
		open_packet(writer, timestamp);
	if (writer->event.len > page_room(writer)) {
		close_packet(writer, true);
		if (writer->packets.len >= WRITE_SIZE)
			err = write_packets(writer);
		open_packet(writer, timestamp);
	}
	buf_add(&writer->packets, writer->event.data, writer->event.len);
	writer->header.timestamp_end = timestamp;
	return err;
}

static void add_scalar(struct buf *buf, const struct event_field *field,
		       const struct event_value *value)
{
	size_t size;

	if (field->kind != VALUE_NUMBER) {
		event_add_string(buf, field, value);
		buf_add_char(buf, '\0');
		return;
	}
	size = event_field_size(field);
	buf_add(buf,
		(const char *)&value->number +
			(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof(u64) - size : 0),
		size);
}

/* Returns a bit for each string that is empty. */
static u64 add_payload(struct buf *buf, const struct event *event)
{
	u64 empty_strings = 0;

	for (size_t i = 0; i < event->class->nr_fields; i++) {
		const struct event_field *field = &event->class->fields[i];
		size_t before = buf->len;

		for (size_t n = 0; field->is_array && n < event->values[i].number; n++) {
			struct event_value element = event_element(field, &event->values[i], n);

			add_scalar(buf, field, &element);
		}
		if (field->is_array)
			continue;
		add_scalar(buf, field, &event->values[i]);
		if (field->kind != VALUE_NUMBER)
			empty_strings = empty_strings << 1 | (buf->len == before + 1);
	}
	return empty_strings;
}

/* Readers print the environment as it is, so its text is made printable before it is quoted. */
static void describe_env(struct buf *buf, const struct trace_info *info)
{
	CLEANUP(buf_deinit) struct buf printable = { 0 };

	buf_add_str(buf, "env {\n");
	for (size_t i = 0; i < info->nr_env; i++) {
		printable.len = 0;
		text_add_printable(&printable, info->env[i].value);
		buf_printf(buf, "\t%s = ", info->env[i].name);
		text_add_quoted(buf, buf_str(&printable));
		buf_add_str(buf, ";\n");
	}
	buf_add_str(buf, "};\n\n");
	buf->failed |= printable.failed;
}

static void describe_type(struct buf *buf, const struct event_field *field)
{
	if (field->kind != VALUE_NUMBER)
		buf_add_str(buf, "string");
	else if (field->type == FIELD_X64)
		buf_add_str(buf, "hex64_t");
	else
		buf_printf(buf, "%sint%zu_t", event_field_is_signed(field) ? "" : "u",
			   event_field_size(field) * 8);
}

/* Readers strip a name's first underscore, which keeps it from being taken for a keyword. */
static void describe_event(struct buf *buf, const struct event_class *class, u32 id)
{
	buf_printf(buf, "\nevent {\n\tname = \"%s\";\n\tid = %u;\n\tstream_id = 0;\n", class->name,
		   id);
	buf_add_str(buf, "\tfields := struct {\n");
	for (size_t i = 0; i < class->nr_fields; i++) {
		const struct event_field *field = &class->fields[i];

		buf_add_str(buf, "\t\t");
		describe_type(buf, field);
		buf_printf(buf, " _%s", field->name);
		if (field->is_array)
			buf_printf(buf, "[_%s]", class->fields[field->length].name);
		buf_add_str(buf, ";\n");
	}
	buf_add_str(buf, "\t};\n};\n");
}

/* Only the first call counts. Without a start record the clock has no offset. */
static void describe_trace(struct ctf_writer *writer, const struct nsd_stream_start *start)
{
	static const struct nsd_stream_start blank;
	struct buf *buf = &writer->folder.metadata;
	struct trace_info info;

	if (buf->len)
		return;
	trace_info_init(&info, start ?: &blank);
	buf_printf(buf, trace_block, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "le" : "be");
	describe_env(buf, &info);
	buf_printf(buf, "clock {\n\tname = \"%s\";\n", info.clock_name);
	if (info.boot_id)
		buf_printf(buf, "\tuuid = \"%s\";\n", info.boot_id);
	buf_printf(buf, "\tfreq = %llu;\n\toffset_s = %lld;\n\toffset = %llu;\n", NSEC_PER_SEC,
		   info.offset_seconds, info.offset_ns);
	buf_printf(buf, "\tabsolute = %s;\n};\n\n", info.from_epoch ? "true" : "false");
	buf_printf(buf, stream_block, info.clock_name);
}

struct error *ctf_writer_add_event(struct ctf_writer *writer, const struct event *event)
{
	struct ctf_event_header header = { .id = 0,
					   .timestamp = timestamp_of(writer, event->timestamp) };
	struct variant variant = { .class = (uintptr_t)event->class };
	size_t known = writer->variants.entries.len;

	writer->event.len = 0;
	buf_add_zeros(&writer->event, sizeof(header));
	variant.empty_strings = add_payload(&writer->event, event);
	header.id = intern_add(&writer->variants, &variant, sizeof(variant));
	if (writer->event.failed || header.id == INTERN_NONE)
		return error_oom();
	if (header.id == known) {
		describe_trace(writer, NULL);
		describe_event(&writer->folder.metadata, event->class, header.id);
	}
	memcpy(writer->event.data, &header, sizeof(header));
	return place_event(writer, header.timestamp);
}

/*
 * Readers date a loss from the end of one packet to the end of the next, which counts it. Damage
 * took an unknown number of events, so it shows as a missing packet.
 */
static void add_loss(struct ctf_writer *writer, const struct nsd_lost *lost)
{
	close_packet(writer, false);
	if (lost->kind == NSD_LOST_BYTES)
		writer->header.packet_seq_num++;
	else
		writer->header.events_discarded += lost->count;
	open_packet(writer, timestamp_of(writer, lost->header.timestamp));
}

struct error *ctf_writer_add(struct ctf_writer *writer, const struct nsd_header *rec)
{
	struct error *err = view_set(&writer->view, rec);
	struct event event;

	if (!err && writer->clocks && model_is_about_clocks(rec))
		err = model_apply(writer->clocks, rec);
	if (rec->id == NSD_STREAM_START)
		describe_trace(writer, record_as(rec, nsd_stream_start));
	if (rec->id == NSD_LOST)
		add_loss(writer, record_as(rec, nsd_lost));
	while (!err && view_next(&writer->view, &event))
		err = ctf_writer_add_event(writer, &event);
	if (rec->id == NSD_LOST)
		close_packet(writer, false);
	return err;
}

struct error *ctf_writer_flush(struct ctf_writer *writer)
{
	/* The clock is not known before the first record. */
	if (!writer->variants.entries.len)
		return NULL;
	close_packet(writer, false);
	return write_packets(writer) ?: ctf_folder_publish(&writer->folder);
}
