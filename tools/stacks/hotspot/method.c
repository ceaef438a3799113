// SPDX-License-Identifier: GPL-2.0-or-later
/* From HotSpot's Method to its name, its source file and its lines. */
#include "stacks/hotspot/internal.h"

#define MAX_HEADER 256
#define MAX_NAME 1024
#define MAX_LINE_TABLE ((u64)1 << 18)
#define HAS_LINE_TABLE 0x1
#define LONG_LINE_ENTRY 0xff
#define LAST_BYTE_BELOW 192
/* The bytecodes that jump by a 16-bit distance. */
#define IFEQ 0x99
#define GOTO 0xa7

struct line_list {
	struct java_line *at;
	size_t len, cap;
};

static u8 take_byte(struct cursor *bytes)
{
	const char *at = cursor_take(bytes, 1, 1);

	return at ? (u8)*at : 0;
}

u32 jvm_take_number(const struct jvm *jvm, struct cursor *bytes)
{
	/* From JDK 20 on, no byte is 0. */
	u32 excluded = jvm->layout.version > 17, sum = 0;

	for (unsigned int shift = 0; shift < 30; shift += 6) {
		u8 byte = take_byte(bytes);

		sum += (byte - excluded) << shift;
		if (byte < LAST_BYTE_BELOW)
			break;
	}
	return sum;
}

static u32 take_signed(const struct jvm *jvm, struct cursor *bytes)
{
	u32 number = jvm_take_number(jvm, bytes);

	return number >> 1 ^ -(number & 1);
}

static void read_lines(struct jvm *jvm, u64 start, u64 end, struct line_list *lines)
{
	size_t size = min(end - start, MAX_LINE_TABLE);
	AUTO_FREE char *copy = jvm_read_range(&jvm->memory, start, start + size, size);
	struct cursor bytes = { .at = copy, .left = copy ? size : 0 };
	u32 bci = 0, line = 0;

	for (u8 byte; (byte = take_byte(&bytes));) {
		bci += byte == LONG_LINE_ENTRY ? take_signed(jvm, &bytes) : byte >> 3U;
		line += byte == LONG_LINE_ENTRY ? take_signed(jvm, &bytes) : byte & 7U;
		if (!vec_push(lines, (struct java_line){ .bci = (u16)bci, .line = (u16)line }))
			jvm->memory.failed = true;
	}
	jvm->memory.failed |= bytes.overrun;
}

/* Appends the Symbol that @slot points to. The JVM's text has no byte 0. */
static void add_symbol(struct jvm *jvm, u64 slot, struct buf *text)
{
	struct jvm_memory *memory = &jvm->memory;
	u64 symbol = jvm_read_word(memory, slot);
	size_t length = jvm_read_number(memory, symbol + jvm->layout.symbol_length, sizeof(u16));
	char body[MAX_NAME];

	length = min(length, sizeof(body));
	jvm_read(memory, symbol + jvm->layout.symbol_body, body, length);
	memory->failed |= !length || memchr(body, 0, length);
	buf_add(text, body, length);
}

/* A hidden class, such as a lambda's, has its address in its name. That differs from run to run. */
static void spell_class(struct buf *name)
{
	struct slice text = { .at = name->data, .len = name->len };
	const char *address = slice_find(text, "+0x");

	if (address)
		name->len = (size_t)(address - name->data);
	for (size_t i = 0; i < name->len; i++)
		if (name->data[i] == '/')
			name->data[i] = '.';
}

static void read_names(struct jvm *jvm, u64 pool, u64 name_index, struct java_method *method)
{
	const struct jvm_layout *layout = &jvm->layout;
	struct jvm_memory *memory = &jvm->memory;
	u64 source_index = jvm_read_number(memory, pool + layout->pool_source, sizeof(u16));
	u64 length = jvm_read_number(memory, pool + layout->pool_length, sizeof(u32));
	u64 entries = pool + layout->pool_size;
	CLEANUP(buf_deinit) struct buf text = { 0 };

	add_symbol(jvm, jvm_read_word(memory, pool + layout->pool_holder) + layout->class_name,
		   &text);
	spell_class(&text);
	buf_add_char(&text, '.');
	add_symbol(jvm, entries + name_index * sizeof(u64), &text);
	method->function = memory->failed ? NULL : jvm_keep_text(jvm, buf_str(&text));
	text.len = 0;
	/* The methods that link method handles have a small pool of their own. */
	if (source_index && source_index < length)
		add_symbol(jvm, entries + source_index * sizeof(u64), &text);
	method->source = memory->failed ? NULL : jvm_keep_text(jvm, buf_str(&text));
	memory->failed |=
		text.failed || name_index >= length || !method->function || !method->source;
}

