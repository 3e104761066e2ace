// SPDX-License-Identifier: GPL-2.0-or-later
/* A fixed amount of work for a recorder to slow down. It prints the CPU time that it took. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define NODE_COUNT 1024

struct node {
	struct node *next;
	unsigned long visits;
} nodes[NODE_COUNT];

int main(int argc, char **argv)
{
	struct node *node = nodes;

	for (int i = 0; i < NODE_COUNT; i++)
		nodes[i].next = &nodes[(i * 5 + 1) % NODE_COUNT];
	for (long steps = strtol(argv[1], NULL, 10); steps > 0; steps--, node = node->next)
		node->visits++;
	printf("%f\n", (double)clock() / CLOCKS_PER_SEC);
	return 0;
}
