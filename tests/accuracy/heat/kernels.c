// SPDX-License-Identifier: GPL-2.0-or-later
/* Hot loops of C programs. witness.h explains how each describes its data. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/accuracy/heat/witness.h"

#define MANY 200000
#define SOME 20000
#define NEW(pointer, count) ((pointer) = calloc(count, sizeof(*(pointer))))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Visits each of SOME numbers once, out of order. */
static int scattered(int i)
{
	return (int)(i * 7919L % SOME);
}

static uint32_t hash_text(const char *text)
{
	uint32_t hash = 2166136261U;

	while (*text)
		hash = (hash ^ (unsigned char)*text++) * 16777619U;
	return hash;
}

struct vec3 {
	float x, y, z;
};

struct body {
	struct vec3 position, velocity;
	float mass;
	int flags;
};

static NOINLINE void move_bodies(struct body *bodies, int count, float dt)
{
	for (int i = 0; i < count; i++) {
		bodies[i].position.x += bodies[i].velocity.x * dt;
		bodies[i].position.y += bodies[i].velocity.y * dt;
		bodies[i].position.z += bodies[i].velocity.z * dt;
	}
}

static void array_of_structs(void)
{
	struct body *bodies;

	OWN_AS(body, NEW(bodies, MANY), MANY, "bodies");
	while (heat_running(__func__))
		move_bodies(bodies, MANY, 0.01f);
}

struct sale {
	long id;
	int quantity, price;
	short region;
	char note[22];
};

static NOINLINE long revenue(const struct sale *sales, size_t count, int region)
{
	long total = 0;

	for (size_t i = 0; i < count; i++)
		if (sales[i].region == region)
			total += (long)sales[i].quantity * sales[i].price;
	return total;
}

static void filtered_sum(void)
{
	struct sale *sales;

	OWN_AS(sale, NEW(sales, MANY), MANY, "sales");
	for (int i = 0; i < MANY; i++)
		sales[i] = (struct sale){ i, i % 9, i % 100, (short)(heat_random() % 4) };
	while (heat_running(__func__))
		heat_keep(revenue(sales, MANY, (int)heat_random() % 4));
}

struct particles {
	size_t count;
	float *x, *y, *dx, *dy;
};

static NOINLINE void drift(struct particles *p, float dt)
{
	for (size_t i = 0; i < p->count; i++) {
		p->x[i] += p->dx[i] * dt;
		p->y[i] += p->dy[i] * dt;
	}
}

static void columns(void)
{
	struct particles particles = { MANY };

	OWN_AS(particles, &particles, 1, "particles");
	OWN(NEW(particles.x, MANY), MANY, "particles.x");
	OWN(NEW(particles.y, MANY), MANY, "particles.y");
	OWN(NEW(particles.dx, MANY), MANY, "particles.dx");
	OWN(NEW(particles.dy, MANY), MANY, "particles.dy");
	while (heat_running(__func__))
		drift(&particles, 0.01f);
}

struct layer {
	int inputs, outputs;
	int16_t *weights, *activations;
	int *sums;
};

static NOINLINE int dot(const int16_t *a, const int16_t *b, int length)
{
	int sum = 0;

	for (int i = 0; i < length; i++)
		sum += a[i] * b[i];
	return sum;
}

static NOINLINE void forward(struct layer *l)
{
	for (int row = 0; row < l->outputs; row++)
		l->sums[row] = dot(l->weights + (size_t)row * l->inputs, l->activations, l->inputs);
}

static void helper_on_columns(void)
{
	struct layer layer = { 2048, 1024 };

	OWN_AS(layer, &layer, 1, "layer");
	OWN(NEW(layer.weights, 2048UL * 1024), 2048UL * 1024, "layer.weights");
	OWN(NEW(layer.activations, 2048), 2048, "layer.activations");
	OWN(NEW(layer.sums, 1024), 1024, "layer.sums");
	memset(layer.weights, 1, sizeof(int16_t) * 2048 * 1024);
	while (heat_running(__func__))
		forward(&layer);
}

struct matrix {
	size_t rows, columns;
	double *cells;
};

