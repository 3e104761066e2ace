// SPDX-License-Identifier: GPL-2.0-or-later
/* Single x86 idioms, which intrinsics pin down whatever the vectoriser would choose. */
#pragma GCC target("avx512f,avx512vl,avx512dq")
#include <immintrin.h>

/* Only gcc builds this, but clang-tidy reads it. */
#ifdef __clang__
#define __builtin_ia32_gathersiv4si __builtin_ia32_gatherd_d
#endif

struct quad {
	int a, b, c, d;
};

struct ends {
	struct quad *first;
	struct ends *next;
};

void take_vector(__m128i vector);
void take_pointer(void *pointer);

static __m128i load(const void *from)
{
	__m128i vector = _mm_loadu_si128(from);

	/* This keeps the compiler from making the load narrower. */
	asm("" : "+x"(vector));
	return vector;
}

/* expect: quad.b|d */
long shape_shuffled(const struct quad *quad)
{
	return _mm_cvtsi128_si64(_mm_shuffle_epi32(load(quad), 0x0d));
}

/* expect: quad.a|d */
long shape_into_next_element(const struct quad *quads, long i)
{
	return _mm_cvtsi128_si64(_mm_srli_si128(load(&quads[i].c), 4));
}

/* expect: quad.c */
__m128i shape_masked_by_and(const struct quad *quad)
{
	return _mm_and_si128(load(quad), _mm_set_epi32(0, -1, 0, 0));
}

/* expect: quad.b|c */
void shape_masked_store(struct quad *quad, __m128i vector)
{
	_mm_mask_storeu_epi32(quad, 6, vector);
}

/* expect: quad.a|b|c|d */
int shape_unknown_indexes(const struct quad *quad, __m128i indexes)
{
	return _mm_cvtsi128_si32(_mm_shuffle_epi8(load(quad), indexes));
}

/* expect: quad.a|b|c|d */
void shape_passed_on(const struct quad *quad)
{
	take_vector(_mm_add_epi32(load(quad), _mm_set1_epi32(1)));
}

/* expect: quad.d */
int shape_spilled(const struct quad *quad)
{
	__m128i vector = load(quad);

	take_pointer(0);
	asm("" : "+x"(vector));
	return _mm_extract_epi32(vector, 3);
}

/* expect: quad.a|b|c|d */
void shape_copied(struct quad *to, const struct quad *from)
{
	_mm_storeu_si128((void *)to, load(from));
}

/* expect: ends.next, ends.first */
void *shape_extracted(const struct ends *ends)
{
	return *(void **)_mm_extract_epi64(load(ends), 1);
}

/* expect: quad.c */
__m128i shape_gathered(const struct quad *quads, __m128i picks)
{
	return _mm_i32gather_epi32(&quads->c, _mm_slli_epi32(picks, 2), 4);
}

/* expect: ?(unknown), ?scalar * */
__m128i shape_gathered_anywhere(const struct quad *quads, __m128i picks)
{
	return _mm_i32gather_epi32(&quads->c, picks, 4);
}

union number {
	int whole;
	float real;
};

/* expect: number.whole|real */
__v4si shape_gathered_arms(const union number *numbers, __m128i picks)
{
	asm("" : "+x"(picks));
	return __builtin_ia32_gathersiv4si((__v4si){}, (const void *)numbers, (__v4si)picks,
					   (__v4si){ -1, -1, -1, -1 }, 4);
}
