/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The third stage: the value in each register and stack slot at each instruction. */
#pragma once

#include "util/ssa/cfg.h"
#include "util/ssa/value.h"

/* Arguments are passed in registers below this. */
#define SSA_ARGUMENT_REGS 16

/* A place is a register or, from REG_COUNT on, a stack slot. */
struct write {
	struct value value;
	u32 place;
};

/* A word that an instruction loads or stores. */
struct transfer {
	struct value address, value;
	u32 at;
	bool is_store;
};

/* What one instruction did. */
struct step {
	struct value addresses[INSN_MAX_MEM];
	struct value base, index; /* the registers of the first operand */
	struct value target;	  /* of an indirect jump or call */
	struct value zero_tested; /* what a branch compares with zero, if anything */
	struct value *registers;  /* SSA_ARGUMENT_REGS of them, before a call or a return */
	u32 first_write, write_end;
	u32 first_transfer, transfer_end;
};

struct ssa {
	const struct code *code;
	const struct cfg *cfg;
	struct graph graph;
	struct step *steps; /* for each instruction */
	GArray *writes, *transfers;

	/* Both are offsets from the CFA, in order. */
	GArray *slots;	 /* of the words that are followed */
	GArray *escapes; /* whose address is passed on, so that a call may change what is there */

	u32 place_count;
	struct value *entry;	  /* the places as the function is entered */
	struct value *ins, *outs; /* and as each block is entered and left */
	size_t state_capacity;
	struct lanes *lanes; /* see lanes.h; NULL without vector code */
};

/* One struct ssa serves function after function, and keeps its buffers. */
void ssa_init(struct ssa *ssa);
void ssa_deinit(struct ssa *ssa);

/* Run to a fixed point. False if the function is too large. */
bool ssa_run(struct ssa *ssa, const struct cfg *cfg);

/* How many of these ordered offsets are below @offset. */
u32 offsets_below(const GArray *offsets, s64 offset);
/* The place of the slot at @offset from the CFA, or NONE. */
u32 ssa_slot_place(const struct ssa *ssa, s64 offset);
/* Whether the frame at @offset may be part of an object whose address was passed on. */
bool ssa_is_escaped(const struct ssa *ssa, s64 offset);

/* What @reg holds just before instruction @at. */
struct value ssa_register_before(const struct ssa *ssa, u32 at, u8 reg);

static inline struct value *ssa_in(const struct ssa *ssa, u32 block)
{
	return &ssa->ins[(size_t)block * ssa->place_count];
}

static inline struct value *ssa_out(const struct ssa *ssa, u32 block)
{
	return &ssa->outs[(size_t)block * ssa->place_count];
}

/* The values that a phi or a select chooses from, and the instruction at which each is chosen. */
u32 ssa_input_count(const struct ssa *ssa, const struct node *node);
struct value ssa_input(const struct ssa *ssa, const struct node *node, u32 index, u32 *at);

/* execute.c: apply instruction @index to @state, and note what it did in its step. */
struct execution {
	struct ssa *ssa;
	struct value *state;
	GArray *new_slots, *new_escapes; /* found on the way, in any order */
	struct value zero_tested;	 /* what the flags compare with zero, if anything */
};

void ssa_execute(struct execution *execution, u32 index);

/* strides.c: fill in each node's root, first and stride. */
void ssa_find_strides(struct ssa *ssa);

/* jump_table.c: add to @tables what the indirect jumps go through. False if there was nothing new.
 */
bool ssa_find_jump_tables(const struct ssa *ssa, GArray *tables);
GArray *jump_tables_new(void);
