// SPDX-License-Identifier: GPL-2.0-or-later
/* What arm64 instructions lower to, in the notation of tests/support/lowering.h. */
#include "tests/support/lowering.h"
#include "tests/support/unit.h"

static void test_addresses(void **state)
{
	static const struct lowering cases[] = {
		{ "adrp x0, 0x3000", "x0=@0x4000" },
		{ "adr x0, .+16", "x0=@0x1010" },
		{ "add x0, x0, #0x123", "x0=x0+0x123" },
		{ "add x0, x1, #1, lsl #12", "x0=x1+0x1000" },
		{ "ldr x0, .+64", "r8[@0x1040]; x0=m0" },
		{ "mov x0, #0x10000", "x0=0x10000" },
		{ "mov x0, #-2", "x0=-2" },
		{ "movk x0, #0xfdff, lsl #32", "x0=x0&-0xffff00000001; x0=x0|0xfdff00000000" },
		{ "mrs x0, tpidr_el0", "x0=thread:" },
		{ "mrs x0, tpidr_el1", "x0=percpu:" },
		{ "mrs x0, tpidr_el2", "x0=percpu:" },
		{ "mrs x0, sp_el0", "x0=current:" },
		{ "mrs x0, cntvct_el0", "x0=?" },
	};

	check_lowerings("aarch64", cases, G_N_ELEMENTS(cases));
}

static void test_loads_and_stores(void **state)
{
	static const struct lowering cases[] = {
		{ "ldr x0, [x1, #8]", "r8[x1+8]; x0=m0" },
		{ "ldrsw x0, [x1, #4]", "r4[x1+4]; x0=m0/s4" },
		{ "ldrb w0, [x1, w2, sxtw]", "r1[x1+x2.s32]; x0=m0/1" },
		{ "ldr x0, [x1, x2, lsl #3]", "r8[x1+x2*8]; x0=m0" },
		{ "ldrh w0, [x1, w2, uxtw #1]", "r2[x1+x2.u32*2]; x0=m0/2" },
		{ "ldur x0, [x1, #-8]", "r8[x1-8]; x0=m0" },
		{ "str w0, [x1, #4]", "w4[x1+4]; m0=x0/4" },
		{ "str xzr, [x1]", "w8[x1]; m0=?" },
		{ "ldr x0, [x1, #8]!", "r8[x1+8]; x0=m0; x1=x1+8" },
		{ "ldr x0, [x1], #8", "r8[x1]; x0=m0; x1=x1+8" },
		{ "str x0, [sp, #-16]!", "w8[sp-16]; m0=x0; sp=sp-16" },
		{ "prfm pldl1keep, [x0, #64]", "r0[x0+64] prefetch" },
		{ "dc zva, x0", "w0[x0] bytes; m0=?/0" },
	};

	check_lowerings("aarch64", cases, G_N_ELEMENTS(cases));
}

static void test_pairs(void **state)
{
	static const struct lowering cases[] = {
		{ "ldp x0, x1, [x0, #16]", "r16[x0+16] pair; x0=m0; x1=m0+8" },
		{ "ldpsw x0, x1, [x2]", "r8[x2] pair; x0=m0/s4; x1=m0+4/s4" },
		{ "stp w0, wzr, [x2, #8]", "w8[x2+8] pair; m0=x0/4; m0+4=?/4" },
		{ "stp x29, x30, [sp, #-32]!", "w16[sp-32] pair; m0=x29; m0+8=x30; sp=sp-32" },
		{ "ldp x29, x30, [sp], #32", "r16[sp] pair; x29=m0; x30=m0+8; sp=sp+32" },
		{ "ldp q0, q1, [x0, #32]", "r32[x0+32] bytes pair; v0=m0; v1=m0+16" },
	};

	check_lowerings("aarch64", cases, G_N_ELEMENTS(cases));
}

static void test_arithmetic(void **state)
{
	static const struct lowering cases[] = {
		{ "mov x0, x1", "x0=x1" },
		{ "mov w0, w1", "x0=x1/4" },
		{ "mov x29, sp", "x29=sp" },
		{ "sub sp, sp, #48", "sp=sp-48" },
		{ "add x0, x1, x2, lsl #3", "x0=x1+x2*8" },
		{ "add x0, x1, w2, sxtw #2", "t1=x2/s4; x0=x1+t1*4" },
		{ "sub x0, x1, x2", "x0=x1+x2*-1" },
		{ "madd x0, x1, x2, x3", "t2=x1*x2; x0=x3+t2" },
		{ "smaddl x0, w1, w2, x3", "t0=x1/s4; t1=x2/s4; t2=t0*t1; x0=x3+t2" },
		{ "lsl x0, x1, #4", "x0=x1*16" },
		{ "sbfiz x0, x1, #3, #32", "t0=x1/s4; x0=t0*8" },
		{ "ubfx w0, w1, #1, #3", "t0=x1>>1/4; x0=t0&7/4" },
		{ "bfi w0, w1, #1, #3", "t0=?x1/4; x0=x0&-15/4; x0=x0|t0/4" },
		{ "and x0, x1, #-4", "x0=x1&-4" },
		{ "orr x0, x1, #1", "x0=x1|1" },
		{ "csel x0, x1, x2, ne", "x0=x1 or x2" },
		{ "csel x0, x1, xzr, eq", "t1=0; x0=x1 or t1" },
		{ "cset w0, eq", "t0=0; t1=1; x0=t0 or t1/4" },
		{ "cmp x0, #5", "x0 vs 5; flags" },
		{ "cmp x0, x1", "x0 vs x1; flags" },
		{ "tst w0, #2", "t2=x0&2/4; flags" },
		{ "ccmp x0, #0, #4, ne", "flags" },
		{ "udiv x0, x1, x2", "x0=?x1,x2" },
	};

	check_lowerings("aarch64", cases, G_N_ELEMENTS(cases));
}

