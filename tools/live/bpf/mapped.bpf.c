// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reports programs and executable mappings, as module/mappings.c does. A BPF program cannot take a
 * reference to a file. It tells instead where the file is in its own file system, underneath any
 * overlay or bind mount: that place outlasts the container.
 *
 * perf records every mapping too, so one that cannot be described here is left to that record.
 */
#include "live/bpf/snapshot.bpf.h"

#define VM_EXEC 0x4
#define S_IFMT 0170000
#define S_IFREG 0100000
#define OVERLAYFS_SUPER_MAGIC 0x794c7630
#define MNT_NS_INTERNAL ((void *)-22L)
#define I_CTIME_QUERIED (1U << 31)

#define ARGV_MAX 4096
#define CGROUP_PATH_SIZE 2048
#define PATH_SIZE 3072
#define ROOT_PATH_SIZE 384
#define PATH_STEPS 48
#define SEEN_SLOTS 4096

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct super_block {
	__u32 s_dev;
	unsigned long s_magic;
};

struct inode___whole {
	unsigned short i_mode;
	unsigned int i_nlink;
	unsigned long i_ino;
	long long i_size;
	struct super_block *i_sb;
	struct {
		void *first;
	} i_dentry;
	/* Three spellings, from the oldest on. */
	struct timespec64 i_mtime, i_ctime, __i_mtime, __i_ctime;
	long long i_mtime_sec, i_ctime_sec;
	__u32 i_mtime_nsec, i_ctime_nsec;
};

struct dentry {
	struct {
		void *pprev;
	} d_hash;
	struct dentry *d_parent;
	struct {
		const char *name;
	} d_name;
	struct inode___whole *d_inode;
	struct super_block *d_sb;
	struct {
		int opaque;
	} d_u; /* begins with its link among its inode's names */
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
	struct mnt_namespace *mnt_ns;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct file___whole {
	struct path f_path;
	struct inode___whole *f_inode;
};

struct fs_struct {
	struct path root;
};
#pragma clang attribute pop

/* Hashes of the files that the reader has been woken for. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, SEEN_SLOTS);
	__type(key, __u32);
	__type(value, __u64);
} seen SEC(".maps");

#define NANOSECONDS(inode, time) \
	(BPF_CORE_READ(inode, time.tv_sec) * 1000000000 + BPF_CORE_READ(inode, time.tv_nsec))

#define INODE_TIME(inode, time)                                                   \
	(bpf_core_field_exists((inode)->time##_sec) ?                             \
		 BPF_CORE_READ(inode, time##_sec) * 1000000000 +                  \
			 (BPF_CORE_READ(inode, time##_nsec) & ~I_CTIME_QUERIED) : \
	 bpf_core_field_exists((inode)->time) ? NANOSECONDS(inode, time) :        \
						NANOSECONDS(inode, __##time))

static __always_inline struct mount *mount_of(struct vfsmount *mnt)
{
	return (struct mount *)((char *)mnt - bpf_core_field_offset(struct mount, mnt));
}

static __always_inline struct path *own_root(void)
{
	struct task_struct *task = current_task();
	struct fs_struct *fs = BPF_CORE_READ(task, fs);

	return &fs->root;
}

/* As stat() encodes it. */
static __always_inline __u64 device_of(struct super_block *sb)
{
	__u32 device = BPF_CORE_READ(sb, s_dev), minor = device & 0xfffff;

	return (minor & 0xff) | device >> 20 << 8 | (minor & ~0xff) << 12;
}

/* The reader runs this itself. */
SEC("raw_tp")
int find_root(void *context)
{
	struct path *root = own_root();

	globals.root_mount = (__u64)BPF_CORE_READ(root, mnt);
	globals.root_dentry = (__u64)BPF_CORE_READ(root, dentry);
	return 0;
}

static __always_inline __u32 root_flag(void)
{
	struct path *root = own_root();

	if ((__u64)BPF_CORE_READ(root, mnt) == globals.root_mount &&
	    (__u64)BPF_CORE_READ(root, dentry) == globals.root_dentry)
		return NSD_HOLD_OWN_ROOT;
	return 0;
}

/*
 * The names from a dentry up to the current task's root; or with 0 for the mount, up to the root of
 * its file system. False if that is too far, or if the data would reach @limit.
 */
__noinline int add_file_names(__u32 draft, __u64 dentry_address, __u64 mount_address, __u64 limit)
{
	struct dentry *dentry = (struct dentry *)dentry_address, *parent;
	struct vfsmount *mnt = (struct vfsmount *)mount_address;
	struct path *root = own_root();
	struct vfsmount *root_mnt = BPF_CORE_READ(root, mnt);
	struct dentry *root_dentry = BPF_CORE_READ(root, dentry);

	for (int i = 0; i < PATH_STEPS; i++, dentry = parent) {
		if (mnt == root_mnt && dentry == root_dentry)
			return true;
		if (mnt && dentry == BPF_CORE_READ(mnt, mnt_root)) {
			struct mount *mount = mount_of(mnt);
			struct mount *above = BPF_CORE_READ(mount, mnt_parent);

			if (above == mount)
				return true;
			parent = BPF_CORE_READ(mount, mnt_mountpoint);
			mnt = &above->mnt;
			continue;
		}
		parent = BPF_CORE_READ(dentry, d_parent);
		if (parent == dentry)
			return !mnt;
		if (!add_name(draft, (__u64)BPF_CORE_READ(dentry, d_name.name), limit))
			break;
	}
	return false;
}

/* Empty unless it is shorter than @size. */
static __always_inline struct nsd_span add_path(struct task_report *report, __u32 draft,
						struct dentry *dentry, struct vfsmount *mnt,
						__u32 size)
{
	__u64 start = report->used;

	if (add_file_names(draft, (__u64)dentry, (__u64)mnt, start + size))
		return span_from(report, start);
	report->used = start;
	return (struct nsd_span){};
}

/*
 * The path that the task has opened, or NULL. From Linux 6.7 on, an overlay maps a file on a private
 * mount of its layer, and the overlay's own path follows the struct.
 */
static __always_inline struct path *user_path(struct file___whole *file)
{
	struct mount *mount = mount_of(BPF_CORE_READ(file, f_path.mnt));
	struct path *path = (struct path *)((char *)file + bpf_core_type_size(struct file___whole));

	if (BPF_CORE_READ(mount, mnt_ns) != MNT_NS_INTERNAL)
		return &file->f_path;
	return BPF_CORE_READ(path, dentry, d_sb, s_magic) == OVERLAYFS_SUPER_MAGIC ? path : NULL;
}

/* Before that, such a file has the overlay's path, and the layer's inode. */
static __always_inline struct dentry *real_dentry(struct file___whole *file)
{
	struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);
	struct inode___whole *inode = BPF_CORE_READ(file, f_inode);
	char *link;

