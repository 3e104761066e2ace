// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Instructions that are newer than capstone, and than the assembler that the tests may have. They
 * are given as the bytes that binutils 2.47 assembles them to.
 */
#include <string.h>

#include "tests/support/insn_check.h"
#include "tests/support/lowering.h"
#include "tests/support/unit.h"

struct encoded {
	const char *bytes; /* in hexadecimal, in the order of memory */
	const char *text;
	const char *expected; /* the lowering at address 0x1000 */
};

static void check(const char *arch_name, const struct encoded *cases, size_t count, bool has_text)
{
	const struct arch *arch = arch_for_name(arch_name);
	struct decoder *decoder = arch->decoder_create();

	for (size_t i = 0; i < count; i++) {
		size_t length = strlen(cases[i].bytes) / 2;
		u8 code[32] = {};
		struct insn insn;

		for (size_t at = 0; at < length; at++)
			code[at] = g_ascii_xdigit_value(cases[i].bytes[2 * at]) << 4 |
				   g_ascii_xdigit_value(cases[i].bytes[2 * at + 1]);
		arch->lower(decoder, code, sizeof(code), 0x1000, &insn);

		g_autofree char *lowered = insn_describe(arch, &insn);
		g_autofree char *text = arch->format(decoder, code, sizeof(code), 0x1000);

		assert_string_equal(lowered, cases[i].expected);
		assert_int_equal(insn.length, length);
		assert_int_equal(insn.address, 0x1000);
		assert_null(insn_fault(&insn, sizeof(code)));
		if (has_text)
			assert_string_equal(text, cases[i].text);
		/* The end of a function may cut an instruction anywhere. */
		for (size_t size = 1; size < length; size++) {
			g_autofree u8 *start = g_memdup2(code, size);

			arch->lower(decoder, start, size, 0x1000, &insn);
			assert_true(insn.flags & INSN_UNDECODED);
			assert_null(insn_fault(&insn, size));
		}
	}
	arch->decoder_destroy(decoder);
}

