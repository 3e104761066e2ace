// SPDX-License-Identifier: GPL-2.0-or-later
/* Two threads falsely share head and tail, truly share done, and never write limit. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

struct queue {
	atomic_long head;
	atomic_long tail;
	_Alignas(64) atomic_long done;
	_Alignas(64) long limit;
};

static void *produce(void *arg)
{
	struct queue *queue = arg;

	while (queue->head++ < queue->limit)
		queue->done++;
	return NULL;
}

static void *consume(void *arg)
{
	struct queue *queue = arg;

	while (queue->tail++ < queue->limit)
		queue->done++;
	return NULL;
}

int main(void)
{
	struct queue *queue = aligned_alloc(64, sizeof(*queue));
	pthread_t producer, consumer;

	*queue = (struct queue){ .limit = 20000000 };
	pthread_create(&producer, NULL, produce, queue);
	pthread_create(&consumer, NULL, consume, queue);
	pthread_join(producer, NULL);
	pthread_join(consumer, NULL);
	printf("%ld\n", (long)queue->done);
	return 0;
}