static NOINLINE void multiply(struct matrix *c, const struct matrix *a, const struct matrix *b)
{
	for (size_t i = 0; i < a->rows; i++)
		for (size_t k = 0; k < a->columns; k++)
			for (size_t j = 0; j < b->columns; j++)
				c->cells[i * c->columns + j] +=
					a->cells[i * a->columns + k] * b->cells[k * b->columns + j];
}

static void matrix_product(void)
{
	struct matrix *matrices;

	OWN_AS(matrix, NEW(matrices, 3), 3, "matrices");
	for (int i = 0; i < 3; i++) {
		matrices[i].rows = matrices[i].columns = 256;
		OWN(NEW(matrices[i].cells, 65536), 65536, "matrix.cells; matrices");
	}
	while (heat_running(__func__))
		multiply(&matrices[0], &matrices[1], &matrices[2]);
}

#define SIDE 512
static float temperature[SIDE][SIDE], smoothed[SIDE][SIDE];

static NOINLINE void smooth(void)
{
	for (int y = 1; y < SIDE - 1; y++)
		for (int x = 1; x < SIDE - 1; x++)
			smoothed[y][x] = (temperature[y - 1][x] + temperature[y + 1][x] +
					  temperature[y][x - 1] + temperature[y][x + 1]) /
					 4;
}

static void global_stencil(void)
{
	OWN(temperature, SIDE, "temperature");
	OWN(smoothed, SIDE, "smoothed");
	while (heat_running(__func__))
		smooth();
}

struct pixel {
	uint8_t red, green, blue, alpha;
};

struct picture {
	int width, height;
	struct pixel **lines;
	uint8_t *grey;
};

static NOINLINE void to_grey(struct picture *p)
{
	int width = p->width;

	for (int y = 0; y < p->height; y++) {
		const struct pixel *in = p->lines[y];
		uint8_t *out = p->grey + (size_t)y * width;

		for (int x = 0; x < width; x++)
			out[x] = (in[x].red * 77 + in[x].green * 150 + in[x].blue * 29) >> 8;
	}
}

static void image_rows(void)
{
	struct picture picture = { 1024, 1024 };

	OWN_AS(picture, &picture, 1, "picture");
	OWN(NEW(picture.lines, 1024), 1024, "picture.lines");
	OWN(NEW(picture.grey, 1 << 20), 1 << 20, "picture.grey");
	for (int y = 0; y < picture.height; y++)
		OWN_AS(pixel, NEW(picture.lines[y], 1024), 1024, "picture.lines");
	while (heat_running(__func__))
		to_grey(&picture);
}

struct graph {
	int *first_edge, *targets;
	double *rank, *next_rank;
};

static NOINLINE void spread_rank(struct graph *g, int vertices)
{
	for (int v = 0; v < vertices; v++) {
		double sum = 0;

		for (int e = g->first_edge[v]; e < g->first_edge[v + 1]; e++)
			sum += g->rank[g->targets[e]];
		g->next_rank[v] = 0.15 + 0.85 * sum;
	}
}

static void sparse_graph(void)
{
	struct graph graph;

	OWN_AS(graph, &graph, 1, "graph");
	OWN(NEW(graph.first_edge, MANY + 1), MANY + 1, "graph.first_edge");
	OWN(NEW(graph.targets, MANY * 6UL), MANY * 6UL, "graph.targets");
	OWN(NEW(graph.rank, MANY), MANY, "graph.rank");
	OWN(NEW(graph.next_rank, MANY), MANY, "graph.next_rank");
	for (int v = 0; v < MANY; v++) {
		graph.first_edge[v + 1] = graph.first_edge[v] + v % 7;
		graph.rank[v] = 1;
	}
	for (int e = 0; e < MANY * 6; e++)
		graph.targets[e] = (int)(heat_random() % MANY);
	while (heat_running(__func__))
		spread_rank(&graph, MANY);
}

struct entry {
	struct entry *next;
	char *key;
	uint32_t hash;
	long value;
};

struct dictionary {
	struct entry **buckets;
	uint32_t mask;
};