static void test_apx(void **state)
{
	static const struct encoded cases[] = {
		{ "d55c8b7808", "movq 8(%r16), %r31", "r8[r16+8]; r31=m0" },
		{ "d5358944a010", "movl %r8d, 0x10(%r24, %r20, 4)", "w4[r24+r20*4+16]; m0=r8/4" },
		{ "d5488b0d00010000", "movq 0x100(%rip), %r17", "r8[@0x1108]; r17=m0" },
		{ "d56c8d2ced20000000", "leaq 0x20(, %r21, 8), %r29", "r29=r21*8+32" },
		{ "d594b60b", "movzbl (%r19), %r9d", "r1[r19]; r9=m0/1" },
		{ "d510887500", "movb %sil, (%r21)", "w1[r21]; m0=rsi/1" },
		{ "d518ba8877665544332211", "movabsq $0x1122334455667788, %r18",
		  "r18=0x1122334455667788" },
		{ "d594114b10", "movups %xmm9, 0x10(%r19)", "w16[r19+16] bytes; m0=v9; m0+8=?" },
		{ "d510ffd6", "callq *%r22", "w8[rsp-8] stack; m0=?; call r22" },
		{ "d51850", "pushp %r16", "w8[rsp-8] stack; m0=r16; rsp=rsp-8" },
		{ "d51059", "popq %r17", "r8[rsp] stack; r17=m0; rsp=rsp+8" },
		{ "62d4fc10fff7", "push2p %r15, %r16",
		  "w16[rsp-16] stack pair; m0+8=r16; m0=r15; rsp=rsp-16" },
		{ "62d43c108fc0", "pop2 %r8, %r24",
		  "r16[rsp] stack pair; r24=m0; r8=m0+8; rsp=rsp+16" },
		{ "62f4bc1883c718", "addq $0x18, %rdi, %r8", "r8=rdi+24; flags; fuses" },
		{ "62fcbc1829f0", "subq %rsi, %r16, %r8", "r8=r16+rsi*-1; flags; fuses" },
		{ "62fcf410037008", "addq 8(%r16), %rsi, %r17",
		  "r8[r16+8]; t0=m0; r17=rsi+t0; flags; fuses" },
		{ "62f47c18297708", "subl %esi, 8(%rdi), %eax",
		  "r4[rdi+8]; t2=m0/4; rax=t2+rsi*-1/4; flags; fuses" },
		{ "62fc6c188062030c", "andb $0xc, 3(%r18), %dl",
		  "r1[r18+3]; t2=m0/1; rdx=t2&12/1; flags" },
		{ "62fcfc1cc1e004", "{nf} shlq $4, %r16, %rax", "rax=r16*16" },
		{ "62f4fc0cff4708", "{nf} incq 8(%rdi)", "rw8[rdi+8]; m0=?" },
		{ "62e4ec14af0d00010000", "{nf} imulq 0x100(%rip), %r17, %r18",
		  "r8[@0x110a]; t0=m0; r18=r17*t0" },
		{ "62fcfc18f710", "notq (%r16), %rax", "r8[r16]; t2=m0; rax=?t2" },
		{ "62fcac0483780800", "ccmpeq {dfv=sf,cf} $0, 8(%r16)", "r8[r16+8]; t0=m0; flags" },
		{ "62ec040585c9", "ctestnel {dfv=} %r17d, %r17d", "flags; fuses" },
		{ "62fcfc1845f0", "cmovneq %r16, %rsi, %rax", "rax=rsi or r16" },
		{ "62e4fc08444708", "cfcmoveq 8(%rdi), %r16",
		  "r8[rdi+8]; t0=m0; t1=0; r16=t0 or t1" },
		{ "62fcfc0c4c4110", "cfcmovlq %rax, 0x10(%r17)", "w8[r17+16]; m0=?" },
		{ "62f4fc1c4f7708", "cfcmovgq 8(%rdi), %rsi, %rax",
		  "r8[rdi+8]; t0=m0; rax=rsi or t0" },
		{ "62fc7f1845c0", "setzune %r16b", "t0=0; t1=1; r16=t0 or t1" },
		{ "f3d5d8b84808", "popcntq 8(%r16), %r17", "r8[r16+8]; t0=m0; r17=?t0; flags" },
		{ "62eafd00f75108", "shlxq %r16, 8(%r17), %r18", "r8[r17+8]; t0=m0; r18=?t0" },
		{ "62d47c0860ee", "movbel %r14d, %ebp", "rbp=?r14/4" },
		{ "62f9fd087ec8", "vmovq %xmm1, %r16", "r16=v1" },
		{ "62e1ff082ce1", "vcvttsd2si %xmm1, %r20", "r20=?" },
		{ "d500a17856341200000000", "jmpabs $0x12345678", "jump 0x12345678" },
	};

	check("x86_64", cases, G_N_ELEMENTS(cases), true);
}

