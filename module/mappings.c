// SPDX-License-Identifier: GPL-2.0-only
#include <linux/binfmts.h>
#include <linux/fs_struct.h>
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <trace/events/sched.h>

#include "cgroups.h"
#include "compat.h"
#include "exits.h"
#include "hooks.h"
#include "mappings.h"
#include "moves.h"
#include "paths.h"
#include "references.h"

#define ARGV_MAX 4096
#define CGROUP_PATH_MAX 2048
#define ROOT_PATH_MAX 384

static_assert(sizeof(struct nsd_lost) + sizeof(struct nsd_program) + NSD_TASK_SIZE_MAX + ARGV_MAX +
		      __NEW_UTS_LEN + NSD_RECORD_ALIGN + CGROUP_PATH_MAX + ROOT_PATH_MAX <=
	      NSD_READ_MIN);

static bool holding = true;
module_param(holding, bool, 0644);
MODULE_PARM_DESC(holding, "Let new sessions hold mapped files (default: on)");

/* Room to draft a record whose size is not known, outside every lock. No probe is in an interrupt. */
struct draft {
	u64 words[NSD_READ_MIN / sizeof(u64)];
};

struct nsd_mappings {
	const struct nsd_scope *scope;
	struct nsd_feed *feed;
	u32 flags; /* of struct nsd_hold_args */
	struct path own_root;
	const struct mnt_namespace *own_mnt_ns; /* only ever compared */
	struct kretprobe probe;
	struct nsd_exit_probe exits;
	struct nsd_moves moves;
	struct nsd_holds holds;
	struct draft __percpu *drafts;
};

/* NSD_HOLD_OWN_ROOT or 0. */
static u32 root_flag(const struct nsd_mappings *mappings)
{
	if (current->fs && READ_ONCE(current->fs->root.mnt) == mappings->own_root.mnt &&
	    READ_ONCE(current->fs->root.dentry) == mappings->own_root.dentry)
		return NSD_HOLD_OWN_ROOT;
	return 0;
}

static u64 take_root(struct nsd_mappings *mappings, u32 *flags)
{
	if (!current->fs || !current->nsproxy || *flags & NSD_HOLD_OWN_ROOT ||
	    mappings->flags & (NSD_HOLD_NO_ROOTS | NSD_HOLD_NARROW))
		return 0;
	return nsd_holds_take_root(&mappings->holds, flags);
}

static struct nsd_event *reserve_for(struct nsd_mappings *mappings, const struct nsd_header *draft)
{
	return nsd_feed_reserve(mappings->feed, draft->id, draft->fixed_size, draft->size);
}

static void fill_and_commit(struct nsd_event *event, const struct nsd_header *draft)
{
	memcpy(event + 1, (const struct nsd_event *)draft + 1, draft->size - sizeof(*event));
	nsd_feed_commit(&event->header);
}

/* For a record that tells of no new hold. */
static void send(struct nsd_mappings *mappings, const struct nsd_header *draft)
{
	struct nsd_event *event = reserve_for(mappings, draft);

	if (event)
		fill_and_commit(event, draft);
}

/*
 * Sends @draft, or gives up the holds that only it would tell of. With a new hold it takes its place
 * under holds.lock, so that no other record uses the hold's id before this one has announced it.
 */
static void send_and_unlock(struct nsd_mappings *mappings, const struct nsd_header *draft,
			    u32 flags, u64 file_id, u64 root_id) __releases(&mappings->holds.lock)
{
	struct nsd_event *event;

	if (!(flags & (NSD_HOLD_NEW_FILE | NSD_HOLD_NEW_ROOT))) {
		spin_unlock(&mappings->holds.lock);
		return send(mappings, draft);
	}
	event = reserve_for(mappings, draft);
	if (!event && flags & NSD_HOLD_NEW_FILE)
		nsd_holds_cancel(&mappings->holds, file_id);
	if (!event && flags & NSD_HOLD_NEW_ROOT)
		nsd_holds_cancel(&mappings->holds, root_id);
	spin_unlock(&mappings->holds.lock);
	if (!event)
		return;
	nsd_feed_wake(mappings->feed);
	fill_and_commit(event, draft);
}

/* Returns the room that the path takes. */
static u32 put_path(struct nsd_mapped *record, struct file *file)
{
	const char *path = nsd_file_path(file, (char *)(record + 1), PATH_MAX);

	if (!path) {
		record->flags |= NSD_HOLD_CUT;
		return 0;
	}
	record->path = nsd_text_put(record, sizeof(*record), path, strlen(path));
	return nsd_padded(record->path.size);
}

static bool maps_regular_file(const struct vm_area_struct *vma)
{
	return vma->vm_file && S_ISREG(file_inode(vma->vm_file)->i_mode);
}