static NOINLINE struct entry *look_up(const struct dictionary *d, const char *text)
{
	uint32_t hash = hash_text(text);

	for (struct entry *e = d->buckets[hash & d->mask]; e; e = e->next)
		if (e->hash == hash && !strcmp(e->key, text))
			return e;
	return NULL;
}

static void chained_table(void)
{
	struct dictionary dictionary = { .mask = 8191 };
	char wanted[32];

	OWN_AS(dictionary, &dictionary, 1, "dictionary");
	OWN(wanted, sizeof(wanted), "wanted");
	OWN(NEW(dictionary.buckets, 8192), 8192, "dictionary.buckets");
	for (int i = 0; i < SOME; i++) {
		struct entry *e, **bucket;

		OWN_AS(entry, NEW(e, 1), 1, "dictionary.buckets entry.next");
		OWN(NEW(e->key, 32), 32, "entry.key; dictionary.buckets entry.next");
		snprintf(e->key, 32, "key%c%c%c", 'A' + i % 32, 'A' + i / 32 % 32, 'A' + i / 1024);
		e->hash = hash_text(e->key);
		bucket = &dictionary.buckets[e->hash & dictionary.mask];
		e->next = *bucket;
		*bucket = e;
	}
	strcpy(wanted, "key...");
	while (heat_running(__func__)) {
		for (int i = 0; i < SOME; i++) {
			int n = scattered(i);

			wanted[3] = (char)('A' + n % 32);
			wanted[4] = (char)('A' + n / 32 % 32);
			wanted[5] = (char)('A' + n / 1024);
			look_up(&dictionary, wanted)->value++;
		}
	}
}

struct slot {
	uint64_t key, count;
};

struct counter_table {
	struct slot *slots;
	size_t capacity;
};

static void count_key(struct counter_table *t, uint64_t key)
{
	size_t i = (key * 0x9e3779b97f4a7c15 >> 32) & (t->capacity - 1);

	while (t->slots[i].key && t->slots[i].key != key)
		i = (i + 1) & (t->capacity - 1);
	t->slots[i].key = key;
	t->slots[i].count++;
}

static void open_addressing(void)
{
	struct counter_table *table;

	OWN_AS(counter_table, NEW(table, 1), 1, "table");
	table->capacity = 1 << 19;
	OWN_AS(slot, NEW(table->slots, 1 << 19), 1 << 19, "counter_table.slots table.slots; table");
	while (heat_running(__func__))
		for (uint64_t key = 1; key < MANY; key++)
			count_key(table, key * key);
}

struct link {
	struct link *next, *previous;
};

struct job {
	long deadline;
	char title[64];
	struct link queue;
	int priority;
};

struct scheduler {
	long now;
	struct link runnable;
};

static NOINLINE long count_late(struct scheduler *s)
{
	long late = 0;

	for (struct link *at = s->runnable.next; at != &s->runnable; at = at->next) {
		struct job *job = container_of(at, struct job, queue);

		if (job->deadline < s->now)
			late += job->priority;
	}
	return late;
}

static void intrusive_list(void)
{
	struct scheduler scheduler = { 50, { &scheduler.runnable, &scheduler.runnable } };
	struct job *jobs;

	OWN_AS(scheduler, &scheduler, 1, "scheduler");
	OWN_AS(job, NEW(jobs, SOME), SOME, "jobs scheduler.runnable link.next; job.queue");
	for (int i = 0; i < SOME; i++) {
		struct job *job = &jobs[scattered(i)];

		job->deadline = i % 100;
		job->queue = (struct link){ scheduler.runnable.next, &scheduler.runnable };
		job->queue.next->previous = scheduler.runnable.next = &job->queue;
	}
	while (heat_running(__func__))
		heat_keep(count_late(&scheduler));
}

struct branch {
	struct branch *left, *right;
};

struct extent {
	unsigned long start, length;
	char owner[40];
	struct branch by_start;
};

struct volume {
	struct branch *root;
};

static NOINLINE struct branch **find_place(struct volume *v, unsigned long start)
{
	struct branch **place = &v->root;

	while (*place) {
		struct extent *e = container_of(*place, struct extent, by_start);

		if (start == e->start)
			break;
		place = start < e->start ? &(*place)->left : &(*place)->right;
	}
	return place;
}

