// SPDX-License-Identifier: GPL-2.0-or-later
/* Frames for the kernel's addresses. */
#include "base/text.h"
#include "profile/symbolizer.h"

static struct error *give(const struct naming_pass *naming, const struct location *location,
			  const struct kernel_name *name, bool if_interrupted)
{
	struct found_file found = { .origin = name->origin, .unverified = name->unverified };
	char path[80];

	snprintf(path, sizeof(path), "[%.70s]", name->module[0] ? name->module : "kernel");
	if (!name->module[0])
		found.build_id = naming->symbolizer->kernel.build_id;
	return naming_give(naming,
			   (struct named_frame){ .location = location,
						 .path = path,
						 .found = &found,
						 .miss = &name->miss,
						 .if_interrupted = if_interrupted },
			   name->function);
}

struct error *naming_give_kernel(const struct naming_pass *naming, const struct location *location,
				 const struct name_request *request)
{
	struct symbolizer *symbolizer = naming->symbolizer;
	struct kernel_finder *kernel = &symbolizer->kernel;
	u64 from = request->first_time, to = request->last_time;
	struct kernel_name call, own;
	struct error *err = NULL;

	if (!symbolizer->kernel_is_ready)
		err = kernel_finder_finish(kernel, &symbolizer->finder, naming->model);
	if (err)
		return err;
	symbolizer->kernel_is_ready = true;
	own = kernel_finder_find(kernel, location->address, from, to);
	call = kernel_finder_find(kernel, location->address - location->is_return, from, to);
	if (!own.function || own.identity == call.identity)
		return give(naming, location, &call, false);
	/* A function's first byte: interrupted there, or behind a call that does not return. */
	if (!call.function || text_skip_prefix(call.function, "__pfx_"))
		return give(naming, location, &own, false);
	return give(naming, location, &call, false) ?: give(naming, location, &own, true);
}