static void test_exclusives_and_atomics(void **state)
{
	static const struct lowering cases[] = {
		{ "ldxr x0, [x1]", "r8[x1] atomic; x0=m0" },
		{ "stlxr w2, x0, [x1]", "w8[x1] atomic; m0=x0; x2=?/4" },
		{ "ldaxp x0, x1, [x2]", "r16[x2] atomic pair; x0=m0; x1=m0+8" },
		{ "ldar w0, [x1]", "r4[x1]; x0=m0/4" },
		{ "stlr x0, [x1]", "w8[x1]; m0=x0" },
		{ "ldapr x0, [x1]", "r8[x1]; x0=m0" },
		{ "ldapur w0, [x1, #-4]", "r4[x1-4]; x0=m0/4" },
		{ "stlur x0, [x1, #8]", "w8[x1+8]; m0=x0" },
		{ "ldaddal w0, w1, [x2]", "rw4[x2] atomic; x1=m0/4; m0=?/4" },
		{ "stadd x0, [x1]", "rw8[x1] atomic; m0=?" },
		{ "swp x0, x1, [x2]", "rw8[x2] atomic; t0=m0; m0=x0; x1=t0" },
		{ "casal x0, x1, [x2]", "rw8[x2] atomic; t0=m0; m0=x1; x0=x0 or t0" },
		{ "casp x0, x1, x2, x3, [x4]",
		  "rw16[x4] atomic pair; t0=m0; m0=x2; t1=m0+8; m0+8=x3; x0=x0 or t0; x1=x1 or t1" },
	};

	check_lowerings("aarch64", cases, G_N_ELEMENTS(cases));
}

static void test_vectors(void **state)
{
	static const struct lowering cases[] = {
		{ "ldr q0, [x0, #16]", "r16[x0+16] bytes; v0=m0" },
		{ "str d0, [x0]", "w8[x0] bytes; m0=v0" },
		{ "ld1 {v0.2d, v1.2d}, [x0], #32", "r32[x0] bytes; v0=m0; v1=m0+16; x0=x0+32" },
		{ "st1 {v0.16b}, [x0], x2", "w16[x0] bytes; m0=v0; m0+8=?; x0=x0+x2" },
		{ "ld3 {v0.2d, v1.2d, v2.2d}, [x0]", "r48[x0] bytes; v0=?; v1=?; v2=?" },
		{ "ld1r {v0.4s}, [x0]", "r4[x0] bytes; v0=?" },
		{ "st1 {v0.s}[1], [x0]", "w4[x0] bytes; m0=?/4" },
		{ "fmov x0, d1", "x0=v1" },
		{ "fmov d0, x1", "v0=x1" },
		{ "umov w0, v1.b[3]", "x0=?/4" },
		{ "fcvtzs x0, d0", "x0=?" },
		{ "fadd d0, d1, d2", "v0=?" },
		{ "ld1b {z0.b}, p0/z, [x0, x1]", "r0[x0+x1] bytes; v0=?" },
		{ "st1d {z0.d}, p0, [x0]", "w0[x0] bytes; m0=?/0" },
		{ "cntb x0", "t0=?/4; x0=t0*16" },
		{ "incd x0, all, mul #3", "t0=?/4; x0=x0+t0*6" },
		{ "cpyfp [x0]!, [x1]!, x2!",
		  "w1[x0] bytes repeated; r1[x1] bytes repeated; m0=?/1; x0=?; x1=?; x2=?; flags" },
		{ "stg x0, [x1, #16]", "r0[x1+16] prefetch" },
		{ "stzg x0, [x1]", "w16[x1] bytes; m0=?/16" },
	};

	check_lowerings("aarch64", cases, G_N_ELEMENTS(cases));
}

static void test_authentication(void **state)
{
	static const struct lowering cases[] = {
		{ "paciasp", "x30=x30" },
		{ "autiasp", "x30=x30" },
		{ "xpaclri", "x30=x30" },
		{ "pacia x0, x1", "x0=x0" },
		{ "bti c", "nop" },
		{ "retaa", "return" },
		{ "blraa x1, x2", "x30=?; call x1" },
		{ "ldraa x0, [x1, #8]", "r8[x1+8]; x0=m0" },
	};

	check_lowerings("aarch64", cases, G_N_ELEMENTS(cases));
}

static void test_control(void **state)
{
	static const struct lowering cases[] = {
		{ "b .+16", "jump 0x1010" },
		{ "bl .+16", "x30=?; call 0x1010" },
		{ "b.hi .+16", "branch > 0x1010" },
		{ "b.lt .+16", "branch 0x1010" },
		{ "cbz x0, .+16", "x0 vs 0; branch == 0x1010" },
		{ "tbnz w0, #3, .+16", "t1=x0&8/4; branch 0x1010" },
		{ "br x16", "jump x16" },
		{ "blr x30", "t0=x30; x30=?; call t0" },
		{ "ret", "return" },
		{ "brk #0x800", "trap" },
		{ "svc #0", "x0=?" },
		{ "nop", "nop" },
		{ "msr daifclr, #3", "interrupts" },
		{ "dmb ish", "" },
	};

	check_lowerings("aarch64", cases, G_N_ELEMENTS(cases));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_addresses),
		cmocka_unit_test(test_loads_and_stores),
		cmocka_unit_test(test_pairs),
		cmocka_unit_test(test_arithmetic),
		cmocka_unit_test(test_exclusives_and_atomics),
		cmocka_unit_test(test_vectors),
		cmocka_unit_test(test_authentication),
		cmocka_unit_test(test_control),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
