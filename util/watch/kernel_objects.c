// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/watch/kernel_objects.h"

#include <sys/auxv.h>

#include "util/base/error.h"
#include "util/kernel/kcore.h"

/* HWCAP_ATOMICS, which only arm64's headers have. */
#define ARM64_HAS_ATOMICS BIT(8)

static bool add_per_cpu(const struct image_place *code, u64 address, const struct cpu_mask *cpus,
			GArray *addresses, GError **error)
{
	const struct symbol *offsets = image_symbol_named(code->image, "__per_cpu_offset");

	if (!offsets)
		return error_set(error, "the kernel has no symbol __per_cpu_offset");
	struct kcore *kcore = kcore_open("/proc/kcore", error);

	if (!kcore)
		return false;
	/* Per-CPU variables that are numbered from 0 do not move with the rest. */
	if (address >= KERNEL_HALF)
		address += code->bias;
	for (int cpu = cpu_mask_next(cpus, 0); cpu >= 0; cpu = cpu_mask_next(cpus, cpu + 1)) {
		g_autofree u64 *offset = (u64 *)kcore_read(
			kcore, offsets->address + code->bias + cpu * sizeof(u64), sizeof(u64));

		if (offset)
			g_array_append_val(addresses, (u64){ address + *offset });
	}
	kcore_close(kcore);
	return addresses->len || error_set(error, "/proc/kcore lacks __per_cpu_offset");
}

GArray *variable_addresses(const struct image_place *code, u64 address, const struct cpu_mask *cpus,
			   char **problem)
{
	GArray *addresses = g_array_new(FALSE, FALSE, sizeof(u64));
	const struct section *per_cpu = image_section_named(code->image, ".data..percpu");
	g_autoptr(GError) error = NULL;

	if (image_kind(code->image) == IMAGE_USER || !per_cpu ||
	    address - per_cpu->address >= per_cpu->size)
		g_array_append_val(addresses, (u64){ address + code->bias });
	else if (!add_per_cpu(code, address, cpus, addresses, &error) && !*problem)
		*problem = g_strdup(error->message);
	return addresses;
}

/*
 * The handler turns the debug registers off, so what it touches later does no harm. What is touched
 * before that would trap again for ever. x86 itself refuses most of this in within_cpu_entry(), but
 * not what paranoid_entry reads for its mitigations, nor any stack.
 */
bool kernel_variable_is_safe(const char *name)
{
	static const char *const patterns[] = {
		"*_stack",	     "*_stacks",	  "*_stack_*",	  "*_top_of_stack",
		"init_thread_union", "__per_cpu_offset",  "this_cpu_off", "pcpu_hot",
		"const_pcpu_hot",    "fixed_percpu_data", "cpu_tss_rw",	  "cpu_tlbstate",
		"cpu_dr7",	     "cpu_debugreg",	  "gdt_page",	  "idt_table",
		"x86_spec_ctrl_*",   "__x86_call_depth",  "__entry_task", "*_pgt",
		"*_pg_dir",	     "bp_per_reg",	  "wp_on_reg",	  "bp_on_reg",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
		if (g_pattern_match_simple(patterns[i], name))
			return false;
	}
	return true;
}

bool kernel_object_is_safe(struct machine *machine, const struct access *access, u64 address)
{
	struct image_place place;
	const struct symbol *symbol = machine_find_data(machine, 0, address, &place)
					      ? image_symbol_at(place.image, place.address)
					      : NULL;
	const char *type = access->span.type->name ?: "";

	/* A pointer to a per-CPU variable does not say which it is, so these go by their types. */
	if (g_str_equal(type, "pcpu_hot") || g_str_equal(type, "pt_regs") ||
	    g_str_equal(type, "fixed_percpu_data"))
		return false;
	return access->via != VIA_PERCPU && (!symbol || kernel_variable_is_safe(symbol->name));
}

/*
 * arm64 traps before the access and then steps over it. Either exception clears the exclusive
 * monitor, so a loop of ldxr and stxr on a watched word never ends. With interrupts off, as in a
 * spinlock, nothing could then take the watchpoint away.
 */
bool kernel_can_be_watched(GError **error)
{
	const char *platform = (const char *)getauxval(AT_PLATFORM);

	if (g_strcmp0(platform, "aarch64") || (getauxval(AT_HWCAP) & ARM64_HAS_ATOMICS))
		return true;
	return error_set(
		error,
		"this CPU lacks the atomic instructions of Armv8.1, so a watchpoint on one of the kernel's locks would hang it; watch only programs here, with --all-user");
}
