// SPDX-License-Identifier: GPL-2.0-or-later
/* C++. Base classes add nothing to a member's path, as in source code. */
#include <list>
#include <memory>
#include <vector>

#include "shapes.h"

#define INLINE __attribute__((always_inline))

struct Point { long x, y, z; };
struct Named { long id, name; };
struct Counted { long refs, weak; };
struct Single : Named { long own; };
struct Multiple : Named, Counted { long own; };
struct Shared { long epoch, owner; };
struct Left : virtual Shared { Left(); long left; };
struct Empty {};
struct Compact : Empty { long first, second; };
struct Padded { Padded(); long wide; char narrow; };
struct Tail : Padded { char tucked; };
template <typename T> struct Box { long tag; T item; };

namespace geo {
struct Point { long latitude, longitude; };
}

class Account {
public:
	INLINE long balance() const { return balance_; }
	static long opened;
	long number;

private:
	long balance_;
};

struct Animal {
	virtual long legs() const;
	virtual Point *home() const;
	long age;
};

struct Guard {
	INLINE explicit Guard(Counted *counted) : counted(counted) {}
	INLINE ~Guard() { counted->weak = 0; }
	Counted *counted;
};

struct Text {
	Text(const Text &);
	~Text();
	long length, capacity;
};

#define OPAQUE __attribute__((noinline, used))
OPAQUE Left::Left() { pause_here(); }
OPAQUE Padded::Padded() { pause_here(); }
OPAQUE Text::Text(const Text &) { escape(this); }
OPAQUE Text::~Text() { escape(this); }
OPAQUE long Animal::legs() const { return age; }
OPAQUE Point *Animal::home() const { return static_cast<Point *>(raw_memory()); }
OPAQUE void take(const Point &point) { escape(&point); }
OPAQUE Text make_text() { return *static_cast<Text *>(raw_memory()); }
OPAQUE void may_throw() { if (raw_memory()) throw 1; }
KEEP long Account::opened;

/* clang describes a class only in the units that construct one. */
OPAQUE void construct()
{
	std::vector<Point> points;
	std::list<Point> list;
	Tail tail;

	escape(&points);
	escape(&list);
	escape(&tail);
}

/* expect: Point.y */
SHAPE long shape_reference(const Point &p) { return p.y; }

/* expect: Point.z */
SHAPE long shape_rvalue_reference(Point &&p) { return p.z; }

/* expect: Account.balance_ */
SHAPE long shape_method(const Account *a) { return a->balance(); }

/* expect: scalar *opened */
SHAPE long shape_static_member() { return Account::opened; }

/* expect: Single.name */
SHAPE long shape_single_inheritance(Single *s) { return s->name; }

/* expect: Multiple.weak */
SHAPE long shape_multiple_inheritance(Multiple *m) { return m->weak; }

/* expect: Multiple.own */
SHAPE long shape_downcast(Counted &c)
{
	Multiple &m = static_cast<Multiple &>(c);

	return m.own;
}

/* expect: Left.left */
SHAPE long shape_beside_virtual_base(Left *l) { return l->left; }

/* expect: Left._vptr, Shared.owner */
SHAPE long shape_virtual_base(Left *l) { return l->owner; }

/* expect: Compact.first */
SHAPE long shape_empty_base(Compact *c) { return c->first; }

/* expect: Tail.tucked */
SHAPE char shape_reused_tail_padding(Tail *t) { return t->tucked; }

/* expect: Box<Point>.item.y */
SHAPE long shape_template(Box<Point> *b) { return b->item.y; }

/* expect: geo::Point.longitude */
SHAPE long shape_namespace(geo::Point *p) { return p->longitude; }

/* expect: Animal._vptr, Point.z */
SHAPE long shape_virtual_call(Animal *a) { return a->home()->z; }

/* expect: Point.x*, ?Point.y, ?Point.z */
SHAPE void shape_temporary_argument(long n) { take(Point{ n, n + 1, n * 3 }); }

/* expect: Text.capacity */
SHAPE long shape_temporary_result() { return make_text().capacity; }

/* expect: Text.capacity */
SHAPE long shape_class_by_value(Text text) { return text.capacity; }

/* expect: Point.y, ?Point.x, ?Point.z */
SHAPE Point *shape_new(long n)
{
	Point *p = new Point;

	p->y = n;
	return p;
}

/* The destructor runs twice: on the way out, and in the landing pad. */
/* expect: Counted.weak, ?Guard.counted */
SHAPE void shape_landing_pad(Counted *c)
{
	Guard guard(c);

	may_throw();
}

/* expect: Named.name */
SHAPE long shape_catch(Named *n)
{
	try {
		may_throw();
	} catch (...) {
		return n->name;
	}
	return 0;
}

/* Without optimisation, the accesses of the rest are in functions of the library. */

/* expect unless -O0: std::vector<Point*>._M_impl._M_start, Point.y */
SHAPE long shape_vector_element(std::vector<Point> &v, long i) { return v[i].y; }

/* expect unless -O0: std::vector<Point*>._M_impl._M_start*, ?std::vector<Point*>._M_impl._M_finish, Point.z */
SHAPE long shape_range_for(const std::vector<Point> &v)
{
	long sum = 0;

	for (const Point &p : v)
		sum += p.z;
	return sum;
}

/* expect unless -O0: std::shared_ptr<Point>._M_ptr, Point.z */
SHAPE long shape_shared_ptr(const std::shared_ptr<Point> &p) { return p->z; }

/* expect unless -O0: std::unique_ptr<Point*>._M_t._M_t._M_head_impl, Point.y */
SHAPE long shape_unique_ptr(const std::unique_ptr<Point> &p) { return p->y; }

/* expect unless -O0: ?std::*list*._M_next, std::*_List_node*._M_next, Point.z */
SHAPE long shape_list(const std::list<Point> &points)
{
	long sum = 0;

	for (const Point &p : points)
		sum += p.z;
	return sum;
}

/* expect unless -O0: Named.name, Counted.weak, ?{...}.__c, ?{...}.__n */
SHAPE long shape_lambda(Named &n, Counted *c)
{
	auto both = [&n, c] { pause_here(); return n.name + c->weak; };

	return both();
}
