// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/user_chains.h"

#include "util/base/sorted.h"
#include "util/profile/user_stack.h"

/* A stack copy is under 64 KiB, and a frame takes 16 bytes or more. */
#define MAX_CALLERS 4096

struct user_chains {
	const struct profile_info *info;
	const struct arch *arch; /* or NULL */
	struct machine *machine;
	GHashTable *tables; /* struct image -> struct unwind_table, or NULL */
	struct profile_sample sample;
	GArray *chain;
};

struct user_chains *user_chains_create(const struct profile_info *info, struct machine *machine)
{
	struct user_chains *chains = g_new(struct user_chains, 1);

	*chains = (struct user_chains){
		.info = info,
		.arch = info->arch ? arch_for_name(info->arch) : NULL,
		.machine = machine,
		.tables = g_hash_table_new_full(NULL, NULL, NULL,
						(GDestroyNotify)unwind_table_destroy),
		.chain = array_of(u64),
	};
	return chains;
}

void user_chains_destroy(struct user_chains *chains)
{
	g_hash_table_unref(chains->tables);
	g_array_unref(chains->chain);
	g_free(chains);
}

static bool find_code(void *context, u64 address, struct unwind_code *code)
{
	struct user_chains *chains = context;
	struct image_place place;

	if (!machine_find_code(chains->machine, chains->sample.pid, false, address, &place))
		return false;
	code->address = place.address;
	if (!g_hash_table_lookup_extended(chains->tables, place.image, NULL,
					  (void **)&code->table)) {
		code->table = unwind_table_of_image(place.image, chains->arch);
		g_hash_table_insert(chains->tables, place.image, code->table);
	}
	return true;
}

static enum chain_end unwind_copy(struct user_chains *chains, struct stack_sample copy)
{
	static const enum chain_end ends[] = {
		[UNWIND_WHOLE] = CHAIN_END_OUTERMOST,
		[UNWIND_OUT_OF_ROOM] = CHAIN_END_OUT_OF_ROOM,
		[UNWIND_UNSURE] = CHAIN_END_UNSURE,
	};
	const struct profile_sample *sample = &chains->sample;
	struct unwind_options options = { chains->arch, find_code, chains, MAX_CALLERS };

	if (sample->mode == CPU_MODE_USER && chains->info->events[sample->event].has_late_callchain)
		copy.timing = STACK_LATE;
	return ends[unwind_stack(&options, &copy, chains->chain)];
}

/* The hardware names each call by its own address, and a chain by the address after it. */
static enum chain_end add_calls(struct user_chains *chains, struct cursor calls)
{
	while (cursor_left(&calls)) {
		u64 address = cursor_u64(&calls);
		struct unwind_code code;

		cursor_take(&calls, sizeof(struct perf_branch_entry) - sizeof(address));
		u8 length = find_code(chains, address, &code) && code.table
				    ? unwind_table_call_length(code.table, code.address)
				    : 0;

		if (!length)
			return CHAIN_END_UNSURE;
		g_array_append_val(chains->chain, (u64){ address + length });
	}
	return CHAIN_END_UNTOLD;
}

const struct profile_sample *user_chains_complete(struct user_chains *chains,
						  const struct profile_sample *recorded)
{
	const struct user_stack *stack = recorded->user_stack;
	struct profile_sample *sample = &chains->sample;
	struct cursor rest =
		cursor_over(recorded->callchain, recorded->callchain_length * sizeof(u64));

	*sample = *recorded;
	sample->user_stack = NULL;
	g_array_set_size(chains->chain, 0);

	u64 pc = unwind_copy_kernel_part(rest, chains->chain);

	if (!pc && sample->mode == CPU_MODE_USER)
		pc = sample->ip;
	if (chains->arch && stack->copy.regs_mask) {
		sample->chain_end = unwind_copy(chains, stack->copy);
	} else if (pc) {
		g_array_append_vals(chains->chain, (u64[]){ PERF_CONTEXT_USER, pc }, 2);
		sample->chain_end =
			chains->arch ? add_calls(chains, stack->calls) : CHAIN_END_UNSURE;
	}
	sample->callchain = (const u64 *)chains->chain->data;
	sample->callchain_length = chains->chain->len;
	return sample;
}