static void test_recent_x86(void **state)
{
	static const struct encoded cases[] = {
		{ "62f97848104c4802", "vmovups 0x80(%r16,%r17,2),%zmm1",
		  "r64[r16+r17*2+128] bytes; v1=m0" },
		{ "480f388b4708", "movrs 0x8(%rdi),%rax", "r8[rdi+8]; rax=m0" },
		{ "f20f38f8e8", "urdmsr %rbp,%rax", "rax=?" },
		{ "c4e77bf8c1011b0000", "urdmsr $0x1b01,%rcx",
		  "rax=?; rcx=?; rax=?; undecoded; flags" },
		{ "f30f01ec", "uiret", "return; flags; interrupts" },
		{ "f30f01ca", "eretu", "return; flags; interrupts" },
		{ "62f1ff082f6102", "vcomxsd 0x10(%rcx),%xmm4", "r8[rcx+16] float; flags" },
		{ "62f5ff086d5701", "vcvttsd2sis 0x8(%rdi),%rdx", "r8[rdi+8] float; rdx=?" },
		{ "62f67508b95703", "vfmadd231sh 0x6(%rdi),%xmm1,%xmm2", "r2[rdi+6] float; v2=?" },
		{ "62f67518a85703", "vfmadd213ph 0x6(%rdi){1to8},%xmm1,%xmm2",
		  "r2[rdi+6] float; v2=?" },
		{ "62f57c185b5f02", "vcvtdq2ph 0x8(%rdi){1to4},%xmm3", "r4[rdi+8] bytes; v3=?" },
		{ "62f37c08534f0301", "vminmaxsh $0x1,0x6(%rdi),%xmm0,%xmm1",
		  "r2[rdi+6] float; v1=?" },
		{ "c4e570fde2", "tdpbf8ps %tmm1,%tmm2,%tmm4", "" },
		{ "8fea7810d904040000", "bextr $0x404,%ecx,%ebx",
		  "rbx=?; rcx=?; rax=?; undecoded; flags" },
	};

	check("x86_64", cases, G_N_ELEMENTS(cases), false);
}

static void test_recent_arm64(void **state)
{
	static const struct encoded cases[] = {
		{ "01208180", "fmopa za1.s, p0/m, p1/m, z0.s, z1.s", "" },
		{ "410083e0", "ld1w {za0h.s[w12, 1]}, p0/z, [x2, x3, lsl #2]",
		  "r0[x2+x3*4] bytes" },
		{ "200020e1", "str za[w12, 0], [x1]", "w0[x1] bytes; m0=?/0" },
		{ "246040a0", "ld1d {z4.d-z5.d}, pn8/z, [x1]", "r0[x1] bytes; v4=?; v5=?" },
		{ "210002a1", "ld1b {z1.b, z9.b}, pn8/z, [x1, x2]", "r0[x1+x2] bytes; v1=?; v9=?" },
		{ "e3134cc0", "movt x3, zt0[8]", "x3=?" },
		{ "818042f5", "cbhi x1, #5, ...", "x1 vs 5; branch > 0x1010" },
		{ "c13fc274", "cbeq w1, w2, ...", "x1 vs x2/4; branch == 0xff8" },
		{ "5f000055", "retaasppc ...", "return" },
		{ "022078d5", "mrrs x2, x3, ttbr0_el1", "x2=?; x3=?" },
		{ "202c029a", "addpt x0, x1, x2, lsl #3", "x0=x1+x2*8" },
		{ "200c629b", "maddpt x0, x1, x2, x3", "t2=x1*x2; x0=x3+t2" },
		{ "2008c0d9", "ldapr x0, [x1], #8", "r8[x1]; x0=m0; x1=x1+8" },
		{ "400801d9", "stilp x0, x1, [x2, #-16]!",
		  "w16[x2-16] pair; m0=x0; m0+8=x1; x2=x2-16" },
		{ "40184199", "ldiapp w0, w1, [x2]", "r8[x2] pair; x0=m0/4; x1=m0+4/4" },
		{ "40802119", "swpp x0, x1, [x2]",
		  "rw16[x2] atomic pair; x0=m0; x1=m0+8; m0=?/16" },
		{ "410020bc", "ldfadd s0, s1, [x2]", "rw4[x2] atomic float; m0=?/4; v1=?" },
		{ "41042059", "ldtadd x0, x1, [x2]", "rw8[x2] atomic; x1=m0; m0=?" },
		{ "417c80c9", "cast x0, x1, [x2]", "rw8[x2] atomic; t0=m0; m0=x1; x0=x0 or t0" },
		{ "200ccc91", "umin x0, x1, #3", "x0=?x1" },
	};

	check("aarch64", cases, G_N_ELEMENTS(cases), false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_apx),
		cmocka_unit_test(test_recent_x86),
		cmocka_unit_test(test_recent_arm64),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
