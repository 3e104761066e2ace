// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/address_space.h"

#include <string.h>

#include "util/base/hash.h"
#include "util/image/companions.h"
#include "util/image/internal.h"
#include "util/image/jit_map.h"
#include "util/image/mappings.h"

/* A task that has exited is forgotten once this many others have. */
#define REMEMBERED_EXITS 4096

/* A thread. The one whose id is the process's also stands for the process. */
struct task {
	u32 tid;
	const char *comm;	   /* or NULL */
	const char *stand_in;	   /* ":TID", made on first use */
	struct mappings *code;	   /* of the process */
	struct mappings *shared;   /* likewise: its MAP_SHARED ranges */
	struct load_order *loaded; /* likewise */
	struct task *leader;	   /* NULL in the leader itself */
	size_t users;		   /* the table of tasks, the queue of exits, and its threads */
	bool has_exited;
};

struct machine {
	struct image_set *images;
	GHashTable *tasks; /* by tid */
	GQueue exited;
	struct task *recent; /* or NULL */
	struct mappings *kernel_code;
	struct mapping kernel; /* as it was first mapped; has no image until then */
	u64 nameless_mappings;
};

static void task_release(void *pointer)
{
	struct task *task = pointer;

	if (!task || --task->users)
		return;
	mappings_release(task->code);
	mappings_release(task->shared);
	task_release(task->leader);
	g_free(task);
}

struct machine *machine_create(struct image_set *images)
{
	struct machine *machine = g_new0(struct machine, 1);

	machine->images = images;
	machine->tasks = g_hash_table_new_full(NULL, NULL, NULL, task_release);
	return machine;
}

void machine_destroy(struct machine *machine)
{
	if (!machine)
		return;
	g_queue_clear_full(&machine->exited, task_release);
	g_hash_table_unref(machine->tasks);
	mappings_release(machine->kernel_code);
	g_free(machine);
}

static const char *intern(struct machine *machine, const char *text)
{
	return g_string_chunk_insert_const(machine->images->names, text);
}

static struct task *find_task(struct machine *machine, u32 tid)
{
	if (!machine->recent || machine->recent->tid != tid)
		machine->recent = g_hash_table_lookup(machine->tasks, GUINT_TO_POINTER(tid));
	return machine->recent;
}

/* Replaces any earlier task with this id. */
static struct task *add_task(struct machine *machine, u32 tid)
{
	struct task *task = g_new(struct task, 1);

	*task = (struct task){ .tid = tid, .users = 1 };
	g_hash_table_insert(machine->tasks, GUINT_TO_POINTER(tid), task);
	return machine->recent = task;
}

static struct task *get_task(struct machine *machine, u32 tid)
{
	return find_task(machine, tid) ?: add_task(machine, tid);
}

static void forget_task(struct machine *machine, struct task *task)
{
	if (find_task(machine, task->tid) == task)
		g_hash_table_remove(machine->tasks, GUINT_TO_POINTER(task->tid));
	machine->recent = NULL;
}

void machine_fork(struct machine *machine, u32 pid, u32 tid, u32 parent_pid, u32 parent_tid,
		  bool copy_mappings)
{
	struct task *parent = find_task(machine, parent_tid) ?: find_task(machine, parent_pid);
	struct task *parent_process = find_task(machine, parent_pid);
	struct task *known = find_task(machine, tid);
	struct task inherited = { .comm = parent ? parent->comm : NULL };

	/* A made-up record may come after the task's own comm and mappings. */
	if (!copy_mappings && pid == tid && known && !known->has_exited)
		return;
	if (copy_mappings && pid == tid && parent_process) {
		inherited.code = mappings_share(parent_process->code);
		inherited.shared = mappings_share(parent_process->shared);
		inherited.loaded = parent_process->loaded;
	}
	struct task *task = add_task(machine, tid);

	task->comm = inherited.comm;
	task->code = inherited.code;
	task->shared = inherited.shared;
	task->loaded = inherited.loaded;
	if (pid != tid) {
		struct task *leader = get_task(machine, pid);

		/* In a damaged file, a thread may be named as a process; chains stay short. */
		task->leader = leader->leader ?: leader;
		task->leader->users++;
	}
}

void machine_set_comm(struct machine *machine, u32 pid, u32 tid, const char *comm, bool is_exec)
{
	get_task(machine, tid)->comm = intern(machine, comm);
	if (!is_exec)
		return;
	struct task *process = get_task(machine, pid);

	g_clear_pointer(&process->code, mappings_release);
	g_clear_pointer(&process->shared, mappings_release);
	process->loaded = NULL;
	/* When another thread calls exec, the leader exits and that thread takes its id. */
	process->has_exited = false;
}

