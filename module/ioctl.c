// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>

#include "hooks.h"
#include "ioctl.h"
#include "symbols.h"

#define ARGUMENT_SIZE_MIN 8
#define ARGUMENT_SIZE_MAX 4096

union arguments {
	u32 size;
	struct nsd_info info;
	struct nsd_now now;
	struct nsd_dump_args dump;
	struct nsd_follow_args follow;
	struct nsd_query_args query;
	struct nsd_symbol_args symbol;
	struct nsd_stats stats;
	struct nsd_hold_args hold;
	struct nsd_stacks_args stacks;
	struct nsd_held_args held;
};

/* Replaces 0 with @fallback. Returns false if the value is out of bounds. */
static bool settle_value(u32 *value, u32 fallback, u32 least, u32 most)
{
	if (!*value)
		*value = fallback;
	return *value >= least && *value <= most;
}

static bool settle_buffer_size(u32 *size, u32 fallback)
{
	return settle_value(size, fallback, NSD_BUFFER_MIN, NSD_BUFFER_MAX);
}

static bool settle_latency(u32 *latency_ms)
{
	return settle_value(latency_ms, NSD_FOLLOW_LATENCY_MS_DEFAULT, 1, NSD_LATENCY_MS_MAX);
}

static void read_clocks(struct nsd_info *info)
{
	unsigned long flags;
	ktime_t now;

	local_irq_save(flags);
	/* The first reading warms the caches, so that the pair that counts is close together. */
	ktime_get();
	info->local = local_clock();
	now = ktime_get();
	local_irq_restore(flags);

	info->monotonic = ktime_to_ns(now);
	info->boottime = ktime_to_ns(ktime_mono_to_any(now, TK_OFFS_BOOT));
	info->realtime = ktime_to_ns(ktime_mono_to_real(now));
}

static long get_info(struct nsd_session *session, union arguments *args)
{
	struct nsd_info *info = &args->info;

	if (session->scope.level)
		info->flags |= NSD_INFO_SCOPED;
	if (nsd_hooks_available())
		info->flags |= NSD_INFO_CAN_FOLLOW;
	if (nsd_mappings_available())
		info->flags |= NSD_INFO_CAN_HOLD;
	info->abi_version = NSD_ABI_VERSION;
	info->abi_oldest = 1;
	strscpy(info->version, NSD_VERSION, sizeof(info->version));
	info->ns_inum = session->scope.ns->ns.inum;
	info->ns_start_time = session->scope.start_time;
	read_clocks(info);
	return 0;
}

static long get_now(struct nsd_session *session, union arguments *args)
{
	args->now.monotonic = ktime_get_ns();
	return 0;
}

static long get_stats(struct nsd_session *session, union arguments *args)
{
	return nsd_session_get_stats(session, &args->stats);
}

static long dump(struct nsd_session *session, union arguments *args)
{
	if (args->dump.flags || args->dump.reason > NSD_DUMP_HEAL ||
	    !settle_buffer_size(&args->dump.buffer_size, NSD_DUMP_BUFFER_DEFAULT))
		return -EINVAL;
	return nsd_session_dump(session, &args->dump);
}

static long follow(struct nsd_session *session, union arguments *args)
{
	if (args->follow.flags || !settle_latency(&args->follow.latency_ms) ||
	    !settle_buffer_size(&args->follow.buffer_size, NSD_FOLLOW_BUFFER_DEFAULT))
		return -EINVAL;
	return nsd_session_follow(session, &args->follow);
}

static long query(struct nsd_session *session, union arguments *args)
{
	struct nsd_refresh *refresh;
	long ret;

	if (args->query.flags || args->query.tid <= 0)
		return -EINVAL;
	if (args->query.buffer != (uintptr_t)args->query.buffer)
		return -EFAULT;
	refresh = kmalloc(NSD_REFRESH_SIZE_MAX, GFP_KERNEL);
	if (!refresh)
		return -ENOMEM;
	nsd_walk_one(&session->scope, args->query.tid, refresh);
	ret = refresh->header.size;
	if (ret > args->query.buffer_size)
		ret = -EMSGSIZE;
	else if (copy_to_user(u64_to_user_ptr(args->query.buffer), refresh, ret))
		ret = -EFAULT;
	kfree(refresh);
	return ret;
}

static long find_symbol(struct nsd_session *session, union arguments *args)
{
	return nsd_symbols_find(&args->symbol);
}

