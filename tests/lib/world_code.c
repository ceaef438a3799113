// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/world_code.h"

#include <elf.h>
#include <string.h>

#define DAY (NSEC_PER_SEC * 24 * 3600)
#define PIECE ((size_t)256 << 10)

struct symbols_head {
	Elf64_Ehdr file;
	Elf64_Phdr code;
	Elf64_Shdr none, text, symbols, names;
};

static void end_record(struct world *world, size_t at, const void *fixed)
{
	if (!record_end(&world->records, at, fixed, world->now))
		abort();
}

void world_init_recording(struct world *world, u64 now, unsigned int boot)
{
	struct buf *out = &world->records;
	struct nsd_sample_event event = { .frequency = NSEC_PER_SEC / WORLD_PERIOD };
	struct nsd_stream_start start;
	char boot_id[40];
	size_t at;

	world_init(world, now, NSD_STREAM_FOLLOW);
	start = *record_as(out->data, nsd_stream_start);
	out->len = 0;
	snprintf(boot_id, sizeof(boot_id), "%08x-0000-4000-8000-000000000000", 0xb007 + boot);
	record_begin(out, NSD_STREAM_START);
	start.realtime_offset += (s64)(boot * DAY);
	start.boot_id = record_add_text(out, 0, boot_id);
	start.arch = record_add_text(out, 0, "x86_64");
	start.hostname = record_add_text(out, 0, "make-believe");
	end_record(world, 0, &start);
	at = record_begin(out, NSD_SAMPLE_EVENT);
	event.name = record_add_text(out, at, "cpu-clock");
	end_record(world, at, &event);
}

s64 world_wall_time(const struct world *world)
{
	return (s64)world->now + record_as(world->records.data, nsd_stream_start)->realtime_offset;
}

static void *put_event(struct world *world, enum nsd_record_id id, struct world_task *task)
{
	size_t at = world->records.len;

	world_event(world, id, task);
	return world->records.data + at;
}

void world_fork(struct world *world, struct world_task *task, const struct world_task *creator)
{
	struct nsd_fork *rec = put_event(world, NSD_FORK, task);

	rec->creator_tid = creator->ids[0];
	rec->creator_pid = creator->leader->ids[0];
}

void world_cmdline(struct world *world, const struct world_task *task, const char *args)
{
	char text[256];
	int len = snprintf(text, sizeof(text), "%s%c%s", task->name, '\0', args);

	record_put_cmdline(&world->records, task->ids[0], text, (size_t)len + 1, world->now);
}

void world_exec(struct world *world, struct world_task *task, const char *name, const char *args)
{
	memset(task->name, 0, sizeof(task->name));
	snprintf(task->name, sizeof(task->name), "%s", name);
	world_event(world, NSD_EXEC, task);
	world_cmdline(world, task, args);
}

void world_exit(struct world *world, struct world_task *task, int status)
{
	struct nsd_exit *rec = put_event(world, NSD_EXIT, task);

	rec->seq = 1;
	rec->exit_code = status << 8;
	if (!(rec->flags & NSD_EXIT_GROUP_DEAD))
		return;
	rec->cpu_time = (world->now - task->leader->start_time) / 7;
	rec->peak_memory = (1 + world->now % 999) << 12;
}

void world_forget_ended(struct world *world)
{
	size_t kept = 0;

	vec_for_each(task, &world->tasks) {
		if ((*task)->end_time)
			free(*task);
		else
			world->tasks.at[kept++] = *task;
	}
	world->tasks.len = kept;
}

void world_map(struct world *world, const struct world_task *task, struct nsd_map map,
	       const char *path)
{
	size_t at = record_begin(&world->records, NSD_MAP);

	map.pid = task->leader->ids[0];
	map.path = record_add_text(&world->records, at, path);
	end_record(world, at, &map);
}

void world_mounts(struct world *world, const struct world_task *task, u64 file_id)
{
	struct nsd_process view = { .pid = task->leader->ids[0], .mountinfo_id = file_id };
	size_t at = record_begin(&world->records, NSD_PROCESS);

	view.root = record_add_text(&world->records, at, "/");
	end_record(world, at, &view);
}