static void intrusive_tree(void)
{
	struct volume volume = { NULL };
	struct extent *extents;

	OWN_AS(volume, &volume, 1, "volume");
	OWN_AS(extent, NEW(extents, SOME), SOME,
	       "extents volume.root; branch.left branch.right extent.by_start");
	for (int i = 0; i < SOME; i++) {
		extents[i].start = heat_random();
		*find_place(&volume, extents[i].start) = &extents[i].by_start;
	}
	while (heat_running(__func__))
		for (int i = 0; i < SOME; i++)
			heat_keep(!*find_place(&volume, extents[scattered(i)].start));
}

struct shard {
	long hits;
	pthread_mutex_t lock;
	long bytes;
	pthread_rwlock_t settings_lock;
	int limit;
};

static NOINLINE void account(struct shard *s, int size)
{
	pthread_rwlock_rdlock(&s->settings_lock);
	size = size < s->limit ? size : s->limit;
	pthread_rwlock_unlock(&s->settings_lock);
	pthread_mutex_lock(&s->lock);
	s->hits++;
	s->bytes += size;
	pthread_mutex_unlock(&s->lock);
}

static void library_locks(void)
{
	struct shard *shards;

	OWN_AS(shard, NEW(shards, SOME), SOME, "shards");
	for (int i = 0; i < SOME; i++) {
		pthread_mutex_init(&shards[i].lock, NULL);
		pthread_rwlock_init(&shards[i].settings_lock, NULL);
	}
	while (heat_running(__func__))
		for (int i = 0; i < SOME; i++)
			account(&shards[scattered(i)], i);
}

struct connection {
	int socket;
	atomic_int busy;
	long requests;
	atomic_long references;
};

static NOINLINE void spin_lock(atomic_int *word)
{
	while (atomic_exchange_explicit(word, 1, memory_order_acquire))
		;
}

static void own_locks(void)
{
	struct connection *connections;

	OWN_AS(connection, NEW(connections, SOME), SOME, "connections");
	while (heat_running(__func__)) {
		for (int i = 0; i < SOME; i++) {
			struct connection *c = &connections[scattered(i)];

			atomic_fetch_add(&c->references, 1);
			spin_lock(&c->busy);
			c->requests++;
			atomic_store_explicit(&c->busy, 0, memory_order_release);
		}
	}
}

struct packet {
	size_t length;
	char payload[1016];
};

struct stream {
	char *buffer;
	size_t used;
};

static NOINLINE void append(struct stream *s, const struct packet *p)
{
	memcpy(s->buffer + s->used, p->payload, p->length);
	s->used += p->length;
}

static void copy_members(void)
{
	struct stream stream;
	struct packet *packets;

	OWN_AS(stream, &stream, 1, "stream");
	OWN(NEW(stream.buffer, SOME * 1016UL), SOME * 1016UL, "stream.buffer");
	OWN_AS(packet, NEW(packets, SOME), SOME, "packets");
	for (int i = 0; i < SOME; i++)
		packets[i].length = 100 + heat_random() % 900;
	memset(stream.buffer, 1, SOME * 1016UL);
	while (heat_running(__func__)) {
		stream.used = 0;
		for (int i = 0; i < SOME; i++)
			append(&stream, &packets[scattered(i)]);
	}
}

struct document {
	char *title;
	size_t digest_size;
	unsigned char digest[64];
};

static NOINLINE long compare_documents(const struct document *a, const struct document *b)
{
	return memcmp(a->digest, b->digest, a->digest_size) ? 0 : (long)strlen(a->title);
}

static void compare_members(void)
{
	struct document *documents;

	OWN_AS(document, NEW(documents, SOME), SOME, "documents");
	for (int i = 0; i < SOME; i++) {
		documents[i].digest_size = 64;
		OWN(NEW(documents[i].title, 256), 256, "document.title; documents");
		memset(documents[i].title, 'a', 100 + heat_random() % 100);
	}
	while (heat_running(__func__))
		for (int i = 0; i < SOME; i++)
			heat_keep(compare_documents(&documents[scattered(i)], &documents[i]));
}

