/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each process has mapped, as the stream goes by. All zeros is an empty set. */
#ifndef NSDUMP_STACKS_MAPS_H
#define NSDUMP_STACKS_MAPS_H

#include "stacks/address_space.h"
#include "symbols/finder.h"

/* A process from one birth or exec to the next. Its view may be told after its first mappings. */
struct process_image {
	const struct mount_view *view;
	bool from_exec;
	const struct tracked_mapping *program; /* its first after the exec, or NULL */
	u64 jit_id; /* or 0 */
	bool has_jit; /* it mapped code that a JIT map could be about */
	bool keeps_methods, keeps_classes; /* as a JVM, by its command line */
	u64 replaced; /* when it called exec, or 0 */
	const struct process_image
		*earlier_jit; /* the process's last image that had one, or NULL */
	struct tracked_mapping *jitdumps[JITDUMPS_MAX]; /* the latest first, and then NULL */
};

static inline bool image_has_jitdump(const struct process_image *image)
{
	return image && image->jitdumps[0];
}

struct tracked_mapping {
	struct mapping base;
	u64 time;
	const struct build_id *build_id; /* or NULL */
	const struct process_image *image; /* of the process that mapped it, or its heir */
	s32 pid; /* that mapped it */
	bool id_by_path;
	bool is_jitdump;
	u64 doubt_start,
		doubt_end; /* other code took these addresses, at a time that is not known */

	/* For the symbolizer's use. */
	const struct task_state *state; /* of the first sample in it */
	struct table locations[2]; /* by address; the second for return addresses */
	size_t epoch; /* of those */
	const struct found_file *found;
	u64 found_at; /* how many pieces of files had come by then */
};

/* What outputs call its file. */
static inline const char *mapping_label(const struct tracked_mapping *mapping)
{
	return mapping->base.anonymous ? "[jit]" : mapping->base.path;
}

struct maps {
	struct table by_pid;
	VEC(struct tracked_mapping *) mappings;
	struct tracked_mapping *last; /* of the last map record that had a length */
	VEC(struct process_image *) images;
	struct intern bytes; /* paths and build ids */
	struct table saved; /* a hash of pid, place and path -> the mapping that has a file id */
	struct table by_path; /* a path's address -> a mapping of the one file that had that path */
	struct table told; /* a hash of image, time and place -> a mapping that may be told again */
};

static inline struct tracked_mapping *maps_at(const struct address_space *space, u64 address)
{
	return (struct tracked_mapping *)address_space_find(space, address);
}

/* A record that marks an exec, or tells of a mapping again, adds none to `mappings`. */
struct error *maps_map(struct maps *maps, const struct nsd_map *map);
struct error *maps_set_view(struct maps *maps, s32 pid, const struct mount_view *view);
/* Takes births, execs, exits, command lines and gaps, and ignores other records. */
struct error *maps_apply(struct maps *maps, const struct nsd_header *rec);
void maps_deinit(struct maps *maps);

/* Of the process @pid that started at @start_time, or 0; NULL if it has no mapping. */
struct address_space *maps_find(const struct maps *maps, s32 pid, u64 start_time);
/* Likewise. */
const struct process_image *maps_find_image(const struct maps *maps, s32 pid, u64 start_time);

/* What is known of a mapping's file, counting what another source said of the same mapping. */
void maps_describe(const struct maps *maps, const struct tracked_mapping *mapping,
		   const struct model *model, struct file_query *query, u64 *jit_id);

#endif
