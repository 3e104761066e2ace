// SPDX-License-Identifier: GPL-2.0-or-later
/* Loops that compilers vectorise: with gathers, or with wide loads of which they keep a part. */

struct order {
	long id;
	double price;
	int quantity, side;
	long stamp;
	char venue[32];
};

struct particle {
	float x, y, z, vx, vy, vz, mass;
	int kind;
};

struct triple {
	double x, y, z;
};

struct entry {
	int key, value;
};

struct pixel {
	unsigned char red, green, blue, alpha;
};

struct fill {
	struct order *order;
	long weight;
};

struct columns {
	long count;
	float *x, *dx;
};

/* expect: order.side */
long shape_strided(const struct order *orders, long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++)
		sum += orders[i].side;
	return sum;
}

/* expect: order.stamp, scalar * */
long shape_indexed(const struct order *orders, const int *picks, long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++)
		sum += orders[picks[i]].stamp;
	return sum;
}

/* expect: triple.z, scalar * */
void shape_indexed_by_odd_size(double *restrict out, const struct triple *triples,
			       const unsigned int *picks, long count)
{
	for (long i = 0; i < count; i++)
		out[i] = triples[picks[i]].z;
}

/* expect: order.stamp, scalar * */
long shape_pointers(struct order **orders, long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++)
		sum += orders[i]->stamp;
	return sum;
}

/* expect: fill.order, order.quantity */
long shape_pointer_members(const struct fill *fills, long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++)
		sum += fills[i].order->quantity;
	return sum;
}

/* expect: order.quantity */
void shape_scatter(struct order *orders, int count)
{
	for (int i = 0; i < count; i++)
		orders[i].quantity = i;
}

/* expect: ?order.quantity, ?order.side, ?order.quantity|side */
long shape_filter(const struct order *orders, long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++) {
		if (orders[i].side)
			sum += orders[i].quantity;
	}
	return sum;
}

/* expect: entry.value */
int shape_every_other(const struct entry *entries, int count)
{
	int sum = 0;

	for (int i = 0; i < count; i++)
		sum += entries[i].value;
	return sum;
}

/* expect: triple.y, scalar * */
void shape_every_third(double *restrict out, const struct triple *triples, long count)
{
	for (long i = 0; i < count; i++)
		out[i] = triples[i].y * 2;
}

/* expect: ?triple.x, ?triple.z, ?triple.x|z, scalar * */
void shape_two_of_three(double *restrict out, const struct triple *triples, long count)
{
	for (long i = 0; i < count; i++)
		out[i] = triples[i].x * triples[i].z;
}

/* expect: ?particle.vx, ?particle.mass, ?particle.vx|mass, scalar * */
void shape_two_of_eight(float *restrict out, const struct particle *particles, int count)
{
	for (int i = 0; i < count; i++)
		out[i] = particles[i].vx * particles[i].mass;
}

/* expect: particle.kind */
int shape_compared(const struct particle *particles, int count)
{
	int found = 0;

	for (int i = 0; i < count; i++)
		found += particles[i].kind == 3;
	return found;
}

/* expect: pixel.green */
unsigned int shape_bytes(const struct pixel *pixels, long count)
{
	unsigned int sum = 0;

	for (long i = 0; i < count; i++)
		sum += pixels[i].green;
	return sum;
}

/* expect: ?entry.key, ?entry.value, ?entry.key|value */
void shape_all_members(struct entry *entries, long count)
{
	for (long i = 0; i < count; i++) {
		entries[i].key += 1;
		entries[i].value += 2;
	}
}

/* expect: columns.count, columns.x*, ?columns.dx, scalar columns.x, scalar columns.dx */
void shape_columns(struct columns *columns)
{
	for (long i = 0; i < columns->count; i++)
		columns->x[i] += columns->dx[i];
}

/* expect: particle.kind */
int shape_one_bit(const struct particle *particles, int count)
{
	int found = 0;

	for (int i = 0; i < count; i++)
		found += particles[i].kind & 1;
	return found;
}

/* expect: triple.y */
double shape_down_a_column(const struct triple *cells, long width, long height)
{
	double sum = 0;

	for (long row = 0; row < height; row++)
		sum += cells[row * width].y;
	return sum;
}

/* expect: order.side, order.price, ?order.price|side */
double shape_unrolled_test(const struct order *orders, int count)
{
	double sum = 0;

	for (int i = 0; i < count; i++) {
		if (orders[i].side & 1)
			sum += orders[i].price;
	}
	return sum;
}
