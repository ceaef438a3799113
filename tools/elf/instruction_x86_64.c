// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/cfi_expression.h"
#include "elf/instruction.h"

/* As instructions number them. */
#define RSP 4
#define RBP 5
#define NO_REGISTER 0xff
#define MAX_LENGTH 15

/*
 * What follows each opcode. m: a ModRM byte. b, w: an immediate of 1 or 2 bytes. z: one of 4, or 2
 * with a prefix. B, Z: a ModRM byte and b or z. q: 8 bytes. p: it is a prefix. x: it is invalid.
 */
static const char one_byte[] = "mmmmbzxxmmmmbzx.mmmmbzxxmmmmbzxx"
			       "mmmmbzpxmmmmbzpxmmmmbzpxmmmmbzpx"
			       "pppppppppppppppp................"
			       "xx.mppppzZbB....bbbbbbbbbbbbbbbb"
			       "BZxBmmmmmmmmmmmm..........x....."
			       "qqqq....bz......bbbbbbbbzzzzzzzz"
			       "BBw...BZx.xx.bxxmmmmxxx.mmmmmmmm"
			       "bbbbbbbbzzxb....p.pp..mm......mm";
static const char two_bytes[] = "mmmmx.....x.xm.Bmmmmmmmmmmmmmmmm"
				"mmmmxxxxmmmmmmmm......x.mxBxxxxx"
				"mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
				"mmmmmmmmmmmmmmmmBBBBmmm.mmxxmmmm"
				"zzzzzzzzzzzzzzzzmmmmmmmmmmmmmmmm"
				"...mBmmm...mBmmmmmmmmmmmmmBmmmmm"
				"mmBmBBBm........mmmmmmmmmmmmmmmm"
				"mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm";

struct x86_fields {
	unsigned int opcode; /* with its map in the second byte */
	u8 rex;
	u8 reg, rm; /* `rm` if it is a register */
	u8 base; /* if the operand is that plus the displacement */
	bool is_relative; /* the operand is the next instruction's address plus the displacement */
	s64 displacement, immediate;
};

static s64 read_signed(struct cursor *c, size_t size)
{
	if (size == 1)
		return (int8_t)cursor_u8(c);
	if (size == 2)
		return (int16_t)cursor_u16(c);
	return size == 4 ? (s32)cursor_u32(c) : size ? (s64)cursor_u64(c) : 0;
}

static void read_operands(struct cursor *c, struct x86_fields *f)
{
	u8 modrm = cursor_u8(c), mode = modrm >> 6, low = modrm & 7, high = (f->rex & 1) << 3;
	bool is_indexed = false;

	f->reg = (u8)((modrm >> 3 & 7) | (f->rex & 4) << 1);
	if (mode == 3) {
		f->rm = low | high;
		return;
	}
	f->is_relative = !mode && low == RBP;
	if (low == RSP) {
		u8 sib = cursor_u8(c);

		is_indexed = (sib >> 3 & 7) != RSP || (f->rex & 2);
		low = sib & 7;
	}
	if (!is_indexed && (mode || low != RBP))
		f->base = low | high;
	f->displacement = read_signed(c, mode == 1 ? 1 : mode == 2 || low == RBP ? 4 : 0);
}

/* Reads the rest of the opcode that begins with @byte, and returns its letter. */
static char read_opcode(struct cursor *c, u8 byte, struct x86_fields *f)
{
	unsigned int map = byte == 0x0f || byte == 0xc5;

	if (byte == 0xc4 || byte == 0x62)
		map = cursor_u8(c) & 7;
	else if (!map)
		return one_byte[f->opcode = byte];
	cursor_take(c, byte == 0x62 ? 2 : byte != 0x0f, 1);
	f->opcode = cursor_u8(c);
	if (map != 1) {
		f->opcode |= 0x200;
		return map == 3 ? 'B' : 'm';
	}
	if (f->opcode == 0x38 || f->opcode == 0x3a)
		cursor_u8(c);
	f->opcode |= 0x100;
	return two_bytes[f->opcode & 0xff];
}

