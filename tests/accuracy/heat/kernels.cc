// SPDX-License-Identifier: GPL-2.0-or-later
// Hot loops of C++ programs. witness.h explains how each describes its data.
#include <algorithm>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <queue>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "tests/accuracy/heat/witness.h"

constexpr int many = 200000, some = 20000;

// Visits each of `some` numbers once, out of order.
static int scattered(int i) { return i * 7919L % some; }

static std::string long_name(int i) { return "a/rather/long/path/to/item/" + std::to_string(i); }

struct Body {
	double x, y, dx, dy;
	int id;
	void move(double dt) { x += dx * dt, y += dy * dt; }
};

struct World {
	std::vector<Body> bodies;
	NOINLINE void step(double dt)
	{
		for (auto &body : bodies)
			body.move(dt);
	}
};

static void vector_of_structs()
{
	World world;
	world.bodies.resize(many);
	OWN_AS(World, &world, 1, "world");
	OWN_AS(Body, world.bodies.data(), many, "World.bodies");
	while (heat_running(__func__))
		world.step(0.01);
}

struct Mixer {
	std::vector<float> left, right, output;
	NOINLINE void mix(float balance)
	{
		for (size_t i = 0; i < output.size(); i++)
			output[i] = left[i] * balance + right[i] * (1 - balance);
	}
};

static void vector_columns()
{
	Mixer mixer;
	OWN_AS(Mixer, &mixer, 1, "mixer");
	heat_filling("Mixer.left");
	mixer.left.resize(many);
	heat_filling("Mixer.right");
	mixer.right.resize(many);
	heat_filling("Mixer.output");
	mixer.output.resize(many);
	while (heat_running(__func__))
		mixer.mix(0.3f);
}

static void algorithms_on_locals()
{
	heat_filling("prices");
	std::vector<int> prices(many, 3);
	heat_filling("amounts");
	std::vector<int> amounts(many, 2);
	while (heat_running(__func__)) {
		heat_keep(std::inner_product(prices.begin(), prices.end(), amounts.begin(), 0L));
		heat_keep(std::count(amounts.begin(), amounts.end(), 7));
	}
}

struct Alignment {
	std::vector<std::vector<int>> costs;
	std::string source, target;
	NOINLINE int distance()
	{
		for (size_t i = 1; i <= source.size(); i++)
			for (size_t j = 1; j <= target.size(); j++)
				costs[i][j] = std::min({ costs[i - 1][j] + 1, costs[i][j - 1] + 1,
					costs[i - 1][j - 1] + (source[i - 1] != target[j - 1]) });
		return costs.back().back();
	}
};

static void nested_vectors()
{
	Alignment alignment;
	OWN_AS(Alignment, &alignment, 1, "alignment");
	heat_filling("Alignment.costs");
	alignment.costs.assign(701, std::vector<int>(701));
	heat_filling("Alignment.source");
	alignment.source.assign(700, 'a');
	heat_filling("Alignment.target");
	alignment.target.assign(700, 'b');
	while (heat_running(__func__))
		heat_keep(alignment.distance());
}

template <class T> class Grid {
public:
	explicit Grid(size_t side) : side(side), cells(new T[side * side]()) {}
	T &operator()(size_t row, size_t column) { return cells[row * side + column]; }
	size_t side;

private:
	std::unique_ptr<T[]> cells;
};

static NOINLINE void add_transposed(Grid<float> &to, Grid<float> &from)
{
	for (size_t row = 0; row < to.side; row++)
		for (size_t column = 0; column < to.side; column++)
			to(row, column) += from(column, row);
}

static void matrix_class()
{
	heat_filling("Grid.cells sum");
	Grid<float> sum(600);
	heat_filling("Grid.cells term");
	Grid<float> term(600);
	OWN_AS(Grid, &sum, 1, "sum");
	OWN_AS(Grid, &term, 1, "term");
	while (heat_running(__func__))
		add_transposed(sum, term);
}

struct Level {
	long total, orders;
};

struct Book {
	std::map<int, Level> bids, asks;
	NOINLINE void trade(int price, int amount)
	{
		bids[price].total += amount;
		auto best = asks.lower_bound(price);
		if (best != asks.end())
			best->second.orders++;
	}
};

static void two_maps()
{
	Book book;
	OWN_AS(Book, &book, 1, "book");
	for (int i = 0; i < some; i++) {
		heat_filling("Book.bids");
		OWN_AS(Level, &book.bids[scattered(i)], 1, "Book.bids");
		heat_filling("Book.asks");
		OWN_AS(Level, &book.asks[scattered(i)], 1, "Book.asks");
	}
	while (heat_running(__func__))
		for (int i = 0; i < 1000; i++)
			book.trade(heat_random() % some, i);
}

static void set_iteration()
{
	std::set<long> seen;
	OWN(&seen, 1, "seen");
	heat_filling("seen");
	for (int i = 0; i < some; i++)
		seen.insert(heat_random());
	while (heat_running(__func__))
		heat_keep(std::accumulate(seen.begin(), seen.end(), 0L));
}

struct Account {
	long balance, limit;
	int transfers;
};

