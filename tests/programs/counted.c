// SPDX-License-Identifier: GPL-2.0-or-later
/* Five reads of one member and five writes of another, with a call between them in one round. */
struct tally {
	volatile long before, after;
} tally;

volatile int rounds = 5;

__attribute__((noipa)) void pause_here(void)
{
}

int main(void)
{
	for (int i = 0; i < rounds; i++) {
		if (__builtin_expect(tally.before + i == 1, 1))
			pause_here();
		tally.after = i;
	}
	return 0;
}
