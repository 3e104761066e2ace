// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's idioms, which kernel.lds links into a small vmlinux for either architecture. */
#include "shapes.h"

struct mm_struct { long users, total_vm; };
struct task_struct { long state, pid, stack_canary; struct mm_struct *mm; };
struct rq { long lock, nr_running, clock; };
struct page { long flags, compound_head, mapping, index, private, refcount, memcg, spare; };
struct counters { long packets, bytes; };
struct device { long id; struct counters *percpu_counters; };
struct operations { long version; struct point *(*find)(long); };

#define PER_CPU KEEP __attribute__((section(".data..percpu")))
#define SHIFTED(pointer, offset) ({ \
	unsigned long hidden; \
	__asm__("" : "=r"(hidden) : "0"(pointer)); \
	(__typeof__(pointer))(hidden + (offset)); \
})
#define TABLE_ENTRY(table, fields) ".pushsection " table ", \"a\"\n" fields "\n.popsection\n"

PER_CPU struct rq runqueues;
KEEP unsigned long __per_cpu_offset[64];
KEEP struct task_struct init_task;
KEEP struct page *zero_page;
KEEP char jump_key;

#ifdef __x86_64__
PER_CPU struct { struct task_struct *current_task; int preempt_count; } pcpu_hot;
PER_CPU unsigned long this_cpu_off;

#define READ_THIS_CPU(variable) ({ \
	__typeof__(variable) value; \
	__asm__("mov %%gs:%1, %0" : "=r"(value) : "m"(variable)); \
	value; \
})
#define current READ_THIS_CPU(pcpu_hot.current_task)
#define my_cpu_offset READ_THIS_CPU(this_cpu_off)
#define PAGE_ARRAY ((struct page *)0xffffea0000000000)
#define NOP ".byte 0x0f, 0x1f, 0x44, 0, 0"
#define TRAP "ud2"
#define LOAD "mov %1, %0"

__asm__(".text\nint3\n"
	".irp reg, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11\n"
	".globl __x86_indirect_thunk_\\reg\n"
	"__x86_indirect_thunk_\\reg: jmp *%\\reg\n"
	".endr\n"
	".globl __x86_return_thunk, __fentry__, __stack_chk_fail\n"
	"__x86_return_thunk: ret\n"
	"__fentry__: ret\n"
	"__stack_chk_fail: ud2\n"
	"__SCT__find: jmp find_point\n");

/* expect unless arm64: rq.clock */
SHAPE long shape_segment_operand(void) { return READ_THIS_CPU(runqueues.clock); }

/* expect unless arm64: device.percpu_counters, counters.bytes */
SHAPE void shape_segment_with_base(struct device *d)
{
	__asm__("incq %%gs:%0" : "+m"(d->percpu_counters->bytes));
}

extern __typeof__(find_point) __SCT__find;

/* clang does not describe the trampoline. */
/* expect unless arm64|clang: point.z */
SHAPE long shape_static_call(void) { return __SCT__find(1)->z; }
#else
#define READ_REGISTER(name) ({ \
	unsigned long value; \
	__asm__("mrs %0, " name : "=r"(value)); \
	value; \
})
#define current ((struct task_struct *)READ_REGISTER("sp_el0"))
#define my_cpu_offset READ_REGISTER("tpidr_el1")
#define PAGE_ARRAY ((struct page *)0xfffffdffc0000000)
#define NOP "nop"
#define TRAP "brk 0x800"
#define LOAD "ldr %0, %1"

__asm__(".text\n.globl __stack_chk_fail\n__stack_chk_fail: brk 0x800\n");
#endif

/* expect: task_struct.mm, mm_struct.total_vm, ?*.current_task */
SHAPE long shape_current(void) { return current->mm->total_vm; }

/* expect: rq.nr_running, ?scalar this_cpu_off */
SHAPE long shape_this_cpu_ptr(void) { return SHIFTED(&runqueues, my_cpu_offset)->nr_running; }

/* expect: rq.clock, scalar __per_cpu_offset */
SHAPE long shape_per_cpu_ptr(long cpu) { return SHIFTED(&runqueues, __per_cpu_offset[cpu])->clock; }

/* expect: device.percpu_counters, counters.bytes, ?scalar this_cpu_off */
SHAPE void shape_allocated_per_cpu(struct device *d)
{
	SHIFTED(d->percpu_counters, my_cpu_offset)->bytes++;
}

/* expect: page.mapping */
SHAPE long shape_pfn_to_page(unsigned long pfn) { return PAGE_ARRAY[pfn].mapping; }

/* The call is one of a retpoline on x86. */
/* expect: operations.find, point.y */
SHAPE long shape_indirect_call(struct operations *o) { return o->find(1)->y; }