void machine_exit(struct machine *machine, u32 pid, u32 tid)
{
	struct task *task = find_task(machine, tid);

	if (!task || task->has_exited)
		return;
	task->has_exited = true;
	task->users++;
	g_queue_push_tail(&machine->exited, task);
	if (machine->exited.length <= REMEMBERED_EXITS)
		return;
	struct task *oldest = g_queue_pop_head(&machine->exited);

	/* A process outlives its first thread for as long as it has others. */
	if (oldest->has_exited && oldest->users <= 2)
		forget_task(machine, oldest);
	task_release(oldest);
}

const char *machine_comm(struct machine *machine, u32 pid, u32 tid)
{
	struct task *task = get_task(machine, tid);

	if (!task->comm && !task->stand_in) {
		g_autofree char *name =
			tid ? g_strdup_printf(":%d", (s32)tid) : g_strdup("swapper");

		task->stand_in = intern(machine, name);
	}
	return task->comm ?: task->stand_in;
}

/* The sizes that perf records for modules cover their data too, so never let one hide the next. */
static void map_in_kernel(struct machine *machine, struct mapping *mapping)
{
	struct mapping *around[2];

	mappings_around(machine->kernel_code, mapping->start, around);
	if (around[1] && !around[1]->image->is_generated)
		mapping->end = MIN(mapping->end, around[1]->start);
	mappings_insert(&machine->kernel_code, mapping);
}

/* The path is "[kernel.kallsyms]_text", and the file offset is that symbol's run-time address. */
static void map_kernel(struct machine *machine, const struct mmap_event *event,
		       struct mapping *mapping)
{
	const char *anchor = event->path + strlen(KERNEL_IMAGE_NAME);

	mapping->anchor = intern(machine, anchor[0] ? anchor : "_text");
	mapping->origin = event->file_offset;
	if (event->file_offset)
		mapping->image =
			image_set_get_kernel(machine->images, event->build_id, mapping->anchor,
					     event->size ? mapping->end - mapping->origin : 0);
	else
		mapping->image = image_set_get_hidden_kernel(machine->images);
	if (!event->size) {
		mapping->start = event->start ?: KERNEL_HALF;
		mapping->end = UINT64_MAX;
	}
	machine->kernel = *mapping;
	if (mapping->start < mapping->end)
		map_in_kernel(machine, mapping);
}

static struct mapping mapping_over(u64 start, u64 size)
{
	return (struct mapping){
		.start = start,
		.end = start + MIN(size, UINT64_MAX - start),
		.origin = start,
	};
}

/*
 * Whether all who map this inode get the same memory. A driver may give each opener its own, and
 * all of the kernel's anonymous files, such as [perf_event], have one inode between them. The
 * kernel backs MAP_SHARED | MAP_ANONYMOUS with a new file that it calls "/dev/zero (deleted)".
 */
static bool inode_names_memory(const struct mmap_event *event)
{
	const char *path = event->path;

	if (!event->device && !event->file.inode)
		return false;
	if (!g_str_has_prefix(path, "/dev/"))
		return path[0] == '/';
	return g_str_equal(path, "/dev/zero (deleted)") || g_str_has_prefix(path, "/dev/shm/") ||
	       g_str_has_prefix(path, "/dev/hugepages");
}

static void track_shared(struct machine *machine, struct task *process,
			 const struct mmap_event *event, struct mapping mapping)
{
	if (!event->is_shared) {
		mappings_remove(&process->shared, mapping.start, mapping.end);
		return;
	}
	/* A System V segment has its id for an inode number, which another file may have too. */
	u64 device = hash_mix(hash_mix(0, event->device), g_str_has_prefix(event->path, "/SYSV"));

	mapping.origin -= event->file_offset;
	/* Without a name, it is known to be the same only in the children that inherit it. */
	mapping.memory = inode_names_memory(event) ? hash_mix(device, event->file.inode)
						   : ++machine->nameless_mappings;
	mappings_insert(&process->shared, &mapping);
}

static void note_running(const struct mapping *mapping, u32 pid)
{
	mapping->image->running_at =
		(typeof(mapping->image->running_at)){ pid, mapping->start, mapping->end };
}

