// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "symbols.h"

static atomic64_t module_changes = ATOMIC64_INIT(0);

static int count_change(struct notifier_block *block, unsigned long state, void *module)
{
	atomic64_inc(&module_changes);
	return NOTIFY_DONE;
}

static struct notifier_block module_watcher = { .notifier_call = count_change };

int nsd_symbols_init(void)
{
	return register_module_notifier(&module_watcher);
}

void nsd_symbols_exit(void)
{
	unregister_module_notifier(&module_watcher);
}

/* kptr_restrict is not exported, but %pK obeys it: it prints zeros for a caller who is refused. */
static bool may_see_addresses(void)
{
	char text[24];

	if (!capable(CAP_SYSLOG))
		return false;
	snprintf(text, sizeof(text), "%pK", &module_changes);
	return text[strspn(text, "0 ")];
}

/* These label the padding before a function, and that after the last one. */
static bool is_padding(const char *name)
{
	return str_has_prefix(name, "__pfx_") || !strcmp(name, "_etext") ||
	       !strcmp(name, "_einittext");
}

/* @text is "name+0x10/0x80", then " [module]" if it is in one. Without a symbol it is a number. */
static void parse(char *text, unsigned long address, struct nsd_symbol *symbol)
{
	const char *name = strsep(&text, "+");
	unsigned long offset, length;

	if (!text || sscanf(text, "%lx/%lx", &offset, &length) != 2 || offset >= length ||
	    is_padding(name) || !nsd_may_be_code(address))
		return;
	symbol->start = address - offset;
	symbol->length = length;
	strscpy_pad(symbol->name, name, sizeof(symbol->name));
	strsep(&text, "[");
	if (text)
		strscpy_pad(symbol->module, strsep(&text, "]"), sizeof(symbol->module));
	else if (nsd_is_outside_image(address))
		strscpy_pad(symbol->module, "bpf", sizeof(symbol->module));
}

/* Too large for the stack. */
struct symbol_room {
	struct nsd_symbol symbol;
	char text[KSYM_SYMBOL_LEN];
};

long nsd_symbols_find(const struct nsd_symbol_args *args)
{
	struct symbol_room *room;
	long ret;

	if (args->flags)
		return -EINVAL;
	if (!may_see_addresses())
		return -EPERM;
	if (!NSD_CAN_NAME)
		return -EOPNOTSUPP;
	if (args->symbol != (uintptr_t)args->symbol)
		return -EFAULT;
	room = kzalloc(sizeof(*room), GFP_KERNEL);
	if (!room)
		return -ENOMEM;
	room->symbol.module_changes = atomic64_read_acquire(&module_changes);
	/* sprint_symbol() prints a module's name after its own lookup has let the module go. */
	rcu_read_lock();
	sprint_symbol(room->text, args->address);
	parse(room->text, args->address, &room->symbol);
	rcu_read_unlock();
	ret = copy_to_user(u64_to_user_ptr(args->symbol), &room->symbol, sizeof(room->symbol));
	kfree(room);
	return ret ? -EFAULT : 0;
}