/* expect: point.z */
SHAPE long shape_canary(void)
{
	struct point points[2];

	escape(points);
	return points[1].z;
}

struct sk_buff { struct sk_buff *next; char cb[48] __attribute__((aligned(8))); long len; };
struct tcp_skb_cb { int seq, end_seq; short segments, size; struct mm_struct *owner; };
struct gro_cb { int offset; short flush, count; long age; struct rq *queue; };
struct gso_cb { int mac_offset, level, checksum; short start; };

#define CB(tag, skb) ((struct tag *)(skb)->cb)

/* clang does not describe a struct that is only cast to. */
/* expect unless clang: tcp_skb_cb.seq, tcp_skb_cb.segments */
SHAPE long shape_control_block(struct sk_buff *skb)
{
	CB(tcp_skb_cb, skb)->segments = 1;
	return CB(tcp_skb_cb, skb)->seq;
}

/* expect unless clang: gro_cb.queue */
SHAPE void shape_control_block_by_pointee(struct sk_buff *skb, struct rq *queue)
{
	CB(gro_cb, skb)->queue = queue;
}

/* expect unless clang: gso_cb.checksum */
SHAPE void shape_control_block_at_end(struct sk_buff *skb)
{
	((struct gso_cb *)(skb->cb + 32))->checksum = 1;
}

struct route { int metrics[6]; };

/* Only the variable says what is copied. */
/* expect: sk_buff.cb, ?route.metrics */
SHAPE void shape_control_block_copied(struct sk_buff *skb)
{
	struct route route;

	__builtin_memcpy(&route, skb->cb, sizeof(route));
	escape(&route);
}

/* All three structs start with an int. */
/* expect: sk_buff.cb */
SHAPE int shape_control_block_undecided(struct sk_buff *skb) { return CB(gro_cb, skb)->offset; }

#ifdef __x86_64__
struct status { long a, b, c, d, e, f, g, h, i, j; };

/* This is how gcc 16 clears a struct. */
#define CLEAR(pointer) \
	__asm__ volatile("xor %%eax, %%eax\n1: mov %%eax, %%edx\nadd $32, %%eax\n" \
			 "movq $0, 8(%0, %%rdx)\ncmp $64, %%eax\njb 1b\nmovq $0, 8(%0, %%rax)" \
			 : : "r"(pointer) : "rax", "rdx", "memory")

/* expect unless arm64: status.b|f, status.j */
SHAPE void shape_counted_loop(struct status *status) { CLEAR(status); }

struct named_status { long a, b; char name[64]; };

/* The array would explain the index too, but the first turn is before it. */
/* expect unless arm64: named_status.b|name, named_status.name */
SHAPE void shape_counted_loop_into_array(struct named_status *status) { CLEAR(status); }

/* gcc 16 saves a register only on the path that needs it, which may be after many other stores. */
/* expect unless arm64: page.index, scalar zero_page */
SHAPE long shape_late_save(void)
{
	__asm__ volatile("sub $16, %%rsp\n.rept 40\npush %%rsi\npop %%rsi\n.endr\n"
			 "mov %%r15, 8(%%rsp)\nmov %%rsp, %%rdi\ncall escape\n"
			 "mov 8(%%rsp), %%r15\nadd $16, %%rsp"
			 : : : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "memory");
	return zero_page->index;
}
#endif

/* Only the table says that the code after the label can run. */
/* expect: task_struct.mm, mm_struct.total_vm */
SHAPE long shape_jump_label(struct task_struct *task)
{
	__asm__ goto("1: " NOP "\n" TABLE_ENTRY("__jump_table",
		     ".long 1b - ., %l0 - .\n.quad jump_key - .") : : : : enabled);
	return 0;
enabled:
	return task->mm->total_vm;
}

/* expect: task_struct.mm, mm_struct.total_vm, point.y */
SHAPE long shape_exception_fixup(struct task_struct *task, struct point *user)
{
	long value;

	__asm__ goto("1: " LOAD "\n" TABLE_ENTRY("__ex_table", ".long 1b - ., %l2 - ., 0")
		     : "=r"(value) : "m"(user->y) : : fault);
	return value;
fault:
	return task->mm->total_vm;
}

/* A warning traps, and then goes on. */
/* expect: task_struct.mm, mm_struct.total_vm */
SHAPE long shape_warning(struct task_struct *task)
{
	struct mm_struct *volatile *mm = &task->mm;

	__asm__ volatile("1: " TRAP "\n" TABLE_ENTRY("__bug_table", ".long 1b - ., 1") : : : "memory");
	return (*mm)->total_vm;
}