	if (BPF_CORE_READ(dentry, d_inode) == inode || !bpf_core_field_exists(dentry->d_u))
		return dentry;
	link = BPF_CORE_READ(inode, i_dentry.first);
	return (struct dentry *)(link - bpf_core_field_offset(struct dentry, d_u));
}

/* False for a file that has no path, or is deleted. */
__noinline int write_paths(__u64 file_address)
{
	struct file___whole *file = (struct file___whole *)file_address;
	struct task_report *report = draft_of(DRAFT_MAPPED);
	struct path *path = user_path(file);
	struct dentry *dentry = BPF_CORE_READ(path, dentry);

	if (!report || !path || !BPF_CORE_READ(dentry, d_hash.pprev))
		return false;
	report->event.mapped.path =
		add_path(report, DRAFT_MAPPED, dentry, BPF_CORE_READ(path, mnt), PATH_SIZE);
	if (!report->event.mapped.path.size)
		return false;
	report->place = add_path(report, DRAFT_MAPPED, real_dentry(file), NULL, PATH_SIZE);
	return true;
}

static __always_inline void write_version(struct nsd_mapped *out, struct inode___whole *inode)
{
	out->device = device_of(BPF_CORE_READ(inode, i_sb));
	out->inode = BPF_CORE_READ(inode, i_ino);
	out->file_size = BPF_CORE_READ(inode, i_size);
	out->mtime = INODE_TIME(inode, i_mtime);
	out->ctime = INODE_TIME(inode, i_ctime);
	out->nlink = BPF_CORE_READ(inode, i_nlink);
}