static bool read_fields(struct cursor *c, struct x86_fields *f)
{
	size_t wide = 4, size = 0;
	char letter;
	u8 byte;

	while (one_byte[byte = cursor_u8(c)] == 'p') {
		f->rex = byte >> 4 == 4 ? byte : 0;
		wide = byte == 0x66 ? 2 : f->rex & 8 ? 4 : wide;
	}
	letter = read_opcode(c, byte, f);
	if (letter == 'm' || letter == 'B' || letter == 'Z')
		read_operands(c, f);
	if ((f->opcode == 0xf6 || f->opcode == 0xf7) && (f->reg & 7) < 2)
		letter = f->opcode == 0xf6 ? 'b' : 'z';
	if (letter == 'q' || (f->opcode >> 3 == 0xb8 >> 3 && (f->rex & 8)))
		size = 8;
	else if (letter == 'z' || letter == 'Z')
		size = wide;
	else if (letter == 'b' || letter == 'B' || letter == 'w')
		size = letter == 'w' ? 2 : 1;
	f->immediate = read_signed(c, size);
	return letter != 'x' && !c->overrun;
}

static u8 find_flow(const struct x86_fields *f)
{
	switch (f->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case 0x180 ... 0x18f:
		return FLOW_BRANCH;
	case 0x90:
	case 0x11f:
		return FLOW_PADDING;
	case 0xc2:
	case 0xc3:
		return FLOW_RETURN;
	case 0xcc:
	case 0xf4:
	case 0x10b:
		return FLOW_TRAP;
	case 0xe8:
		return FLOW_CALL;
	case 0xe9:
	case 0xeb:
		return FLOW_JUMP;
	case 0xff:
		if ((f->reg & 7) == 4)
			return f->is_relative ? FLOW_RETURN : FLOW_INDIRECT;
		return (f->reg & 7) == 2 ? FLOW_CALL : FLOW_NEXT;
	default:
		return FLOW_NEXT;
	}
}

/* For an instruction that sets register @to to register @from plus @offset. */
static void move(struct instruction *out, u8 to, u8 from, s64 offset)
{
	out->offset = offset;
	if (to == RSP && from == RSP)
		out->growth = -offset;
	else if (to == RSP)
		out->effect = from == RBP ? EFFECT_SP_FROM_FP : EFFECT_LOSE_SP;
	else if (to == RBP && from == RSP)
		out->effect = EFFECT_SET_FP;
}

static void find_effect(const struct x86_fields *f, struct instruction *out)
{
	u8 to = f->opcode & 2 ? f->reg : f->rm, from = f->opcode & 2 ? f->rm : f->reg;
	u8 operation = f->reg & 7;

	switch (f->opcode) {
	case 0x50 ... 0x5f:
		out->growth = f->opcode < 0x58 ? 8 : -8;
		out->effect = f->opcode < 0x58 ? EFFECT_SAVE : EFFECT_RESTORE;
		out->fp_word = (f->opcode & 7) == RBP && !(f->rex & 1);
		break;
	case 0x68:
	case 0x6a:
	case 0x9c:
	case 0xff:
		out->growth = f->opcode != 0xff || operation == 6 ? 8 : 0;
		break;
	case 0x8f:
	case 0x9d:
		out->growth = -8;
		break;
	case 0x81:
	case 0x83:
		if (operation == 0 || operation == 5)
			move(out, f->rm, f->rm, operation ? -f->immediate : f->immediate);
		else if (operation != 7)
			move(out, f->rm, NO_REGISTER, 0);
		break;
	case 0x89:
	case 0x8b:
		move(out, to, from, 0);
		break;
	case 0x8d:
		move(out, f->reg, f->base, f->displacement);
		break;
	case 0x31:
	case 0x33:
		out->effect = to == RBP && from == RBP ? EFFECT_CLEAR_FP : EFFECT_NONE;
		break;
	case 0x01:
	case 0x03:
	case 0x21:
	case 0x23:
	case 0x29:
	case 0x2b:
		move(out, to, NO_REGISTER, 0);
		break;
	case 0xc9:
		out->effect = EFFECT_LEAVE;
		break;
	}
}

struct instruction decode_x86_64(struct slice code)
{
	static const char sigreturn[] = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05";
	struct cursor c = { .at = code.at, .left = min(code.len, (size_t)MAX_LENGTH) };
	struct x86_fields f = { .rm = NO_REGISTER, .base = NO_REGISTER };
	struct instruction out = { .length = sizeof(sigreturn) - 1, .flow = FLOW_SIGRETURN };

	if (code.len >= out.length && !memcmp(code.at, sigreturn, out.length))
		return out;
	if (!read_fields(&c, &f))
		return (struct instruction){ .length = 1, .flow = FLOW_INVALID };
	out.length = (u8)(c.at - code.at);
	out.flow = find_flow(&f);
	out.has_target = out.flow == FLOW_BRANCH || out.flow == FLOW_JUMP || f.opcode == 0xe8 ||
			 (f.opcode == 0x8d && f.is_relative);
	if (out.has_target)
		out.target = out.length + f.immediate + f.displacement;
	find_effect(&f, &out);
	return out;
}
