// SPDX-License-Identifier: GPL-2.0-or-later
/* Members that are standard containers, for tests/owner. It is read and never run. */
#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

struct Route {
	long cost, hops;
};

struct Router {
	std::map<int, Route> routes, spare;
	std::unordered_map<long, Route> by_id;
	std::vector<int> ports;
	std::list<Route> waiting;
	std::string name;
	std::unique_ptr<double[]> load;
};

extern "C" {
bool has_route(const Router &router, int key) { return router.routes.count(key); }
bool has_spare(const Router &router, int key) { return router.spare.count(key); }
long hops_by_id(const Router &router, long id) { return router.by_id.find(id)->second.hops; }
int port_at(const Router &router, long i) { return router.ports[i]; }
char letter_at(const Router &router, long i) { return router.name[i]; }
double load_at(const Router &router, long i) { return router.load[i]; }

long waiting_cost(const Router &router)
{
	long sum = 0;

	for (const Route &route : router.waiting)
		sum += route.cost;
	return sum;
}
}

int main()
{
}
