// SPDX-License-Identifier: GPL-2.0-or-later
// Forms of new and delete. With -DALLOCATOR it is a library whose operators never call malloc.
#include <cstdint>
#include <new>

#ifdef ALLOCATOR
alignas(64) static char arena[1 << 16];
static std::size_t used;

void *operator new(std::size_t size)
{
	if (size > sizeof(arena) - used)
		throw std::bad_alloc();
	void *bytes = arena + used;

	used += (size + 63) / 64 * 64;
	return bytes;
}

void operator delete(void *) noexcept
{
}
#else
namespace geo {
struct Point {
	long x, y, z;
};
struct alignas(64) Line {
	long length;
};
}

#define SITE(type, name, expression)                                                               \
	extern "C" __attribute__((noipa)) type *name()                                             \
	{                                                                                          \
		type *object = expression;                                                         \
		asm volatile("" : : "r"(object) : "memory");                                       \
		return object;                                                                     \
	}

static volatile std::size_t too_much = PTRDIFF_MAX / 2;

SITE(geo::Point, one, new geo::Point())
SITE(geo::Point, many, new geo::Point[10]())
SITE(geo::Point, quiet, new (std::nothrow) geo::Point())
SITE(geo::Line, aligned, new geo::Line())
SITE(char, refused, new char[too_much])

extern "C" int run()
{
	try {
		refused();
		return 1;
	} catch (const std::bad_alloc &) {
	}
	delete one();
	delete[] many();
	delete aligned();
	one();
	quiet();
	return 0;
}

int main()
{
	return run();
}
#endif