static struct java_method *read_method(struct jvm *jvm, u64 address)
{
	const struct jvm_layout *layout = &jvm->layout;
	struct jvm_memory *memory = &jvm->memory;
	u64 start = jvm_read_word(memory, address + layout->method_const), pool;
	char bytes[MAX_HEADER];
	struct slice header = { .at = bytes,
				.len = min((size_t)layout->const_size, sizeof(bytes)) };
	struct java_method fixed = { .bytecodes = start + layout->const_size }, *method;
	struct line_list lines = { 0 };

	jvm_read(memory, start, bytes, header.len);
	pool = jvm_field(header, layout->const_pool, sizeof(u64));
	fixed.size = (u32)jvm_field(header, layout->const_code_size, sizeof(u16));
	fixed.pool_cache = jvm_read_word(memory, pool + layout->pool_cache);
	read_names(jvm, pool, jvm_field(header, layout->const_name, sizeof(u16)), &fixed);
	if (jvm_field(header, layout->const_flags, 1) & HAS_LINE_TABLE)
		read_lines(jvm, fixed.bytecodes + fixed.size,
			   start + jvm_field(header, layout->const_words, sizeof(u32)) *
					   sizeof(u64),
			   &lines);
	fixed.nr_lines = (u32)lines.len;
	method = memory->failed ? NULL : malloc(sizeof(fixed) + lines.len * sizeof(*lines.at));
	if (method) {
		*method = fixed;
		for (size_t i = 0; i < lines.len; i++)
			method->lines[i] = lines.at[i];
		jvm->cached += 2 * sizeof(fixed) + lines.len * sizeof(*lines.at);
	}
	vec_deinit(&lines);
	return method;
}

const struct java_method *jvm_find_method(struct jvm *jvm, u64 address)
{
	struct java_method *method = table_get_ptr(&jvm->methods, address);

	if (jvm->time < jvm->freed_classes.since) {
		jvm->unproven = true;
		return NULL;
	}
	if (method)
		return method;
	jvm->has_loaded = true;
	method = read_method(jvm, address);
	if (!method || table_put_ptr(&jvm->methods, address, method))
		return method;
	free(method);
	return NULL;
}

/* The entries are in no order. Of two for one place, the JVM takes the first only at that place. */
static u32 find_line(const struct java_method *method, u64 bci)
{
	struct java_line best = { 0 };

	for (const struct java_line *it = method->lines; it < method->lines + method->nr_lines;
	     it++) {
		if (it->bci == bci)
			return it->line;
		if (it->bci < bci && it->bci >= best.bci)
			best = *it;
	}
	return best.line;
}

struct runtime_frame method_frame(const struct java_method *method, u64 bci, u16 flags)
{
	struct runtime_frame frame = { .function = method->function,
				       .source = method->source,
				       .line = bci < method->size ? find_line(method, bci) : 0,
				       .language = NSD_LANGUAGE_JAVA,
				       .flags = flags };

	frame.id = runtime_frame_id(&frame);
	return frame;
}

/* No bytecode looks like the first byte of a short way back, so the others need no decoding. */
bool jvm_is_in_loop(struct jvm *jvm, u64 address, u32 bci)
{
	const struct java_method *method = jvm_find_method(jvm, address);
	u64 start = method ? method->bytecodes : 0, size = method ? method->size : 0;
	AUTO_FREE u8 *code = jvm_read_range(&jvm->memory, start, start + size, size);

	for (u64 at = bci; code && at + 2 < size; at++) {
		s64 target = (s64)at + (int16_t)(code[at + 1] << 8 | code[at + 2]);

		if (code[at] >= IFEQ && code[at] <= GOTO && target >= 0 && target <= bci)
			return true;
	}
	return false;
}

void jvm_forget_methods(struct jvm *jvm)
{
	table_for_each(slot, &jvm->methods)
		free(slot->pointer);
	table_deinit(&jvm->methods);
}
