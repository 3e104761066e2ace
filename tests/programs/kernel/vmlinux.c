// SPDX-License-Identifier: GPL-2.0-or-later
/* A small kernel for either architecture, linked by ../shapes/kernel.lds. */
#include "kernel.h"

const char linux_banner[] = "Linux version 6.12.0-test (gcc) #1 SMP\n";

struct tcp_sock {
	struct sock sk;
	long snd_nxt;
	int srtt, rto;
};
struct udp_sock {
	struct sock sk;
	long pending, corked;
};
struct sctp_sock {
	struct sock sk;
	int streams, port;
};

KEEP long first_value(first_name_t *first)
{
	return first->value;
}
KEEP long device_mtu(struct net_device *device)
{
	return device->mtu;
}
KEEP long skb_len(struct sk_buff *skb)
{
	return skb->len;
}
KEEP struct sk_buff *alloc_skb(void)
{
	return 0;
}
__asm__(".globl other_alloc_skb\n.set other_alloc_skb, alloc_skb");
struct rq boot_rq;

KEEP long sock_sizes(struct tcp_sock *tcp, struct udp_sock *udp, struct sctp_sock *sctp)
{
	return tcp->rto + udp->corked + sctp->port;
}

/* Without DWARF, only the accesses and the function's name tell what a cast is to. */
KEEP long by_shape(struct sock *sk)
{
	return ((struct tcp_sock *)sk)->snd_nxt + ((struct tcp_sock *)sk)->rto;
}
KEEP long udp_by_name(struct sock *sk)
{
	return ((struct udp_sock *)sk)->pending;
}
KEEP long by_neither(struct sock *sk)
{
	return ((struct udp_sock *)sk)->pending;
}

/* twin.c has another. */
static KEEP long show(struct sk_buff *skb)
{
	return skb->mark;
}

/* Each of these ends in a label, where a timer's sample lands. */
#define TIMED(label, code)                                                                         \
	KEEP void timed_##label(struct rq *rq)                                                     \
	{                                                                                          \
		__asm__ volatile(code "\n" #label ": nop" : "+m"(rq->clock));                      \
	}
#define ALTERNATIVE(original, replacement, feature)                                                \
	"1: " original "\n2:\n"                                                                    \
	".pushsection .altinstr_replacement, \"ax\"\n3: " replacement "\n4:\n.popsection\n"        \
	".pushsection .altinstructions, \"a\"\n"                                                   \
	".long 1b - ., 3b - .\n" feature "\n.byte 2b - 1b, 4b - 3b\n.popsection\n"

#ifdef __x86_64__
#define JUMP "jmp"
#define NOP ".nops 5"
#define FEATURE ".long 0"

KEEP void hypervisor_call(void)
{
}
KEEP void native_restore_fl(void)
{
}
void (*pv_ops[])(void) = { hypervisor_call, native_restore_fl };

TIMED(plain, "incq %0")
TIMED(unmasked, "sti; incq %0")
TIMED(restored, "popf")
TIMED(later, "sti; nop; incq %0")
TIMED(replaced, ALTERNATIVE("call *pv_ops(%%rip)", "sti", FEATURE))
TIMED(replaced_exactly, ALTERNATIVE("nop", "sti", FEATURE) "incq %0")
TIMED(paravirt, "call *pv_ops+8(%%rip)")
TIMED(other_paravirt, "call *pv_ops(%%rip)")
TIMED(removed, ALTERNATIVE("incq %0", "nop", FEATURE))
TIMED(loop_head, "sti; nop; loop_entered: incq %0; jnz loop_entered")

/* In a running kernel, ftrace may have put a call at the start of any function. */
KEEP void ftrace_caller(void)
{
}
KEEP long traced(struct sk_buff *skb)
{
	__asm__ volatile("call ftrace_caller" : : : "memory");
	return skb->len;
}
#else
#define JUMP "b"
#define NOP "nop"
#define FEATURE ".short 0"

TIMED(plain, "str xzr, %0")
TIMED(unmasked, "msr daifclr, #3")
TIMED(restored, "msr daif, x1")
TIMED(later, "msr daifclr, #3; str xzr, %0")
TIMED(replaced, ALTERNATIVE("nop", "msr s3_0_c4_c6_0, x1", FEATURE))
TIMED(removed, ALTERNATIVE("str xzr, %0", "nop", FEATURE))
TIMED(loop_head, "msr daifclr, #3; loop_entered: str xzr, %0; cbnz x1, loop_entered")
#endif

/* Only the table of alternatives says that these accesses can be reached. */
KEEP long jump_removed(struct sk_buff *skb)
{
	__asm__ goto(ALTERNATIVE(JUMP " %l0", NOP, FEATURE) : : : : absent);
	return skb->len;
absent:
	return 0;
}

KEEP long jump_added(struct sk_buff *skb)
{
	__asm__ goto(ALTERNATIVE(NOP, JUMP " %l0", FEATURE) : : : : present);
	return 0;
present:
	return skb->len;
}

int main(void)
{
	return 0;
}