struct frame {
	uint32_t *colours;
	float *depths;
	size_t size;
};

static NOINLINE void clear_frame(struct frame *f)
{
	memset(f->colours, 0, f->size * sizeof(*f->colours));
	for (size_t i = 0; i < f->size; i++)
		f->depths[i] = 1;
}

static void clear_buffers(void)
{
	struct frame frame = { .size = MANY };

	OWN_AS(frame, &frame, 1, "frame");
	OWN(NEW(frame.colours, MANY), MANY, "frame.colours");
	OWN(NEW(frame.depths, MANY), MANY, "frame.depths");
	while (heat_running(__func__))
		clear_frame(&frame);
}

struct alarm {
	long expires;
	void *argument;
};

struct alarm_heap {
	struct alarm *items;
	size_t count;
};

static NOINLINE void postpone_first(struct alarm_heap *h, long delay)
{
	struct alarm moved = h->items[0];
	size_t at = 0;

	moved.expires += delay;
	for (size_t child; (child = 2 * at + 1) < h->count; at = child) {
		if (child + 1 < h->count && h->items[child + 1].expires < h->items[child].expires)
			child++;
		if (moved.expires <= h->items[child].expires)
			break;
		h->items[at] = h->items[child];
	}
	h->items[at] = moved;
}

static void binary_heap(void)
{
	struct alarm_heap heap = { .count = MANY };

	OWN_AS(alarm_heap, &heap, 1, "heap");
	OWN_AS(alarm, NEW(heap.items, MANY), MANY, "alarm_heap.items heap.items");
	while (heat_running(__func__))
		for (int i = 0; i < 1000; i++)
			postpone_first(&heap, heat_random());
}

struct encoder {
	const unsigned char *input;
	size_t size;
	uint32_t frequencies[256];
	uint32_t checksum;
};

static uint32_t crc_table[256];

static NOINLINE void scan_input(struct encoder *e)
{
	for (const unsigned char *at = e->input; at < e->input + e->size; at++) {
		e->frequencies[*at]++;
		e->checksum = crc_table[(e->checksum ^ *at) & 255] ^ e->checksum >> 8;
	}
}

static void byte_tables(void)
{
	struct encoder *encoder;
	unsigned char *text;

	OWN(crc_table, 256, "crc_table");
	OWN(NEW(text, MANY), MANY, "encoder.input text");
	OWN_AS(encoder, NEW(encoder, 1), 1, "encoder");
	for (int i = 0; i < MANY; i++)
		crc_table[i % 256] = text[i] = heat_random();
	encoder->input = text;
	encoder->size = MANY;
	while (heat_running(__func__))
		scan_input(encoder);
}

struct player {
	int score, team;
	char name[24];
};

static int by_score(const void *left, const void *right)
{
	const struct player *a = *(struct player *const *)left, *b = *(struct player *const *)right;

	return (a->score > b->score) - (a->score < b->score);
}

static void sort_with_callback(void)
{
	struct player *players, **ranking;

	OWN_AS(player, NEW(players, SOME), SOME, "players ranking");
	OWN(NEW(ranking, SOME), SOME, "ranking");
	for (int i = 0; i < SOME; i++)
		ranking[i] = &players[i];
	while (heat_running(__func__)) {
		for (int i = 0; i < SOME; i++)
			players[i].score = (int)heat_random();
		qsort(ranking, SOME, sizeof(struct player *), by_score);
	}
}

int main(void)
{
	static void (*const kernels[])(void) = {
		array_of_structs, filtered_sum,	   columns,	   helper_on_columns,
		matrix_product,	  global_stencil,  image_rows,	   sparse_graph,
		chained_table,	  open_addressing, intrusive_list, intrusive_tree,
		library_locks,	  own_locks,	   copy_members,   compare_members,
		clear_buffers,	  binary_heap,	   byte_tables,	   sort_with_callback,
	};

	for (size_t i = 0; i < sizeof(kernels) / sizeof(*kernels); i++)
		kernels[i]();
	return 0;
}
