// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints a Sysprof capture, a line for each record, by Sysprof's own reader and symbol resolver. */
#include <err.h>
#include <stdio.h>
#include <sysprof.h>

static void print_sample(const SysprofCaptureSample *sample, SysprofSymbolResolver *resolver)
{
	SysprofAddressContext context = SYSPROF_ADDRESS_CONTEXT_NONE, next;
	GString *stack = g_string_new("");

	for (unsigned int i = 0; i < sample->n_addrs; i++) {
		GQuark tag;
		char *name;

		if (sysprof_address_is_context_switch(sample->addrs[i], &next)) {
			context = next;
			continue;
		}
		name = sysprof_symbol_resolver_resolve_with_context(resolver, sample->frame.time,
								    sample->frame.pid, context,
								    sample->addrs[i], &tag);
		g_string_prepend(stack, name ?: "NOT EMBEDDED");
		g_string_prepend_c(stack, '\t');
		g_free(name);
	}
	printf("sample\t%d\t%d%s\n", sample->frame.pid, sample->tid, stack->str);
	g_string_free(stack, true);
}

static bool print_record(SysprofCaptureReader *reader, SysprofCaptureFrameType type,
			 SysprofSymbolResolver *resolver)
{
	const SysprofCaptureSample *sample;
	const SysprofCaptureProcess *process;
	const SysprofCaptureOverlay *overlay;
	const SysprofCaptureMark *mark;
	const SysprofCaptureMap *map;
	const SysprofCaptureLog *log;

	switch ((int)type) {
	case SYSPROF_CAPTURE_FRAME_SAMPLE:
		sample = sysprof_capture_reader_read_sample(reader);
		if (sample)
			print_sample(sample, resolver);
		return sample;
	case SYSPROF_CAPTURE_FRAME_PROCESS:
		process = sysprof_capture_reader_read_process(reader);
		return process && printf("process\t%d\t%s\n", process->frame.pid, process->cmdline);
	case SYSPROF_CAPTURE_FRAME_OVERLAY:
		overlay = sysprof_capture_reader_read_overlay(reader);
		return overlay &&
		       printf("overlay\t%d\t%d\t%s\t%s\n", overlay->frame.pid, (int)overlay->layer,
			      overlay->data, overlay->data + overlay->src_len + 1);
	case SYSPROF_CAPTURE_FRAME_MARK:
		mark = sysprof_capture_reader_read_mark(reader);
		return mark && printf("mark\t%d\t%lld\t%s\n", mark->frame.pid,
				      (long long)mark->duration, mark->message);
	case SYSPROF_CAPTURE_FRAME_MAP:
		map = sysprof_capture_reader_read_map(reader);
		return map && printf("map\t%d\t%llx\t%llx\t%s\n", map->frame.pid,
				     (unsigned long long)map->start, (unsigned long long)map->end,
				     map->filename);
	case SYSPROF_CAPTURE_FRAME_LOG:
		log = sysprof_capture_reader_read_log(reader);
		return log && printf("log\t%d\t%s\n", log->frame.pid, log->message);
	default:
		return sysprof_capture_reader_skip(reader);
	}
}

int main(int argc, char **argv)
{
	SysprofCaptureReader *reader = argc == 2 ? sysprof_capture_reader_new(argv[1]) : NULL;
	SysprofSymbolResolver *resolver = sysprof_capture_symbol_resolver_new();
	SysprofCaptureFrameType type;

	if (!reader)
		err(1, "cannot open the capture");
	sysprof_symbol_resolver_load(resolver, reader);
	sysprof_capture_reader_reset(reader);
	printf("times\t%s\t%lld\t%lld\n", sysprof_capture_reader_get_time(reader),
	       (long long)sysprof_capture_reader_get_start_time(reader),
	       (long long)sysprof_capture_reader_get_end_time(reader));
	while (sysprof_capture_reader_peek_type(reader, &type))
		if (!print_record(reader, type, resolver))
			errx(1, "a damaged record of type %d", type);
	g_object_unref(resolver);
	sysprof_capture_reader_unref(reader);
	return 0;
}