static bool is_wanted(const struct nsd_mappings *mappings, const struct vm_area_struct *vma)
{
	return vma->vm_flags & VM_EXEC && vma->vm_mm == current->mm && current->fs &&
	       nsd_scope_id(mappings->scope, task_pid(current));
}

static void describe_range(const struct nsd_mappings *mappings, struct nsd_mapped *record,
			   unsigned long start, unsigned long end, u32 flags)
{
	*record = (struct nsd_mapped){
		.tid = nsd_scope_id(mappings->scope, task_pid(current)),
		.pid = nsd_scope_id(mappings->scope, task_tgid(current)),
		.start = start,
		.length = end - start,
		.flags = flags | root_flag(mappings),
	};
	nsd_header_set(&record->header, NSD_MAPPED, sizeof(*record), sizeof(*record), 0);
}

static void report_mapping(struct nsd_mappings *mappings, const struct vm_area_struct *vma,
			   unsigned long end, u32 flags)
{
	struct nsd_mapped *record = (void *)get_cpu_ptr(mappings->drafts);
	struct file *file = vma->vm_file;
	struct nsd_file_key key;

	nsd_file_key_init(&key, file_inode(file));
	describe_range(mappings, record, vma->vm_start, end, flags);
	record->file_offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
	record->device = key.device;
	record->inode = key.inode;
	record->file_size = key.size;
	record->mtime = key.mtime;
	record->ctime = key.ctime;
	record->nlink = file_inode(file)->i_nlink;
	if (!(flags & NSD_HOLD_AT_EXIT))
		record->header.size += put_path(record, file);

	spin_lock(&mappings->holds.lock);
	record->file_id =
		nsd_holds_take_file(&mappings->holds, &file->f_path, &key, &record->flags);
	record->root_id = take_root(mappings, &record->flags);
	send_and_unlock(mappings, &record->header, record->flags, record->file_id, record->root_id);
	put_cpu_ptr(mappings->drafts);
}

/* NULL while the probe is being removed. */
static struct nsd_mappings *mappings_of(struct kretprobe_instance *instance)
{
	struct kretprobe *probe = nsd_kretprobe_of(instance);

	return probe ? container_of(probe, struct nsd_mappings, probe) : NULL;
}

/* perf_event_mmap(vma) is called with the mmap lock and no spinlock. 0 asks for after_mmap(). */
static int before_mmap(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct nsd_mappings *mappings = mappings_of(instance);
	const struct vm_area_struct *vma = (void *)nsd_argument(regs, 0);

	if (!mappings || !maps_regular_file(vma) || !is_wanted(mappings, vma))
		return 1;
	/* Without ftrace a probe is a breakpoint, which x86 counts as an NMI. A return is not. */
	if (in_nmi()) {
		*(const struct vm_area_struct **)instance->data = vma;
		return 0;
	}
	report_mapping(mappings, vma, vma->vm_end, 0);
	return 1;
}

static int after_mmap(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct nsd_mappings *mappings = mappings_of(instance);
	const struct vm_area_struct *vma = *(const struct vm_area_struct **)instance->data;

	if (mappings)
		report_mapping(mappings, vma, vma->vm_end, 0);
	return 0;
}

static void report_move(struct nsd_moves *moves, const struct vm_area_struct *vma,
			unsigned long end)
{
	struct nsd_mappings *mappings = container_of(moves, struct nsd_mappings, moves);
	struct nsd_mapped record;

	if (!is_wanted(mappings, vma))
		return;
	if (maps_regular_file(vma))
		return report_mapping(mappings, vma, end, NSD_HOLD_MOVED);
	describe_range(mappings, &record, vma->vm_start, end, NSD_HOLD_MOVED);
	send(mappings, &record.header);
}

/* A file of the reader's own mounts is left alone: a hold on it would make umount fail. */
static void on_exit_file(struct nsd_exit_probe *exits, const struct vm_area_struct *vma)
{
	struct nsd_mappings *mappings = container_of(exits, struct nsd_mappings, exits);

	if (current->nsproxy->mnt_ns != mappings->own_mnt_ns ||
	    !file_inode(vma->vm_file)->i_nlink || d_unlinked(file_user_path(vma->vm_file)->dentry))
		report_mapping(mappings, vma, vma->vm_end, NSD_HOLD_AT_EXIT);
}

