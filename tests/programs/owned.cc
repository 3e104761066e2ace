// SPDX-License-Identifier: GPL-2.0-or-later
/* Data that lies behind members, and the functions that reach it. */
#include <map>
#include <vector>

#define KEPT extern "C" __attribute__((noipa))

namespace shop {
struct Level {
	long total;
};

struct Columns {
	float *x, *dx;
};

struct Book {
	long id;
	std::map<int, Level> levels;
	std::vector<unsigned long> fills;
	Columns columns;
};
}

using shop::Book;

KEPT long book_id(Book *book)
{
	return book->id;
}

KEPT unsigned long fill_at(Book *book, long index)
{
	return book->fills[index];
}

KEPT void set_speed(Book *book, long index, float speed)
{
	book->columns.dx[index] = speed;
}

KEPT void set_place(Book *book, long index, float place)
{
	book->columns.x[index] = place;
}

KEPT float speed_at(Book *book, long index)
{
	return book->columns.dx[index];
}

KEPT void forget(Book *book)
{
	book->levels.clear();
}

int main()
{
}
