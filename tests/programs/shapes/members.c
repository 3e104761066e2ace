// SPDX-License-Identifier: GPL-2.0-or-later
/* From bytes to members: nesting, arrays, unions, bit-fields, and every kind of storage. */
#include "shapes.h"

struct box { long id; struct point min, max; };
struct flags { long id; unsigned ready : 1, mode : 3, rest : 4, level : 5; };
struct value { long tag; union { long integer; double real; } as; };
struct cursor { long tag; union { char byte; long word; }; };
struct packet { long id; struct { int source, target; }; };
struct message { long length; int words[]; };
struct table { long count; struct point rows[]; };
struct histogram { long total; int buckets[16]; long overflow; };
struct cell { int alive, age; };
struct grid { long generation; struct cell cells[8][8]; };
struct particle { long id, mass, charge, spin, energy; };
struct handle { long id, refs; };
struct stats { long hits, misses; };
struct text { long length; char *bytes; };
struct __attribute__((packed)) header { char kind; long length; };
typedef struct handle handle_t;
typedef const handle_t *handle_ref;
typedef struct { long width, height; } extent_t;

KEEP struct stats global_stats;
KEEP struct particle global_particles[8];
KEEP long global_total;
KEEP struct point *global_pointer;
KEEP _Thread_local struct stats thread_stats;
KEEP static struct handle first_handle;
KEEP static struct cell first_cell;
extern struct job first_job;

/* expect: point.y */
SHAPE long shape_plain(struct point *p) { return p->y; }

/* expect: box.max.y */
SHAPE long shape_nested(struct box *b) { return b->max.y; }

/* expect: packet.target */
SHAPE int shape_anonymous(struct packet *p) { return p->target; }

/* expect: header.length */
SHAPE long shape_packed(struct header *h) { return h->length; }

/* expect: handle.refs */
SHAPE long shape_typedef_chain(handle_ref h) { return h->refs; }

/* expect: extent_t.height */
SHAPE long shape_typedef_only(extent_t *e) { return e->height; }

/* The mask, not the offset, tells it from its neighbours. */
/* expect: flags.mode */
SHAPE unsigned shape_bit_field(struct flags *f) { return f->mode; }

/* expect: flags.level */
SHAPE unsigned shape_bit_field_in_next_byte(struct flags *f) { return f->level; }

/* expect: flags.ready */
SHAPE void shape_bit_field_set(struct flags *f) { f->ready = 1; }

/* expect: flags.mode */
SHAPE void shape_bit_field_assigned(struct flags *f, unsigned mode) { f->mode = mode; }

/* expect: flags.ready */
SHAPE void shape_bit_field_tested(struct flags *f) { if (f->ready) pause_here(); }

/* expect: value.as.real */
SHAPE double shape_union_by_class(struct value *v, double scale) { return v->as.real * scale; }

/* expect: cursor.byte */
SHAPE void shape_union_by_width(struct cursor *c) { c->byte = 1; }

/* expect: message.words */
SHAPE int shape_flexible(struct message *m, long i) { return m->words[i]; }

/* expect: table.rows[].z */
SHAPE long shape_flexible_far(struct table *t) { return t->rows[9].z; }

/* expect: histogram.buckets */
SHAPE int shape_member_array(struct histogram *h, long i) { return h->buckets[i]; }

/* The displacement alone points to the member before. */
/* expect: histogram.buckets */
SHAPE int shape_index_minus_one(struct histogram *h, long i) { return h->buckets[i - 1]; }

/* expect: grid.cells[].age */
SHAPE int shape_array_2d(struct grid *g, long row, long col) { return g->cells[row][col].age; }

/* expect: particle.charge */
SHAPE long shape_indexed(struct particle *p, int i) { return p[i].charge; }

/* expect: particle.mass */
SHAPE long shape_next_element(struct particle *p) { return p[1].mass; }

/* expect: particle.spin */
SHAPE long shape_previous_element(struct particle *p) { return p[-1].spin; }

/* One vector access, one pair, or one access for each. */
/* expect: stats.hits*, ?stats.misses */
SHAPE void shape_struct_copy(struct stats *to, const struct stats *from) { *to = *from; }

/* expect: point.y*, ?point.z */
SHAPE void shape_merged_stores(struct point *p) { p->y = p->z = 0; }

/* expect: handle.refs */
SHAPE long shape_atomic_add(struct handle *h) { return __atomic_add_fetch(&h->refs, 1, 5); }

/* expect: handle.refs */
SHAPE long shape_acquire(struct handle *h) { return __atomic_load_n(&h->refs, __ATOMIC_ACQUIRE); }

/* expect: box.max.z */
SHAPE long shape_read_once(struct box *b) { return *(volatile long *)&b->max.z; }

/* expect: stats.misses */
SHAPE long shape_global(void) { return global_stats.misses; }

/* expect: job.priority */
SHAPE long shape_global_of_another_unit(void) { return first_job.priority; }

/* expect: particle.energy */
SHAPE long shape_global_array(long i) { return global_particles[i].energy; }

/* On arm64, gcc reaches both from one section anchor. */
/* expect: handle.refs, cell.age */
SHAPE long shape_neighbouring_statics(void) { return first_handle.refs + first_cell.age; }

/* expect: stats.misses */
SHAPE struct stats *shape_function_static(long n)
{
	static struct stats local_stats;

	local_stats.misses = n;
	return &local_stats;
}

/* expect: stats.misses */
SHAPE long shape_thread_local(void) { return thread_stats.misses; }

/* expect: point.z */
SHAPE void shape_local(long n)
{
	struct point local;

	local.z = n;
	escape(&local);
}

/* expect: cell.age */
SHAPE int shape_local_array(long i)
{
	struct cell cells[8];

	escape(cells);
	return cells[i].age;
}

/* expect: scalar global_total */
SHAPE long shape_scalar_global(void) { return global_total; }

/* expect: scalar counter */
SHAPE void shape_scalar_parameter(int *counter) { ++*counter; }

/* expect: text.bytes, scalar text.bytes */
SHAPE char shape_scalar_from_member(struct text *t, long i) { return t->bytes[i]; }

/* expect: scalar global_pointer, point.y */
SHAPE long shape_global_pointer(void) { return global_pointer->y; }

/* expect: flags.rest */
SHAPE void shape_bit_field_cleared(struct flags *f) { f->rest = 0; }

/* expect: flags.mode */
SHAPE void shape_bit_field_incremented(struct flags *f) { f->mode++; }

/* expect: histogram.buckets */
SHAPE long shape_vectorised(struct histogram *h)
{
	int sum = 0;

	for (int i = 0; i < 16; i++)
		sum += h->buckets[i];
	return sum;
}

/* expect: handle.refs */
SHAPE void shape_exchange(struct handle *h) { __sync_val_compare_and_swap(&h->refs, 0, 1); }