struct Bank {
	std::unordered_map<long, Account> accounts;
	NOINLINE void deposit(long number, long amount)
	{
		auto found = accounts.find(number);
		if (found != accounts.end() && found->second.balance < found->second.limit)
			found->second.balance += amount;
	}
};

static void hash_map()
{
	Bank bank;
	OWN_AS(Bank, &bank, 1, "bank");
	heat_filling("Bank.accounts");
	for (long i = 0; i < some * 2; i++)
		OWN_AS(Account, &(bank.accounts[i * i] = { 0, 1L << 40, 0 }), 1, "Bank.accounts");
	while (heat_running(__func__)) {
		for (int i = 0; i < 1000; i++) {
			long n = heat_random() % (some * 2);
			bank.deposit(n * n, i);
		}
	}
}

struct Router {
	std::unordered_map<std::string, int> routes;
	std::vector<std::string> requests;
	NOINLINE long serve()
	{
		long sum = 0;
		for (const auto &request : requests)
			sum += routes.at(request);
		return sum;
	}
};

static void string_keys()
{
	Router router;
	OWN_AS(Router, &router, 1, "router");
	for (int i = 0; i < some; i++) {
		heat_filling("Router.routes");
		router.routes[long_name(i)] = i;
		heat_filling("Router.requests");
		router.requests.push_back(long_name(scattered(i)));
	}
	while (heat_running(__func__))
		heat_keep(router.serve());
}

struct Person {
	std::string name, address;
	int age;
};

static NOINLINE long count_matches(const std::vector<Person> &people, const Person &like)
{
	return std::count_if(people.begin(), people.end(), [&](const Person &person) {
		return person.name == like.name || person.address.find('#') != std::string::npos;
	});
}

static void string_members()
{
	std::vector<Person> people(some);
	OWN_AS(Person, people.data(), some, "people");
	for (int i = 0; i < some; i++) {
		heat_filling("Person.name; people");
		people[scattered(i)].name = long_name(i);
		heat_filling("Person.address; people");
		people[scattered(i)].address.assign(100, 'x');
	}
	while (heat_running(__func__))
		heat_keep(count_matches(people, people[heat_random() % some]));
}

struct Journal {
	std::vector<std::string> lines;
	std::string text;
	NOINLINE void render()
	{
		text.clear();
		for (const auto &line : lines) {
			text += line;
			text += '\n';
		}
	}
};

static void string_building()
{
	Journal journal;
	OWN_AS(Journal, &journal, 1, "journal");
	heat_filling("Journal.lines");
	for (int i = 0; i < some; i++)
		journal.lines.emplace_back(20 + heat_random() % 200, 'x');
	heat_filling("Journal.text");
	journal.text.resize(some * 222);
	while (heat_running(__func__))
		journal.render();
}

struct Page {
	long number;
	int uses;
};

struct Cache {
	std::list<Page> recent;
	std::vector<std::list<Page>::iterator> places;
	NOINLINE void touch(int number)
	{
		recent.splice(recent.begin(), recent, places[number]);
		recent.front().uses++;
	}
};

static void linked_list()
{
	Cache cache;
	OWN_AS(Cache, &cache, 1, "cache");
	heat_filling("Cache.places");
	cache.places.reserve(some * 2);
	heat_filling("Cache.recent Cache.places");
	for (int i = 0; i < some * 2; i++) {
		cache.places.push_back(cache.recent.insert(cache.recent.end(), { i, 0 }));
		OWN_AS(Page, &cache.recent.back(), 1, "Cache.recent Cache.places");
	}
	while (heat_running(__func__))
		for (int i = 0; i < 1000; i++)
			cache.touch(heat_random() % (some * 2));
}

struct Tick {
	long time, volume;
	double price;
};

struct Window {
	std::deque<Tick> ticks;
	NOINLINE long volume(size_t step) const
	{
		long sum = 0;
		for (size_t i = 0; i < ticks.size(); i += step)
			sum += ticks[i].volume;
		return sum;
	}
};

static void deque_indexing()
{
	Window window;
	OWN_AS(Window, &window, 1, "window");
	heat_filling("Window.ticks");
	window.ticks.resize(some * 3);
	for (auto &tick : window.ticks)
		OWN_AS(Tick, &tick, 1, "Window.ticks");
	while (heat_running(__func__))
		heat_keep(window.volume(1 + heat_random() % 5));
}

struct Shape {
	virtual ~Shape() = default;
	virtual double area() const = 0;
};

struct Circle : Shape {
	double radius = 1;
	double area() const override { return 3.14 * radius * radius; }
};

struct Rectangle : Shape {
	double width = 1, height = 2;
	double area() const override { return width * height; }
};

struct Scene {
	std::vector<std::unique_ptr<Shape>> shapes;
	NOINLINE double area() const
	{
		double sum = 0;
		for (const auto &shape : shapes)
			sum += shape->area();
		return sum;
	}
};

