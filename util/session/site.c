// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/site.h"

#include "util/flow/skid_samples.h"
#include "util/kernel/kernel.h"
#include "util/profile/data_source.h"

/* arm64 ignores an address's top byte, so a register may have a tag that the hardware dropped. */
#define UNTAGGED_BITS 56
/* No instruction is longer, so a fault this close to the ip was one on fetching it. */
#define MAX_INSTRUCTION_BYTES 15

void resolver_init(struct resolver *resolver, unsigned int jobs, bool no_skid)
{
	*resolver = (struct resolver){
		.engine = engine_create(jobs),
		.types = type_table_create(),
		.no_skid = no_skid,
		.skidded =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
		.rejected.access = &resolver->failures[REASON_ADDRESS_MISMATCH],
		.stack.access = &resolver->outcomes[OUTCOME_STACK],
		.untyped.access = &resolver->failures[REASON_UNTYPED_POINTER],
	};
	for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++)
		resolver->outcomes[outcome].outcome = outcome;
	for (int reason = 0; reason < REASON_COUNT; reason++)
		resolver->failures[reason].reason = reason;
}

void resolver_deinit(struct resolver *resolver)
{
	g_clear_pointer(&resolver->skidded, g_hash_table_destroy);
	g_clear_pointer(&resolver->types, type_table_destroy);
	g_clear_pointer(&resolver->engine, engine_destroy);
}

struct target resolver_target(struct resolver *resolver, const struct access *access)
{
	struct target target = { .access = access };

	if (access->outcome == OUTCOME_TYPED) {
		target.type = type_table_intern(resolver->types, access->span.type);
		/* The copy that came first may be one that no typedef led to. */
		if (!target.type->typedef_name)
			target.type->typedef_name = access->span.type->typedef_name;
	}
	return target;
}

enum landing landing_of_sample(const struct profile_event *event,
			       const struct profile_sample *sample)
{
	switch (event->kind) {
	case EVENT_TRACEPOINT:
		return LANDING_NO_DATA;
	case EVENT_WATCHPOINT:
		return LANDING_WATCHED;
	case EVENT_PAGE_FAULT:
		/*
		 * A fault on the instruction's own bytes came from fetching it, and not from its
		 * access.
		 */
		if (sample->data_address - sample->ip < MAX_INSTRUCTION_BYTES)
			return LANDING_NO_DATA;
		return LANDING_EXACT;
	default:
		if (!sample->is_exact)
			return LANDING_SKIDDED;
		return event->attr.type == PERF_TYPE_SOFTWARE ? LANDING_EXACT : LANDING_HARDWARE;
	}
}

/*
 * Task 0 also handles interrupts, which is work. And a task that waits for a spinlock in a guest
 * halts in the same functions. So both the task and the function must be the idle ones.
 */
bool sample_is_idle(const struct profile_sample *sample, struct image *image, u64 address)
{
	static const char *const patterns[] = {
		"*_safe_halt",	  "native_halt",	"default_idle*",
		"arch_cpu_idle",  "cpu_do_idle",	"cpuidle_enter_state",
		"cpu_idle_poll*", "poll_idle",		"mwait_idle*",
		"intel_idle*",	  "acpi_idle_do_entry", "acpi_processor_ffh_cstate_enter",
		"io_idle",
	};
	const struct symbol *symbol = !sample->tid && sample->mode == CPU_MODE_KERNEL && image
					      ? image_symbol_at(image, address)
					      : NULL;

	for (size_t i = 0; symbol && i < G_N_ELEMENTS(patterns); i++) {
		if (g_pattern_match_simple(patterns[i], symbol->name))
			return true;
	}
	return false;
}

static void charge_instruction(struct site *site, struct resolver *resolver,
			       const struct instruction *instruction)
{
	site->instruction = instruction;
	site->address = instruction->address;
	site->target = resolver_target(resolver, instruction->access);
}

static void charge_outcome(struct site *site, struct resolver *resolver, enum outcome outcome)
{
	site->target = (struct target){ .access = &resolver->outcomes[outcome] };
}

void site_refuse(struct site *site, struct resolver *resolver, enum reason reason)
{
	site->instruction = NULL;
	site->target = (struct target){ .access = &resolver->failures[reason] };
}

void site_locate(struct site *site, struct resolver *resolver)
{
	enum reason reason = REASON_NO_MAPPING;

	if (site->landing == LANDING_FOREIGN)
		reason = REASON_ARCHITECTURE;
	else if (site->image && site->landing < LANDING_NO_DATA)
		site->function =
			engine_function(resolver->engine, site->image, site->sampled, &reason);
	site->no_function = reason;
	if (site->landing != LANDING_SKIDDED || !site->function || !site->function->ways)
		return;
	GPtrArray *sites = g_hash_table_lookup(resolver->skidded, site->function);

	if (!sites) {
		sites = g_ptr_array_new();
		g_hash_table_insert(resolver->skidded, (void *)site->function, sites);
	}
	g_ptr_array_add(sites, site);
}

