// SPDX-License-Identifier: GPL-2.0-or-later
/* What x86-64 instructions lower to, in the notation of tests/support/lowering.h. */
#include "tests/support/lowering.h"
#include "tests/support/unit.h"

static void test_moves(void **state)
{
	static const struct lowering cases[] = {
		{ "mov 8(%rdi), %rax", "r8[rdi+8]; rax=m0" },
		{ "mov %esi, -4(%rdi,%rcx,4)", "w4[rdi+rcx*4-4]; m0=rsi/4" },
		{ "movq $1, 16(%rdi)", "w8[rdi+16]; m0=?" },
		{ "mov %rdi, %rax", "rax=rdi" },
		{ "mov %edi, %eax", "rax=rdi/4" },
		{ "mov $-1, %eax", "rax=0xffffffff" },
		{ "movabs $0xffffea0000000000, %rax", "rax=-0x160000000000" },
		{ "movzbl (%rdi), %eax", "r1[rdi]; rax=m0/1" },
		{ "movslq 4(%rdi), %rax", "r4[rdi+4]; rax=m0/s4" },
		{ "mov %ah, (%rdi)", "w1[rdi]; t0=rax>>8/2; m0=t0/1" },
		{ "cltq", "rax=rax/s4" },
		{ "mov 0x100(%rip), %rax", "r8[@0x1107]; rax=m0" },
		{ "lea 0x100(%rip), %rax", "rax=@0x1107" },
		{ "lea 8(%rdi,%rsi,8), %rax", "rax=rdi+rsi*8+8" },
		{ "lea (%rcx,%rax,2), %ax", "rax=rcx+rax*2/2" },
		{ "mov %fs:0x28, %rax", "r8[thread:40]; rax=m0" },
		{ "incq %gs:8(%rax)", "rw8[percpu:rax+8]; m0=?; flags" },
		{ "cmovne 8(%rdi), %rax", "r8[rdi+8]; t0=m0; rax=rax or t0" },
		{ "xchg %rcx, %rbx", "t0=rcx; rcx=rbx; rbx=t0" },
	};

	check_lowerings("x86_64", cases, G_N_ELEMENTS(cases));
}

static void test_arithmetic(void **state)
{
	static const struct lowering cases[] = {
		{ "add $24, %rdi", "rdi=rdi+24; flags; fuses" },
		{ "sub %rsi, %rdi", "rdi=rdi+rsi*-1; flags; fuses" },
		{ "add 8(%rdi), %rax", "r8[rdi+8]; t0=m0; rax=rax+t0; flags; fuses" },
		{ "add %rax, 8(%rdi)", "rw8[rdi+8]; m0=?; flags" },
		{ "imul $40, %rsi, %rsi", "rsi=rsi*40; flags" },
		{ "imul %rsi, %rax", "rax=rax*rsi; flags" },
		{ "shl $3, %rsi", "rsi=rsi*8; flags" },
		{ "sar $2, %eax", "rax=rax>>2/s4; flags" },
		{ "and $-4, %rdi", "rdi=rdi&-4; flags; fuses" },
		{ "or $1, %rdi", "rdi=rdi|1; flags" },
		{ "xor %eax, %eax", "rax=0; flags" },
		{ "neg %rax", "rax=rax*-1; flags" },
		{ "divq 8(%rdi)", "r8[rdi+8]; t0=m0; rdx=?rax,t0; rax=?rax,t0; flags" },
		{ "mulx %rsi, %rax, %rbx", "rbx=?rsi; rax=?" },
		{ "shlx %rsi, (%rdi), %rax", "r8[rdi]; t0=m0; rax=?t0" },
		{ "popcnt (%rdi), %rax", "r8[rdi]; t0=m0; rax=?t0; flags" },
		{ "cmp $5, %edi", "rdi vs 5/4; flags; fuses" },
		{ "test %rax, %rax", "rax vs 0; flags; fuses" },
	};

	check_lowerings("x86_64", cases, G_N_ELEMENTS(cases));
}

