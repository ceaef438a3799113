// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/ctf_metadata.h"

#include "base/text.h"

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

void ctf_describe_trace(struct buf *buf, const struct trace_info *info)
{
	buf_printf(buf, trace_block, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "le" : "be");
	describe_env(buf, info);
	buf_printf(buf, "clock {\n\tname = \"%s\";\n", info->clock_name);
	if (info->boot_id)
		buf_printf(buf, "\tuuid = \"%s\";\n", info->boot_id);
	buf_printf(buf, "\tfreq = %llu;\n\toffset_s = %lld;\n\toffset = %llu;\n", NSEC_PER_SEC,
		   info->offset_seconds, info->offset_ns);
	buf_printf(buf, "\tabsolute = %s;\n};\n\n", info->from_epoch ? "true" : "false");
	buf_printf(buf, stream_block, info->clock_name);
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
void ctf_describe_event(struct buf *buf, const struct event_class *class, u32 id)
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