static enum skid judge_skid(const struct site *site, struct resolver *resolver,
			    const struct instruction *landed, u32 *stalled)
{
	const struct function *function = site->function;
	const GPtrArray *sites = g_hash_table_lookup(resolver->skidded, function);

	*stalled = landed->stalled;
	if (!sites || !landed->way_count || site->sample_count < SKID_MIN_SAMPLES)
		return landed->skid;
	g_autofree u32 *landings = g_new0(u32, function->count);

	for (guint i = 0; i < sites->len; i++) {
		const struct site *other = sites->pdata[i];
		const struct instruction *at = function_instruction_at(function, other->sampled);

		if (at)
			landings[at - function->instructions] += other->sample_count;
	}
	return skid_by_samples(function, landed, landings, stalled);
}

/*
 * A timer's sample lands after the instruction that it waited for. Here it lands on the addition,
 * and is charged to the load:
 *
 *	total = order->quantity + fee;
 *
 * util/flow/skid.c has worked out that instruction from the flow graph, and at a join the
 * function's other samples may correct it.
 */
static void charge_stalled(struct site *site, struct resolver *resolver,
			   const struct instruction *landed)
{
	u32 stalled;
	enum skid skid = judge_skid(site, resolver, landed, &stalled);

	/*
	 * Every sample that fell due under spin_lock_irq() lands just after the unlock. That time
	 * is no one member's, even with --no-skid.
	 */
	if (skid == SKID_INTERRUPTS_OFF)
		charge_outcome(site, resolver, OUTCOME_INTERRUPTS_OFF);
	else if (resolver->no_skid)
		charge_instruction(site, resolver, landed);
	else if (skid == SKID_TO_INSTRUCTION)
		charge_instruction(site, resolver, &site->function->instructions[stalled]);
	else if (skid == SKID_NO_ACCESS)
		charge_outcome(site, resolver, OUTCOME_NO_ACCESS);
	else if (skid == SKID_CALL_OR_RETURN)
		charge_outcome(site, resolver, OUTCOME_STACK);
	else if (skid == SKID_PATCHED)
		site_refuse(site, resolver, REASON_PATCHED);
	else
		site_refuse(site, resolver, REASON_AMBIGUOUS_SKID);
}

/* The instruction before @landed, if it touches memory and falls through to it. */
static const struct instruction *access_before(const struct site *site,
					       const struct instruction *landed)
{
	const struct instruction *before =
		function_instruction_before(site->function, landed->address);

	if (before && before->control == CONTROL_NEXT && before->access->operand.direction)
		return before;
	return NULL;
}

/*
 * On x86 a watchpoint traps after the access, and on arm64 before it. A `rep movs` traps between
 * two of its rounds, and so on itself.
 */
static void charge_watched(struct site *site, struct resolver *resolver,
			   const struct instruction *landed)
{
	const struct instruction *before = access_before(site, landed);

	if (!site->function->arch->watchpoint_is_late || resolver->no_skid)
		charge_instruction(site, resolver, landed);
	else if (before && !landed->access->operand.is_repeated)
		/* Even at a join: a branch that leads here cannot have set off a watchpoint. */
		charge_instruction(site, resolver, before);
	else
		charge_stalled(site, resolver, landed);
}

/*
 * Precise hardware reports a fused compare and branch at the branch, although the load in `if
 * (node->key == key)` is the compare's.
 */
static void charge_hardware(struct site *site, struct resolver *resolver,
			    const struct instruction *landed)
{
	if (landed->control == CONTROL_BRANCH) {
		const struct instruction *before = access_before(site, landed);

		if (before && (before->flags & INSN_FUSES))
			landed = before;
	}
	charge_instruction(site, resolver, landed);
}

static bool goes_the_other_way(const struct site *site, u8 op)
{
	u8 direction = site->target.access->operand.direction;

	return (op == MEMORY_OP_LOAD && direction == MEM_STORE) ||
	       (op == MEMORY_OP_STORE && direction == MEM_LOAD);
}

struct target *site_second_target(const struct site *site, struct resolver *resolver, u8 op)
{
	if (!site->instruction || !goes_the_other_way(site, op))
		return NULL;
	if (site->instruction->control == CONTROL_CALL ||
	    (site->instruction->written & BIT(site->function->arch->stack_pointer)))
		return &resolver->stack;
	return &resolver->untyped;
}

/* Whether the instruction cannot have made the kind of access that the hardware reported. */
static bool lacks_reported_access(const struct site *site)
{
	const struct access *access = site->target.access;

	if (access->outcome == OUTCOME_NO_ACCESS)
		return site->has_data_address;
	if (access->outcome != OUTCOME_TYPED)
		return false;
	return (site->reported_op == MEMORY_OP_LOAD && !(access->operand.direction & MEM_LOAD)) ||
	       (site->reported_op == MEMORY_OP_STORE && !(access->operand.direction & MEM_STORE));
}