static void test_masks_of_bit_fields(void **state)
{
	static const struct lowering cases[] = {
		{ "testb $2, 8(%rdi)", "r1[rdi+8] bits 0x2; t0=m0/1; t1=t0&2/1; flags" },
		{ "orb $1, 8(%rdi)", "rw1[rdi+8] bits 0x1; m0=?/1; flags" },
		{ "andb $0xf1, 8(%rdi)", "rw1[rdi+8] bits 0xe; m0=?/1; flags" },
		{ "btsl $9, 8(%rdi)", "rw4[rdi+8] bits 0x200; m0=?/4; flags" },
	};

	check_lowerings("x86_64", cases, G_N_ELEMENTS(cases));
}

static void test_what_capstone_flags_wrongly(void **state)
{
	static const struct lowering cases[] = {
		{ "movups %xmm0, (%rdi)", "w16[rdi] bytes; m0=v0; m0+8=?" },
		{ "movdqa %xmm0, (%rdi)", "w16[rdi] bytes; m0=v0; m0+8=?" },
		{ "vmovdqu %ymm1, (%rdi)", "w32[rdi] bytes; m0=v1; m0+8=?/24" },
		{ "movq %xmm0, (%rdi)", "w8[rdi] bytes; m0=v0" },
		{ "vmovsd %xmm0, (%rdi)", "w8[rdi] bytes; m0=v0" },
		{ "movhps %xmm0, (%rdi)", "w8[rdi] bytes; m0=?" },
		{ "movnti %rax, (%rdi)", "w8[rdi]; m0=rax" },
		{ "movntdq %xmm0, (%rdi)", "w16[rdi] bytes; m0=v0; m0+8=?" },
		{ "movbe %eax, (%rdi)", "w4[rdi]; m0=?/4" },
		{ "pextrd $1, %xmm0, (%rdi)", "w4[rdi] bytes; m0=?/4" },
		{ "fstpt (%rdi)", "w10[rdi] float; m0=?/10" },
		{ "fistpl (%rdi)", "w4[rdi]; m0=?/4" },
		{ "setb (%rdi)", "w1[rdi]; m0=?/1" },
		{ "rolq (%rdi)", "rw8[rdi]; m0=?; flags" },
		{ "test %eax, (%rdi)", "r4[rdi]; t0=m0/4; t2=t0&rax/4; flags; fuses" },
		{ "test $1, %eax", "t1=rax&1/4; flags; fuses" },
		{ "nopw 0(%rax,%rax)", "nop" },
		{ "prefetcht0 64(%rdi)", "r0[rdi+64] prefetch" },
		{ "syscall", "rax=?; rcx=?; r11=?; flags" },
	};

	check_lowerings("x86_64", cases, G_N_ELEMENTS(cases));
}

static void test_atomics(void **state)
{
	static const struct lowering cases[] = {
		{ "lock incl (%rdi)", "rw4[rdi] atomic; m0=?/4; flags" },
		{ "lock xadd %rax, (%rdi)", "rw8[rdi] atomic; t0=m0; m0=?; rax=t0; flags" },
		{ "xchg %rax, (%rdi)", "rw8[rdi] atomic; t0=m0; m0=rax; rax=t0" },
		{ "lock cmpxchg %rsi, (%rdi)",
		  "rw8[rdi] atomic; t0=m0; m0=rsi; rax=rax or t0; flags" },
		{ "lock cmpxchg16b (%rdi)",
		  "rw16[rdi] atomic pair; t0=m0; t1=m0+8; m0=rbx; m0+8=rcx; rax=rax or t0; rdx=rdx or t1; flags" },
	};

	check_lowerings("x86_64", cases, G_N_ELEMENTS(cases));
}