static void on_exit_jit(struct nsd_exit_probe *exits, const struct vm_area_struct *vma)
{
	struct nsd_mappings *mappings = container_of(exits, struct nsd_mappings, exits);
	struct nsd_mapped record;

	describe_range(mappings, &record, vma->vm_start, vma->vm_end, NSD_HOLD_AT_EXIT);
	if (record.flags & NSD_HOLD_OWN_ROOT)
		return;
	spin_lock(&mappings->holds.lock);
	record.root_id = nsd_holds_take_tmp(&mappings->holds, &record.flags);
	send_and_unlock(mappings, &record.header, record.flags, 0, record.root_id);
}

/* These append to @record at its size, and add to that. */
static void put_argv(struct nsd_program *record, const struct mm_struct *mm)
{
	unsigned long length = mm->arg_end - mm->arg_start;
	u32 size = min_t(unsigned long, length, ARGV_MAX);
	u32 offset = record->header.size;
	void *to = (void *)record + offset;

	/* exec has only just written these pages. */
	if (copy_from_user_nofault(to, (const void __user *)mm->arg_start, size))
		size = 0;
	if (size < length)
		record->flags |= NSD_HOLD_CUT;
	if (!size)
		return;
	memset(to + size, 0, nsd_padded(size) - size);
	record->argv = (struct nsd_span){ offset, size };
	record->header.size += nsd_padded(size);
}

static void put_hostname(struct nsd_program *record)
{
	char *name = (char *)record + record->header.size;

	nsd_hostname_copy(name);
	record->hostname = nsd_text_put(record, record->header.size, name, strlen(name));
	record->header.size += nsd_padded(record->hostname.size);
}

static void put_cgroup(struct nsd_program *record)
{
	struct nsd_task *task = (struct nsd_task *)(record + 1);
	char *path = (char *)record + record->header.size;
	struct cgroup *cgroup = nsd_task_cgroup(current);

	/* It may have been moved since the task was written. */
	task->cgroup_id = nsd_cgroup_id(cgroup);
	if (!nsd_cgroup_path(cgroup, path, CGROUP_PATH_MAX))
		record->flags |= NSD_HOLD_CUT;
	record->cgroup = nsd_text_put(record, record->header.size, path, strlen(path));
	record->header.size += nsd_padded(record->cgroup.size);
}

/* The size of the buffer bounds the work. */
static void put_root_path(struct nsd_program *record, struct dentry *root)
{
	const char *path =
		dentry_path_raw(root, (char *)record + record->header.size, ROOT_PATH_MAX);

	if (IS_ERR(path))
		return;
	record->root_path = nsd_text_put(record, record->header.size, path, strlen(path));
	record->header.size += nsd_padded(record->root_path.size);
}

/* Under an init that only reaps, a container's first program is process 2. */
static bool may_be_first_program(const struct nsd_snapshot *snapshot)
{
	const struct pid *pid = snapshot->pid;

	return pid->level > snapshot->scope->level && pid->numbers[pid->level].nr <= 2;
}

/* Needs RCU, since another thread may be changing the root. */
static void describe_root(struct nsd_program *record, const struct nsd_snapshot *snapshot)
{
	struct dentry *root = current->fs ? READ_ONCE(current->fs->root.dentry) : NULL;
	const struct inode *inode = root ? d_inode_rcu(root) : NULL;

	if (!inode)
		return;
	record->root_device = new_encode_dev(root->d_sb->s_dev);
	record->root_inode = inode->i_ino;
	if (may_be_first_program(snapshot))
		put_root_path(record, root);
}

static void report_program(struct nsd_mappings *mappings, const struct nsd_snapshot *snapshot)
{
	struct nsd_program *record = (void *)get_cpu_ptr(mappings->drafts);

	*record = (struct nsd_program){ .task = { sizeof(*record), snapshot->size } };
	nsd_header_set(&record->header, NSD_PROGRAM, sizeof(*record),
		       sizeof(*record) + snapshot->size, 0);
	nsd_snapshot_write(snapshot, (struct nsd_task *)(record + 1), ktime_get_ns(),
			   current->nsproxy);
	put_argv(record, current->mm);
	put_hostname(record);
	put_cgroup(record);
	describe_root(record, snapshot);
	record->flags |= root_flag(mappings);

	spin_lock(&mappings->holds.lock);
	record->root_id = take_root(mappings, &record->flags);
	send_and_unlock(mappings, &record->header, record->flags, 0, record->root_id);
	put_cpu_ptr(mappings->drafts);
}

static void on_program(void *data, struct task_struct *task, pid_t old_pid,
		       struct linux_binprm *bprm)
{
	struct nsd_mappings *mappings = data;
	struct nsd_snapshot snapshot;

	rcu_read_lock();
	if (nsd_snapshot_take(&snapshot, mappings->scope, task))
		report_program(mappings, &snapshot);
	rcu_read_unlock();
}

static const struct nsd_probes program_probes = { { [NSD_HOOK_EXEC] = on_program } };

