/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The records that the module, the tools and captures have in common.
 *
 * Each record's fields are listed once, as data. The lists give the C structs here, and the
 * descriptor table from which userspace validates, prints and converts records.
 *
 * A record is a header, its fixed fields, and then the bytes that its spans point at. It starts
 * on an 8-byte boundary and is padded with zeros to the next one.
 *
 * Record ids are never reused and fields are only appended. A reader skips unknown ids, ignores
 * fixed fields beyond those it knows, and takes fields that a record lacks as zero.
 */
#ifndef NSSTATEDUMP_RECORDS_H
#define NSSTATEDUMP_RECORDS_H

#include <linux/types.h>

#include <nsstatedump/records_profile.h>
#include <nsstatedump/records_stream.h>
#include <nsstatedump/records_task.h>

#define NSD_RECORD_ALIGN 8
#define NSD_RECORD_MAX (1 << 20)
#define NSD_COMM_LEN 16

/* R(id, NAME, struct name, fields) */
#define NSD_RECORDS(R) NSD_STREAM_RECORDS(R) NSD_TASK_RECORDS(R) NSD_PROFILE_RECORDS(R)

struct nsd_header {
	__u16 id;
	__u16 fixed_size; /* this header and the fixed fields */
	__u32 size; /* the whole record, with its padding */
	__u64 timestamp; /* nanoseconds; CLOCK_MONOTONIC of the initial time namespace */
};

/* Bytes of the same record, past its fixed fields. An empty span is all zeros. */
struct nsd_span {
	__u32 offset; /* from the record's header */
	__u32 size;
};

/* The field types. X64 is a number that reads best in hexadecimal. */
#define NSD_FIELD_U8(name) __u8 name;
#define NSD_FIELD_U16(name) __u16 name;
#define NSD_FIELD_U32(name) __u32 name;
#define NSD_FIELD_U64(name) __u64 name;
#define NSD_FIELD_X64(name) __u64 name;
#define NSD_FIELD_S32(name) __s32 name;
#define NSD_FIELD_S64(name) __s64 name;
/* A task name, ended and padded with NULs. */
#define NSD_FIELD_COMM(name) char name[NSD_COMM_LEN];
/* Any bytes but NUL, and then a NUL, which the size counts. */
#define NSD_FIELD_TEXT(name) struct nsd_span name;
#define NSD_FIELD_BYTES(name) struct nsd_span name;
/* An aligned array of __u64. */
#define NSD_FIELD_WORDS(name) struct nsd_span name;
/* A task's level records, outermost first: nr_levels of them, of equal size, aligned. */
#define NSD_FIELD_LEVELS(name) struct nsd_span name;
/* A whole NSD_TASK record, header included, aligned. */
#define NSD_FIELD_TASK(name) struct nsd_span name;

#define NSD_FIELD(type, name) NSD_FIELD_##type(name)

/* Padding would carry stale kernel memory, and differ between architectures. */
#define NSD_DEFINE_STRUCT(name, head, FIELDS)         \
	struct name {                                 \
		head FIELDS(NSD_FIELD)                \
	} __attribute__((aligned(NSD_RECORD_ALIGN))); \
	struct name##_packed {                        \
		head FIELDS(NSD_FIELD)                \
	} __attribute__((packed));                    \
	_Static_assert(sizeof(struct name) == sizeof(struct name##_packed), #name " has padding");

#define NSD_DEFINE_RECORD(id, NAME, name, FIELDS) \
	NSD_DEFINE_STRUCT(nsd_##name, struct nsd_header header;, FIELDS)
#define NSD_DEFINE_ID(id, NAME, name, FIELDS) NSD_##NAME = (id),

NSD_DEFINE_STRUCT(nsd_level, , NSD_LEVEL_FIELDS)
NSD_RECORDS(NSD_DEFINE_RECORD)

enum nsd_record_id {
	NSD_RECORDS(NSD_DEFINE_ID)
};

#endif