static void test_vectors_and_strings(void **state)
{
	static const struct lowering cases[] = {
		{ "movq %rdi, %xmm0", "v0=rdi" },
		{ "movq %xmm0, %rax", "rax=v0" },
		{ "mulsd 8(%rdi), %xmm0", "r8[rdi+8] float; v0=?" },
		{ "cvtsi2sdl (%rdi), %xmm0", "r4[rdi]; v0=?" },
		{ "cvttsd2si (%rdi), %rax", "r8[rdi] float; rax=?" },
		{ "pmovmskb %xmm0, %eax", "rax=?/4" },
		{ "vbroadcastss (%rdi), %ymm0", "r4[rdi] bytes; v0=?" },
		{ "vmovdqu64 128(%rdi), %zmm16", "r64[rdi+128] bytes; v16=m0" },
		{ "vaddpd 16(%rdi){1to8}, %zmm0, %zmm0", "r8[rdi+16] float; v0=?" },
		{ "vpgatherdd %ymm2, (%rdi,%ymm1,4), %ymm0", "r4[rdi] bytes gather; v0=?; v2=?" },
		{ "rep movsq",
		  "w8[rdi] bytes repeated; r8[rsi] bytes repeated; m0=?; rdi=?; rsi=?; rcx=?" },
		{ "rep stosb", "w1[rdi] bytes repeated; m0=?/1; rdi=?; rcx=?" },
		{ "lodsb", "r1[rsi] bytes; rax=m0/1; rsi=rsi+1" },
	};

	check_lowerings("x86_64", cases, G_N_ELEMENTS(cases));
}

static void test_what_capstone_4_cannot_decode(void **state)
{
	static const struct lowering cases[] = {
		{ "vpcmpeqb 32(%rdi), %ymm16, %k0", "r32[rdi+32] bytes" },
		{ "vpternlogd $1, (%rdi), %ymm1, %ymm2", "r32[rdi] bytes; v2=?" },
		{ "kmovd %k0, %eax", "rax=?/4" },
		{ "kortestd %k0, %k1", "flags" },
		{ "rdpkru", "rax=?; rdx=?; flags" },
		{ "rdpid %rax", "rax=?/4; flags" },
		{ "rdsspq %rax", "rax=?" },
		{ "serialize", "flags" },
		{ "movdir64b (%rsi), %rdi", "r64[rsi] bytes; w64[rdi] bytes; m1=?/64; flags" },
		{ "ud1 8(%eax), %ecx", "trap" },
	};

	check_lowerings("x86_64", cases, G_N_ELEMENTS(cases));
}

static void test_stack_and_control(void **state)
{
	static const struct lowering cases[] = {
		{ "push %rbx", "w8[rsp-8] stack; m0=rbx; rsp=rsp-8" },
		{ "pushq 8(%rdi)", "r8[rdi+8]; w8[rsp-8] stack; t0=m0; m1=t0; rsp=rsp-8" },
		{ "pop %rbx", "r8[rsp] stack; rbx=m0; rsp=rsp+8" },
		{ "leave", "r8[rbp] stack; rsp=rbp+8; rbp=m0" },
		{ "ret", "r8[rsp] stack; t0=m0; rsp=rsp+8; return" },
		{ "call .+0x100", "w8[rsp-8] stack; m0=?; call 0x1100" },
		{ "call *8(%rax)", "r8[rax+8]; w8[rsp-8] stack; t0=m0; m1=?; call t0" },
		{ "jmp .+0x10", "jump 0x1010" },
		{ "notrack jmp *%rax", "jump rax" },
		{ "jmp *0x2000(,%rax,8)", "r8[rax*8+0x2000]; t0=m0; jump t0" },
		{ "ja .+0x10", "branch > 0x1010" },
		{ "jl .+0x10", "branch 0x1010" },
		{ "endbr64", "nop" },
		{ "ud2", "trap" },
		{ "sti", "interrupts; late" },
		{ "popfq", "r8[rsp] stack; rsp=rsp+8; flags; interrupts" },
		{ "cpuid", "rax=?; rdx=?; rcx=?; rbx=?" },
		{ "rdtsc", "rax=?; rdx=?" },
	};

	check_lowerings("x86_64", cases, G_N_ELEMENTS(cases));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_moves),
		cmocka_unit_test(test_arithmetic),
		cmocka_unit_test(test_masks_of_bit_fields),
		cmocka_unit_test(test_what_capstone_flags_wrongly),
		cmocka_unit_test(test_atomics),
		cmocka_unit_test(test_vectors_and_strings),
		cmocka_unit_test(test_what_capstone_4_cannot_decode),
		cmocka_unit_test(test_stack_and_control),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