bool site_is_end_of_call(const struct site *site)
{
	const struct instruction *before =
		function_instruction_before(site->function, site->sampled + 1);

	return before && before->control == CONTROL_CALL;
}

void site_resolve(struct site *site, struct resolver *resolver)
{
	if (site->landing == LANDING_NO_DATA || site->landing == LANDING_IDLE) {
		charge_outcome(site, resolver,
			       site->landing == LANDING_IDLE ? OUTCOME_IDLE : OUTCOME_NO_ACCESS);
		return;
	}
	if (!site->function) {
		site_refuse(site, resolver, site->no_function);
		return;
	}
	const struct instruction *landed = function_instruction_at(site->function, site->sampled);

	if (!landed && site_is_end_of_call(site)) {
		charge_outcome(site, resolver, OUTCOME_STACK);
	} else if (!landed) {
		bool is_patched = image_is_patched(site->image, site->sampled);

		site_refuse(site, resolver, is_patched ? REASON_PATCHED : REASON_UNDECODED);
	} else if (site->landing == LANDING_SKIDDED) {
		charge_stalled(site, resolver, landed);
	} else if (site->landing == LANDING_WATCHED) {
		charge_watched(site, resolver, landed);
	} else if (site->landing == LANDING_HARDWARE) {
		charge_hardware(site, resolver, landed);
		if (site_second_target(site, resolver, site->reported_op) == &resolver->stack)
			charge_outcome(site, resolver, OUTCOME_STACK);
		else if (lacks_reported_access(site))
			site_refuse(site, resolver, REASON_ADDRESS_MISMATCH);
	} else {
		charge_instruction(site, resolver, landed);
	}
}

enum access_op site_op(const struct site *site)
{
	u8 direction = site->target.access->operand.direction;

	if (direction & MEM_ATOMIC)
		return ACCESS_ATOMIC;
	if (site->reported_op == MEMORY_OP_LOAD)
		return ACCESS_LOAD;
	/* A late trap at a function's entry came from the load in `ops->run()`. */
	if (site->landing == LANDING_WATCHED && !site->instruction &&
	    site->target.access->outcome == OUTCOME_STACK)
		return ACCESS_LOAD;
	if (site->reported_op == MEMORY_OP_STORE || (direction & MEM_STORE))
		return ACCESS_STORE;
	return direction & MEM_LOAD ? ACCESS_LOAD : ACCESS_NONE;
}

const char *access_op_name(enum access_op op)
{
	static const char *const names[] = { "", "load", "store", "atomic" };

	return names[op];
}

static bool has_plain_address(const struct site *site)
{
	const struct mem_operand *operand = &site->target.access->operand;

	if (!site->instruction || !operand->direction || operand->segment || operand->is_gather)
		return false;
	/* A module's sections are loaded apart, so the code's bias says nothing of its data. */
	return !operand->is_address || image_kind(site->image) != IMAGE_MODULE;
}

static bool read_address_register(const struct site *site, const struct profile_sample *sample,
				  u8 reg, u64 *value)
{
	/* PEBS saves the registers after the instruction, and a skidded sample comes after it. */
	bool has_run = site->landing == LANDING_HARDWARE || site->address != site->sampled;

	*value = 0;
	if (reg == REG_NONE)
		return true;
	if (!sample->regs.are_current || reg >= REG_VECTOR)
		return false;
	if (has_run && (site->instruction->written & BIT(reg)))
		return false;
	return sample_regs_get(&sample->regs, site->function->arch->perf_reg(reg), value);
}

bool site_data_address(const struct site *site, const struct profile_sample *sample, u64 bias,
		       u64 *address)
{
	const struct mem_operand *operand = &site->target.access->operand;
	u64 base, index;

	if (!has_plain_address(site))
		return false;
	if (operand->is_address) {
		*address = operand->disp + bias;
		return true;
	}
	if (!read_address_register(site, sample, operand->base, &base) ||
	    !read_address_register(site, sample, operand->index, &index))
		return false;
	if (operand->extend == EXTEND_U32)
		index = (u32)index;
	else if (operand->extend == EXTEND_S32)
		index = (s32)index;
	*address = base + index * operand->scale + operand->disp;
	return true;
}

bool site_checks_addresses(const struct site *site)
{
	const struct mem_operand *operand = &site->target.access->operand;

	if (site->landing != LANDING_EXACT && site->landing != LANDING_HARDWARE)
		return false;
	return site->has_data_address && has_plain_address(site) && operand->width &&
	       !operand->is_stack && !operand->is_repeated &&
	       (site->has_registers || operand->is_address);
}

bool site_contradicts(const struct site *site, const struct profile_sample *sample, u64 bias)
{
	u64 expected;

	if (!sample->data_address || !site_checks_addresses(site) ||
	    !site_data_address(site, sample, bias, &expected))
		return false;
	return ((sample->data_address - expected) & low_bits(UNTAGGED_BITS)) >=
	       site->target.access->operand.width;
}