static long hold(struct nsd_session *session, union arguments *args)
{
	struct nsd_hold_args *hold = &args->hold;

	if (hold->flags & ~(NSD_HOLD_NO_ROOTS | NSD_HOLD_NO_PROGRAMS | NSD_HOLD_MOVES |
			    NSD_HOLD_NARROW | NSD_HOLD_NO_FILES) ||
	    (hold->flags & NSD_HOLD_NO_FILES &&
	     hold->flags != (NSD_HOLD_NO_FILES | NSD_HOLD_NO_ROOTS)) ||
	    (hold->flags & NSD_HOLD_NARROW && hold->flags & NSD_HOLD_NO_ROOTS) ||
	    !settle_buffer_size(&hold->buffer_size, NSD_HOLD_BUFFER_DEFAULT) ||
	    !settle_latency(&hold->latency_ms) ||
	    !settle_value(&hold->max_holds, NSD_HOLDS_DEFAULT, 1, NSD_HOLDS_MAX) ||
	    !settle_value(&hold->timeout_ms, NSD_HOLD_TIMEOUT_MS_MAX, 1, NSD_HOLD_TIMEOUT_MS_MAX))
		return -EINVAL;
	return nsd_session_hold(session, hold);
}

static long copy_stacks(struct nsd_session *session, union arguments *args)
{
	if (args->stacks.flags || !settle_latency(&args->stacks.latency_ms) ||
	    !settle_buffer_size(&args->stacks.buffer_size, NSD_STACKS_BUFFER_DEFAULT))
		return -EINVAL;
	return nsd_session_copy_stacks(session, &args->stacks);
}

static long open_held(struct nsd_session *session, union arguments *args)
{
	struct nsd_holds *holds = nsd_session_borrow_holds(session);

	if (IS_ERR(holds))
		return PTR_ERR(holds);
	return nsd_holds_open(holds, args->held.id, args->held.flags);
}

static long release_held(struct nsd_session *session, union arguments *args)
{
	struct nsd_holds *holds = nsd_session_borrow_holds(session);

	if (IS_ERR(holds))
		return PTR_ERR(holds);
	if (args->held.flags & ~NSD_RELEASE_FORGET)
		return -EINVAL;
	return nsd_holds_release(holds, args->held.id, args->held.flags);
}

static long renew_held(struct nsd_session *session, union arguments *args)
{
	struct nsd_holds *holds = nsd_session_borrow_holds(session);

	if (IS_ERR(holds))
		return PTR_ERR(holds);
	return args->held.flags ? -EINVAL : nsd_holds_renew(holds, args->held.id);
}

static const struct request_type {
	unsigned int number;
	u32 size;
	bool is_output; /* all but the size; otherwise it is all input */
	long (*run)(struct nsd_session *session, union arguments *args);
} request_types[] = {
	{ NSD_IOC_INFO, sizeof(struct nsd_info), true, get_info },
	{ NSD_IOC_NOW, sizeof(struct nsd_now), true, get_now },
	{ NSD_IOC_DUMP, sizeof(struct nsd_dump_args), false, dump },
	{ NSD_IOC_FOLLOW, sizeof(struct nsd_follow_args), false, follow },
	{ NSD_IOC_QUERY, sizeof(struct nsd_query_args), false, query },
	{ NSD_IOC_SYMBOL, sizeof(struct nsd_symbol_args), false, find_symbol },
	{ NSD_IOC_STATS, sizeof(struct nsd_stats), true, get_stats },
	{ NSD_IOC_HOLD, sizeof(struct nsd_hold_args), false, hold },
	{ NSD_IOC_STACKS, sizeof(struct nsd_stacks_args), false, copy_stacks },
	{ NSD_IOC_OPEN, sizeof(struct nsd_held_args), false, open_held },
	{ NSD_IOC_RELEASE, sizeof(struct nsd_held_args), false, release_held },
	{ NSD_IOC_RENEW, sizeof(struct nsd_held_args), false, renew_held },
};

static long run_request(struct nsd_session *session, const struct request_type *type,
			void __user *argument)
{
	union arguments args;
	long ret;
	u32 size;

	if (get_user(size, (u32 __user *)argument))
		return -EFAULT;
	if (size < ARGUMENT_SIZE_MIN)
		return -EINVAL;
	if (size > ARGUMENT_SIZE_MAX)
		return -E2BIG;

	memset(&args, 0, sizeof(args));
	if (!type->is_output) {
		ret = copy_struct_from_user(&args, type->size, argument, size);
		return ret ?: type->run(session, &args);
	}
	ret = type->run(session, &args);
	if (ret)
		return ret;
	args.size = min(size, type->size);
	return copy_to_user(argument, &args, min_t(size_t, args.size, sizeof(args))) ? -EFAULT : 0;
}

long nsd_ioctl(struct nsd_session *session, unsigned int request, void __user *argument)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(request_types); i++)
		if (request_types[i].number == request)
			return run_request(session, &request_types[i], argument);
	return -ENOTTY;
}
