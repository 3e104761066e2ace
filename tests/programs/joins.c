// SPDX-License-Identifier: GPL-2.0-or-later
/* Joins that a load falls into. The assembly keeps each compiler from laying them out anew. */
struct entry {
	long key;
	struct entry *next;
};

__attribute__((noinline)) struct entry *find(struct entry **bucket, long key)
{
	struct entry *entry;

	__asm__("mov %2, %0; shr $3, %0; mov (%1,%0,8), %0\n"
		"1: test %0, %0; je 2f; cmp %2, (%0); je 2f; mov 8(%0), %0; jmp 1b; 2:"
		: "=&r"(entry)
		: "r"(bucket), "r"(key)
		: "memory");
	return entry;
}

__attribute__((noinline)) long biased(struct entry *entry, long flag)
{
	__asm__("add %0, %0; test %0, %0; je 1f; mov (%1), %0; 1: inc %0"
		: "+r"(flag)
		: "r"(entry)
		: "memory");
	return flag;
}

int main(void)
{
	return 0;
}