void world_chain(struct world *world, const struct world_task *task, const u64 *chain, size_t count,
		 u16 nr_kernel)
{
	struct nsd_sample sample = { .tid = task->ids[0],
				     .pid = task->leader->ids[0],
				     .period = WORLD_PERIOD,
				     .nr_kernel = nr_kernel,
				     .flags = NSD_SAMPLE_UNWOUND };
	size_t at = record_begin(&world->records, NSD_SAMPLE);

	for (size_t i = nr_kernel; i < count; i++)
		if (chain[i] & NSD_CHAIN_FRAME)
			sample.flags |= NSD_SAMPLE_RUNTIME;
	sample.chain = record_add_bytes(&world->records, at, chain, count * sizeof(*chain));
	end_record(world, at, &sample);
}

void world_file(struct world *world, struct nsd_file *file, const char *path, const void *data,
		size_t size)
{
	size_t at;

	for (size_t done = 0; done < size; done += PIECE) {
		struct nsd_file_data piece = { .file_id = file->file_id,
					       .offset = file->data_size };

		at = record_begin(&world->records, NSD_FILE_DATA);
		piece.data = record_add_bytes(&world->records, at, (const char *)data + done,
					      min(size - done, PIECE));
		file->data_size += piece.data.size;
		end_record(world, at, &piece);
	}
	at = record_begin(&world->records, NSD_FILE);
	file->path = record_add_text(&world->records, at, path);
	end_record(world, at, file);
}

static struct symbols_head make_head(unsigned int count, size_t names_size)
{
	u64 code_size = (u64)count * WORLD_FUNCTION_SIZE, size = (count + 1) * sizeof(Elf64_Sym);

	return (struct symbols_head){
		.file = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				       EV_CURRENT },
			  .e_type = ET_DYN,
			  .e_machine = EM_X86_64,
			  .e_version = EV_CURRENT,
			  .e_phoff = offsetof(struct symbols_head, code),
			  .e_shoff = offsetof(struct symbols_head, none),
			  .e_ehsize = sizeof(Elf64_Ehdr),
			  .e_phentsize = sizeof(Elf64_Phdr),
			  .e_phnum = 1,
			  .e_shentsize = sizeof(Elf64_Shdr),
			  .e_shnum = 4,
			  .e_shstrndx = 3 },
		.code = { .p_type = PT_LOAD,
			  .p_flags = PF_R | PF_X,
			  .p_filesz = code_size,
			  .p_memsz = code_size },
		.text = { .sh_type = SHT_NOBITS,
			  .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
			  .sh_size = code_size },
		.symbols = { .sh_type = SHT_SYMTAB,
			     .sh_offset = sizeof(struct symbols_head),
			     .sh_size = size,
			     .sh_link = 3,
			     .sh_info = 1,
			     .sh_entsize = sizeof(Elf64_Sym) },
		.names = { .sh_type = SHT_STRTAB,
			   .sh_offset = sizeof(struct symbols_head) + size,
			   .sh_size = names_size },
	};
}

void world_symbols(struct world *world, u64 file_id, const char *name, unsigned int count)
{
	struct nsd_file file = { .file_id = file_id, .kind = NSD_FILE_ELF };
	CLEANUP(buf_deinit) struct buf names = { 0 };
	CLEANUP(buf_deinit) struct buf elf = { 0 };
	struct symbols_head head;

	buf_add_zeros(&elf, sizeof(head) + sizeof(Elf64_Sym));
	buf_add_zeros(&names, 1);
	for (unsigned int i = 0; i < count; i++) {
		Elf64_Sym symbol = { .st_name = (u32)names.len,
				     .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
				     .st_shndx = 1,
				     .st_value = (u64)i * WORLD_FUNCTION_SIZE,
				     .st_size = WORLD_FUNCTION_SIZE };

		buf_add(&elf, &symbol, sizeof(symbol));
		buf_printf(&names, "%s_%u%c", name, i, '\0');
	}
	buf_add(&elf, names.data, names.len);
	if (elf.failed || names.failed)
		abort();
	head = make_head(count, names.len);
	memcpy(elf.data, &head, sizeof(head));
	world_file(world, &file, name, elf.data, elf.len);
}

void world_kernel_symbol(struct world *world, const char *name, unsigned int number)
{
	struct nsd_kernel_symbol rec = { .start = WORLD_KERNEL + (u64)number * WORLD_FUNCTION_SIZE,
					 .length = WORLD_FUNCTION_SIZE };
	size_t at = record_begin(&world->records, NSD_KERNEL_SYMBOL);
	char text[64];

	snprintf(text, sizeof(text), "%s_%u", name, number);
	rec.name = record_add_text(&world->records, at, text);
	end_record(world, at, &rec);
}
