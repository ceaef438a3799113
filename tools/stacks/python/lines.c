// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/python/lines.h"

#define NO_LINE_3_10 (-128)

/* The kinds of entry from 3.11 on. Those before the first stay on the line. */
#define ONE_LINE 10 /* and the next two: the line grows by 0, 1 or 2 */
#define NO_COLUMNS 13
#define LONG_FORM 14
#define NO_LOCATION 15

/* Pairs of how far the next change is, and by how many lines. */
static s64 line_in_3_9(const struct python_lines *lines, s64 position)
{
	const char *table = lines->table.at;
	s64 line = lines->first_line;

	for (size_t i = 0; i + 1 < lines->table.len; i += 2) {
		position -= (u8)table[i];
		if (position < 0)
			return line;
		line += (signed char)table[i + 1];
	}
	return lines->is_cut ? 0 : line;
}

/* Pairs of a range's length, and the change of line at its start. */
static s64 line_in_3_10(const struct python_lines *lines, s64 position)
{
	const char *table = lines->table.at;
	s64 line = lines->first_line;

	for (size_t i = 0; i + 1 < lines->table.len; i += 2) {
		bool has_line = (signed char)table[i + 1] != NO_LINE_3_10;

		line += has_line ? (signed char)table[i + 1] : 0;
		position -= (u8)table[i];
		if (position < 0)
			return has_line ? line : 0;
	}
	return 0;
}

/* Six bits in each byte, lowest first, of which the very lowest is the sign. */
static bool read_signed(struct slice bytes, s64 *number)
{
	u64 value = 0;

	for (size_t i = 0; i < min(bytes.len, (size_t)6); i++) {
		value |= (u64)(bytes.at[i] & 0x3f) << 6 * i;
		if (!(bytes.at[i] & 0x40)) {
			*number = value & 1 ? -(s64)(value >> 1) : (s64)(value >> 1);
			return true;
		}
	}
	return false;
}

/* Only an entry's first byte has the top bit. It has the kind, and the length less one. */
static s64 line_from_3_11(const struct python_lines *lines, s64 position)
{
	s64 line = lines->first_line;

	for (size_t i = 0; i < lines->table.len; i++) {
		u8 first = (u8)lines->table.at[i], kind = first >> 3 & 0xf;
		s64 change = kind >= ONE_LINE && kind < NO_COLUMNS ? kind - ONE_LINE : 0;

		if (!(first & 0x80))
			continue;
		if ((kind == NO_COLUMNS || kind == LONG_FORM) &&
		    !read_signed(slice_from(lines->table, i + 1), &change))
			return 0;
		line += change;
		position -= 2L * ((first & 7) + 1);
		if (position < 0)
			return kind == NO_LOCATION ? 0 : line;
	}
	return 0;
}

u32 python_line_at(const struct python_lines *lines, s32 position)
{
	s64 line = position < 0	      ? lines->first_line :
		   lines->minor < 10  ? line_in_3_9(lines, position) :
		   lines->minor == 10 ? line_in_3_10(lines, position) :
					line_from_3_11(lines, position);

	return line > 0 && line <= INT32_MAX ? (u32)line : 0;
}