static void virtual_calls()
{
	Scene scene;
	scene.shapes.resize(some);
	OWN_AS(Scene, &scene, 1, "scene");
	OWN(scene.shapes.data(), some, "Scene.shapes");
	for (int i = 0; i < some; i += 2) {
		auto circle = std::make_unique<Circle>();
		auto rectangle = std::make_unique<Rectangle>();
		OWN_AS(Circle, circle.get(), 1, "Scene.shapes");
		OWN_AS(Rectangle, rectangle.get(), 1, "Scene.shapes");
		scene.shapes[scattered(i)] = std::move(circle);
		scene.shapes[scattered(i + 1)] = std::move(rectangle);
	}
	while (heat_running(__func__))
		heat_keep(scene.area());
}

struct Texture {
	int width, height;
	char pixels[80];
};

struct Sprite {
	std::shared_ptr<Texture> texture;
	float x, y;
};

static NOINLINE long texture_size(std::shared_ptr<Texture> t) { return t->width * t->height; }

static void shared_pointers()
{
	std::vector<Sprite> sprites(some);
	OWN_AS(Sprite, sprites.data(), some, "sprites");
	heat_filling("Sprite.texture; sprites");
	for (int i = 0; i < some; i++) {
		auto &texture = sprites[scattered(i)].texture = std::make_shared<Texture>();
		OWN_AS(Texture, texture.get(), 1, "Sprite.texture; sprites");
	}
	while (heat_running(__func__))
		for (const auto &sprite : sprites)
			heat_keep(texture_size(sprite.texture));
}

struct Node {
	unsigned key;
	std::unique_ptr<Node> left, right;
};

static NOINLINE std::unique_ptr<Node> &descend(std::unique_ptr<Node> &from, unsigned key)
{
	auto *at = &from;
	while (*at && (*at)->key != key)
		at = key < (*at)->key ? &(*at)->left : &(*at)->right;
	return *at;
}

static void owning_tree()
{
	std::unique_ptr<Node> root;
	OWN(&root, 1, "root");
	for (int i = 0; i < some; i++) {
		unsigned key = heat_random();
		auto &place = descend(root, key);
		if (!place)
			place.reset(new Node{ key, nullptr, nullptr });
		OWN_AS(Node, place.get(), 1, "root; Node.left Node.right");
	}
	while (heat_running(__func__))
		for (int i = 0; i < 1000; i++)
			heat_keep(!descend(root, heat_random()));
}

struct Session {
	long requests = 0;
	std::mutex mutex;
	char user[64];
	NOINLINE void count()
	{
		std::lock_guard<std::mutex> guard(mutex);
		requests++;
	}
};

static void lock_guards()
{
	std::vector<Session> sessions(some);
	OWN_AS(Session, sessions.data(), some, "sessions");
	while (heat_running(__func__))
		for (int i = 0; i < some; i++)
			sessions[scattered(i)].count();
}

struct Result {
	unsigned score;
	int document;
	double weight;
};

static void sorting()
{
	std::vector<Result> results(some);
	OWN_AS(Result, results.data(), some, "results");
	while (heat_running(__func__)) {
		for (auto &result : results)
			result.score = heat_random();
		std::sort(results.begin(), results.end(),
			  [](const Result &a, const Result &b) { return a.score < b.score; });
	}
}

struct Simulation {
	std::priority_queue<std::pair<long, int>> events;
	NOINLINE void advance(long delay)
	{
		auto [time, actor] = events.top();
		events.pop();
		events.emplace(time - delay, actor);
	}
};

static void event_queue()
{
	Simulation simulation;
	OWN_AS(Simulation, &simulation, 1, "simulation");
	heat_filling("Simulation.events");
	for (int i = 0; i < many; i++)
		simulation.events.emplace(heat_random(), i);
	while (heat_running(__func__))
		for (int i = 0; i < 1000; i++)
			simulation.advance(heat_random());
}

struct Search {
	std::vector<std::vector<int>> neighbours;
	std::vector<bool> visited;
	std::vector<int> pending;
	NOINLINE void flood()
	{
		std::fill(visited.begin(), visited.end(), false);
		pending.assign(1, 0);
		for (size_t i = 0; i < pending.size(); i++) {
			for (int next : neighbours[pending[i]]) {
				if (!visited[next]) {
					visited[next] = true;
					pending.push_back(next);
				}
			}
		}
	}
};

static void graph_search()
{
	Search search;
	OWN_AS(Search, &search, 1, "search");
	heat_filling("Search.neighbours");
	search.neighbours.assign(some, std::vector<int>(8));
	for (auto &list : search.neighbours)
		std::generate(list.begin(), list.end(), [] { return heat_random() % some; });
	heat_filling("Search.visited");
	search.visited.resize(some);
	heat_filling("Search.pending");
	search.pending.reserve(some + 1);
	while (heat_running(__func__))
		search.flood();
}

int main()
{
	for (auto kernel : { vector_of_structs, vector_columns, algorithms_on_locals, nested_vectors,
			     matrix_class, two_maps, set_iteration, hash_map, string_keys,
			     string_members, string_building, linked_list, deque_indexing,
			     virtual_calls, shared_pointers, owning_tree, lock_guards, sorting,
			     event_queue, graph_search })
		kernel();
}