static __always_inline bool is_news(const struct nsd_mapped *file)
{
	__u64 hash = (file->inode ^ file->device << 32 ^ file->ctime) * 0x9e3779b97f4a7c15;
	__u32 index = (hash >> 32) % SEEN_SLOTS;
	__u64 *slot = bpf_map_lookup_elem(&seen, &index);

	if (!slot || *slot == hash)
		return false;
	*slot = hash;
	return true;
}

/* For a function whose first argument is the mapping. */
SEC("kprobe")
int on_mapping(__u64 *registers)
{
	struct vm_area_struct *vma = (struct vm_area_struct *)registers[REGS_FIRST_ARGUMENT];
	struct task_struct *task = current_task();
	struct file___whole *file;
	struct task_report *report;
	struct inode___whole *inode;
	struct nsd_mapped *out;

	if (!(BPF_CORE_READ(vma, vm_flags) & VM_EXEC))
		return 0;
	file = (struct file___whole *)BPF_CORE_READ(vma, vm_file);
	inode = file ? BPF_CORE_READ(file, f_inode) : NULL;
	if (!inode || (BPF_CORE_READ(inode, i_mode) & S_IFMT) != S_IFREG ||
	    BPF_CORE_READ(vma, vm_mm) != BPF_CORE_READ(task, mm))
		return 0;
	report = begin_report(DRAFT_MAPPED, NSD_MAPPED);
	if (!report)
		return 0;
	out = &report->event.mapped;
	out->tid = reader_id(BPF_CORE_READ(task, thread_pid));
	if (!out->tid || !write_paths((__u64)file))
		return 0;
	out->pid = reader_id(tgid_of(task));
	out->start = BPF_CORE_READ(vma, vm_start);
	out->length = BPF_CORE_READ(vma, vm_end) - out->start;
	out->file_offset = BPF_CORE_READ(vma, vm_pgoff) * globals.page_size;
	out->flags = root_flag();
	write_version(out, inode);
	/* The sooner the reader opens a new file, the less likely it is to be deleted by then. */
	send_report(DRAFT_MAPPED, 1, is_news(out) ? WAKE_NOW : WAKE_SOON);
	return 0;
}

/* exec has only just written these pages. */
static __always_inline void add_argv(struct task_report *report, struct mm_struct *mm)
{
	__u64 from = BPF_CORE_READ(mm, arg_start), length = BPF_CORE_READ(mm, arg_end) - from;
	__u64 start = report->used, size = length;
	char *room = room_for(report, ARGV_MAX);

	barrier_var(size);
	if (size > ARGV_MAX)
		size = ARGV_MAX;
	if (room && !bpf_probe_read_user(room, size, (const void *)from))
		report->used += size;
	report->event.program.argv = span_from(report, start);
	if (report->event.program.argv.size < length)
		report->event.program.flags |= NSD_HOLD_CUT;
}

SEC("raw_tp/sched_process_exec")
int BPF_PROG(on_program, struct task_struct *task)
{
	struct task_report *report =
		begin_event(DRAFT_PROGRAM, NSD_PROGRAM, task, BPF_CORE_READ(task, nsproxy));
	struct path *root = own_root();
	struct nsd_program *out;

	if (!report)
		return 0;
	out = &report->event.program;
	out->flags = root_flag();
	add_argv(report, BPF_CORE_READ(task, mm));
	out->hostname = add_hostname(report);
	out->cgroup = add_cgroup(report, DRAFT_PROGRAM, CGROUP_PATH_SIZE);
	if (!out->cgroup.offset)
		out->flags |= NSD_HOLD_CUT;
	out->root_device = device_of(BPF_CORE_READ(root, dentry, d_sb));
	out->root_inode = BPF_CORE_READ(root, dentry, d_inode, i_ino);
	/* Under an init that only reaps, a container's first program is process 2. */
	if (inner_id(task) == 1 || inner_id(task) == 2)
		out->root_path = add_path(report, DRAFT_PROGRAM, BPF_CORE_READ(root, dentry), NULL,
					  ROOT_PATH_SIZE);
	return send_report(DRAFT_PROGRAM, 1, WAKE_SOON);
}