bool nsd_mappings_available(void)
{
	return NSD_CAN_PROBE && READ_ONCE(holding) && nsd_hooks_available();
}

static int attach(struct nsd_mappings *mappings)
{
	int err;

	check_trace_callback_type_sched_process_exec(on_program);

	if (mappings->flags & NSD_HOLD_NO_FILES)
		return nsd_hooks_attach(&program_probes, mappings);
	mappings->probe.kp.symbol_name = "perf_event_mmap";
	mappings->probe.entry_handler = before_mmap;
	mappings->probe.handler = after_mmap;
	mappings->probe.data_size = sizeof(struct vm_area_struct *);
	mappings->probe.maxactive = NSD_PROBE_INSTANCES;
	err = register_kretprobe(&mappings->probe);
	if (err)
		return err == -ENOMEM ? err : -EOPNOTSUPP;
	if (mappings->flags & NSD_HOLD_NO_PROGRAMS)
		return 0;
	err = nsd_hooks_attach(&program_probes, mappings);
	if (err)
		unregister_kretprobe(&mappings->probe);
	return err;
}

struct nsd_mappings *nsd_mappings_create(const struct nsd_scope *scope, struct nsd_feed *feed,
					 const struct nsd_hold_args *args)
{
	struct nsd_mappings *mappings;
	int err;

	if (!NSD_CAN_PROBE || !nsd_mappings_available())
		return ERR_PTR(-EOPNOTSUPP);
	mappings = kvzalloc(sizeof(*mappings), GFP_KERNEL_ACCOUNT);
	if (!mappings)
		return ERR_PTR(-ENOMEM);
	mappings->scope = scope;
	mappings->feed = feed;
	mappings->flags = args->flags;
	mappings->drafts = alloc_percpu_gfp(struct draft, GFP_KERNEL_ACCOUNT);
	if (!mappings->drafts) {
		err = -ENOMEM;
		goto free;
	}
	err = nsd_holds_init(&mappings->holds, args);
	if (err)
		goto free;
	get_fs_root(current->fs, &mappings->own_root);
	mappings->own_mnt_ns = current->nsproxy->mnt_ns;
	mappings->moves.report = report_move;
	mappings->exits.scope = scope;
	mappings->exits.on_file = on_exit_file;
	mappings->exits.on_jit = on_exit_jit;
	err = mappings->flags & NSD_HOLD_MOVES ? nsd_moves_attach(&mappings->moves) : 0;
	if (err)
		goto put;
	err = mappings->flags & NSD_HOLD_NARROW ? nsd_exit_probe_attach(&mappings->exits) : 0;
	if (err)
		goto detach_moves;
	err = attach(mappings);
	if (err)
		goto detach_exits;
	return mappings;

detach_exits:
	if (mappings->flags & NSD_HOLD_NARROW)
		nsd_exit_probe_detach(&mappings->exits);
detach_moves:
	if (mappings->flags & NSD_HOLD_MOVES)
		nsd_moves_detach(&mappings->moves);
put:
	path_put(&mappings->own_root);
	nsd_holds_deinit(&mappings->holds);
free:
	free_percpu(mappings->drafts);
	kvfree(mappings);
	return ERR_PTR(err);
}

void nsd_mappings_destroy(struct nsd_mappings *mappings)
{
	if (!(mappings->flags & NSD_HOLD_NO_PROGRAMS))
		nsd_hooks_detach(&program_probes, mappings);
	if (mappings->flags & NSD_HOLD_MOVES)
		nsd_moves_detach(&mappings->moves);
	if (mappings->flags & NSD_HOLD_NARROW)
		nsd_exit_probe_detach(&mappings->exits);
	if (!(mappings->flags & NSD_HOLD_NO_FILES))
		unregister_kretprobe(&mappings->probe);
	if (mappings->flags & NSD_HOLD_NARROW)
		nsd_references_put_later(&(struct nsd_references){ .path = mappings->own_root });
	else
		path_put(&mappings->own_root);
	nsd_holds_deinit(&mappings->holds);
	free_percpu(mappings->drafts);
	kvfree(mappings);
}

struct nsd_holds *nsd_mappings_borrow_holds(struct nsd_mappings *mappings)
{
	return &mappings->holds;
}

void nsd_mappings_get_stats(struct nsd_mappings *mappings, struct nsd_stats *stats)
{
	nsd_holds_get_stats(&mappings->holds, stats);
	stats->missed_mappings =
		READ_ONCE(mappings->probe.nmissed) + READ_ONCE(mappings->probe.kp.nmissed) +
		nsd_moves_missed(&mappings->moves) + nsd_exit_probe_missed(&mappings->exits);
}