void machine_mmap(struct machine *machine, const struct mmap_event *event)
{
	struct mapping mapping = mapping_over(event->start, event->size);

	if (event->in_kernel && g_str_has_prefix(event->path, KERNEL_IMAGE_NAME)) {
		map_kernel(machine, event, &mapping);
		return;
	}
	if (mapping.start == mapping.end)
		return;
	if (event->in_kernel) {
		mapping.image =
			image_set_get(machine->images, event->path, event->build_id, IMAGE_MODULE);
		map_in_kernel(machine, &mapping);
		return;
	}
	struct task *process = get_task(machine, event->pid);

	track_shared(machine, process, event, mapping);
	if (event->is_data) {
		mappings_remove(&process->code, mapping.start, mapping.end);
		return;
	}
	mapping.image =
		image_set_get_mapped(machine->images, event->path, event->build_id, &event->file);
	mapping.origin -= event->file_offset;
	mapping.pid = event->pid;
	note_running(&mapping, event->pid);
	mappings_insert(&process->code, &mapping);
	process->loaded = load_order_add(process->loaded, mapping.image);
}

void machine_add_kernel_symbol(struct machine *machine, u64 start, u64 size, const char *name)
{
	struct mapping mapping = mapping_over(start, size);

	if (mapping.start == mapping.end)
		return;
	mapping.image = image_set_get_generated(machine->images, name, size);
	mappings_insert(&machine->kernel_code, &mapping);
}

static void bind_kernel(struct mapping *mapping)
{
	struct image *image = mapping->image;
	const struct symbol *anchor = image_symbol_named(image, mapping->anchor);

	if (anchor)
		mapping->bias = mapping->origin - anchor->address;
	else if (image->binary || image->live)
		mapping->known_end = 0; /* with a guess at the slide, every answer could be wrong */
}

static void bind_mapping(struct mapping *mapping)
{
	struct image *image = mapping->image;
	u64 address = 0, size;

	mapping->known_end = UINT64_MAX;
	mapping->is_bound = true;
	if (image->kind == IMAGE_KERNEL) {
		bind_kernel(mapping);
		return;
	}
	if (image->kind == IMAGE_USER)
		image_code_delta(image, mapping->start - mapping->origin,
				 mapping->end - mapping->start, &address);
	else if (image_module_text(image, &address, &size))
		mapping->known_end = mapping->origin + size;
	mapping->bias = mapping->origin - address;
}

static bool place_in(struct mapping *mapping, u64 address, struct image_place *place)
{
	if (!mapping || !mapping->image)
		return false;
	if (!mapping->is_bound)
		bind_mapping(mapping);
	*place = (struct image_place){ mapping->image, address - mapping->bias, mapping->bias };
	return address < mapping->known_end;
}

static bool place_in_process(struct machine *machine, u32 pid, u64 address,
			     struct image_place *place)
{
	struct task *process = find_task(machine, pid);
	struct mapping *mapping = process ? mappings_at(process->code, address) : NULL;
	struct image *named = NULL;

	if (mapping && !mapping->is_bound)
		note_running(mapping, pid);
	if (mapping && mapping->image->is_generated)
		named = jit_map_image(machine->images, pid)
				?: jit_map_image(machine->images, mapping->pid);
	if (!named)
		return place_in(mapping, address, place);
	*place = (struct image_place){ named, address };
	return true;
}

bool machine_find_code(struct machine *machine, u32 pid, bool in_kernel, u64 address,
		       struct image_place *place)
{
	if (!in_kernel)
		return place_in_process(machine, pid, address, place);
	/* The kernel has code outside the range that is recorded, such as .altinstr_aux. */
	return place_in(mappings_at(machine->kernel_code, address), address, place) ||
	       (place_in(&machine->kernel, address, place) &&
		image_is_code(place->image, place->address));
}

static bool place_in_section(struct mapping *mapping, u64 address, struct image_place *place)
{
	return place_in(mapping, address, place) && image_section_at(place->image, place->address);
}

bool machine_find_data(struct machine *machine, u32 pid, u64 address, struct image_place *place)
{
	struct task *process = find_task(machine, pid);
	struct mapping *around[2];

	/* Per-CPU variables that are numbered from 0 do not move with the rest. */
	if (address >= KERNEL_HALF)
		return place_in_section(&machine->kernel, address, place) &&
		       place->address >= KERNEL_HALF;
	if (!process)
		return false;
	/* An image is loaded in one piece, so its data is next to its code. */
	mappings_around(process->code, address, around);
	return place_in_section(around[0], address, place) ||
	       place_in_section(around[1], address, place);
}

bool machine_find_shared(struct machine *machine, u32 pid, u64 address, u64 *memory, u64 *offset)
{
	struct task *process = find_task(machine, pid);
	const struct mapping *mapping = process ? mappings_at(process->shared, address) : NULL;

	if (!mapping)
		return false;
	*memory = mapping->memory;
	*offset = address - mapping->origin;
	return true;
}
