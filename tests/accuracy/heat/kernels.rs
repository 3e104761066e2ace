// SPDX-License-Identifier: GPL-2.0-or-later
// Hot loops of Rust programs. witness.h explains how each describes its data.
#![allow(dead_code)]
use std::cell::RefCell;
use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet, VecDeque};
use std::ffi::CString;
use std::os::raw::c_char;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

const MANY: usize = 200_000;
const SOME: usize = 20_000;

extern "C" {
    fn heat_own(at: *const u8, count: usize, size: usize, of: *const c_char, names: *const c_char);
    fn heat_filling(names: *const c_char);
    fn heat_running(kernel: *const c_char) -> bool;
    fn heat_keep(result: i64);
    fn heat_random() -> u32;
}

macro_rules! text {
    ($text:expr) => { concat!($text, "\0").as_ptr() as *const c_char };
}
macro_rules! own {
    ($items:expr, $of:expr, $names:expr) => { own_items($items, text!($of), text!($names)) };
}
macro_rules! own_one {
    ($item:expr, $of:expr, $names:expr) => { own!(std::slice::from_ref($item), $of, $names) };
}
macro_rules! filling {
    ($names:expr) => { unsafe { heat_filling(text!($names)) } };
}
macro_rules! running {
    ($kernel:expr) => { unsafe { heat_running(text!($kernel)) } };
}

fn own_items<T>(items: &[T], of: *const c_char, names: *const c_char) {
    unsafe { heat_own(items.as_ptr().cast(), items.len(), std::mem::size_of::<T>(), of, names) }
}

fn keep(result: i64) { unsafe { heat_keep(result) } }

fn random() -> usize { unsafe { heat_random() as usize } }

// Visits each of SOME numbers once, out of order.
fn scattered(i: usize) -> usize { i * 7919 % SOME }

fn long_name(i: usize) -> String { format!("a/rather/long/path/to/item/{}", i) }

#[derive(Clone, Default)]
struct Body { x: f64, y: f64, dx: f64, dy: f64, id: u32 }

struct World { bodies: Vec<Body> }

impl World {
    #[inline(never)]
    fn step(&mut self, dt: f64) {
        for body in &mut self.bodies {
            body.x += body.dx * dt;
            body.y += body.dy * dt;
        }
    }
}

fn vec_of_structs() {
    let mut world = World { bodies: vec![Body::default(); MANY] };
    own_one!(&world, "World", "world");
    own!(&world.bodies, "Body", "World.bodies");
    while running!("vec_of_structs") {
        world.step(0.01);
    }
}

struct Mixer { left: Vec<f32>, right: Vec<f32>, output: Vec<f32> }

impl Mixer {
    #[inline(never)]
    fn mix(&mut self, balance: f32) {
        for ((out, l), r) in self.output.iter_mut().zip(&self.left).zip(&self.right) {
            *out = l * balance + r * (1.0 - balance);
        }
    }
}

fn zipped_columns() {
    let column = || vec![1.0; MANY];
    let mut mixer = Mixer { left: column(), right: column(), output: column() };
    own_one!(&mixer, "Mixer", "mixer");
    own!(&mixer.left, "", "Mixer.left");
    own!(&mixer.right, "", "Mixer.right");
    own!(&mixer.output, "", "Mixer.output");
    while running!("zipped_columns") {
        mixer.mix(0.3);
    }
}

struct Sale { id: u64, quantity: u32, price: u32, region: u8, note: [u8; 20] }

#[inline(never)]
fn revenue(sales: &[Sale], region: u8) -> i64 {
    sales.iter().filter(|s| s.region == region).map(|s| (s.quantity * s.price) as i64).sum()
}

fn iterator_chain() {
    let sale = |id| Sale { id, quantity: 2, price: 3, region: random() as u8 % 4, note: [0; 20] };
    let sales: Vec<Sale> = (0..MANY as u64).map(sale).collect();
    own!(&sales, "Sale", "sales");
    while running!("iterator_chain") {
        keep(revenue(&sales, random() as u8 % 4));
    }
}

struct Layer { weights: Vec<i32>, activations: Box<[i32]>, sums: Vec<i32> }

#[inline(never)]
fn dot(a: &[i32], b: &[i32]) -> i32 { a.iter().zip(b).map(|(x, y)| x * y).sum() }

impl Layer {
    #[inline(never)]
    fn forward(&mut self) {
        for (sum, row) in self.sums.iter_mut().zip(self.weights.chunks(self.activations.len())) {
            *sum = dot(row, &self.activations);
        }
    }
}

fn helper_on_slices() {
    let activations = vec![1; 1024].into_boxed_slice();
    let mut layer = Layer { weights: vec![1; 1 << 20], activations, sums: vec![1; 1024] };
    own_one!(&layer, "Layer", "layer");
    own!(&layer.weights, "", "Layer.weights");
    own!(&layer.activations, "", "Layer.activations");
    own!(&layer.sums, "", "Layer.sums");
    while running!("helper_on_slices") {
        layer.forward();
    }
}

struct Matrix { side: usize, cells: Vec<f64> }

#[inline(never)]
fn multiply(c: &mut Matrix, a: &Matrix, b: &Matrix) {
    let n = c.side;
    for i in 0..n {
        for k in 0..n {
            for j in 0..n {
                c.cells[i * n + j] += a.cells[i * n + k] * b.cells[k * n + j];
            }
        }
    }
}

fn matrix_product() {
    let matrix = || Matrix { side: 200, cells: vec![1.0; 40_000] };
    let (mut product, first, second) = (matrix(), matrix(), matrix());
    own!(&product.cells, "", "Matrix.cells product.cells");
    own!(&first.cells, "", "Matrix.cells first.cells");
    own!(&second.cells, "", "Matrix.cells second.cells");
    while running!("matrix_product") {
        multiply(&mut product, &first, &second);
    }
}

struct Search { neighbours: Vec<Vec<u32>>, visited: Vec<bool>, pending: VecDeque<u32> }

impl Search {
    #[inline(never)]
    fn flood(&mut self) {
        self.visited.fill(false);
        self.pending.push_back(0);
        while let Some(at) = self.pending.pop_front() {
            for &next in &self.neighbours[at as usize] {
                if !self.visited[next as usize] {
                    self.visited[next as usize] = true;
                    self.pending.push_back(next);
                }
            }
        }
    }
}

fn graph_search() {
    filling!("Search.neighbours");
    let neighbours = (0..SOME).map(|_| (0..8).map(|_| (random() % SOME) as u32).collect()).collect();
    filling!("Search.visited");
    let visited = vec![false; SOME];
    filling!("Search.pending");
    let mut search = Search { neighbours, visited, pending: VecDeque::with_capacity(SOME + 1) };
    own_one!(&search, "Search", "search");
    while running!("graph_search") {
        search.flood();
    }
}

struct Account { balance: i64, limit: i64, transfers: u32 }

struct Bank { accounts: HashMap<usize, Account> }

impl Bank {
    #[inline(never)]
    fn deposit(&mut self, number: usize, amount: i64) {
        if let Some(account) = self.accounts.get_mut(&number) {
            account.balance = account.limit.min(account.balance + amount);
        }
    }
}

fn hash_map() {
    filling!("Bank.accounts");
    let account = |i| (i, Account { balance: 0, limit: 1 << 40, transfers: 0 });
    let mut bank = Bank { accounts: (0..SOME * 3).map(account).collect() };
    own_one!(&bank, "Bank", "bank");
    bank.accounts.values().for_each(|account| own_one!(account, "Account", "Bank.accounts"));
    while running!("hash_map") {
        (0..1000).for_each(|i| bank.deposit(random() % (SOME * 3), i));
    }
}

struct Router { routes: HashMap<String, i64>, requests: Vec<String> }

impl Router {
    #[inline(never)]
    fn serve(&self) -> i64 { self.requests.iter().map(|request| self.routes[request]).sum() }
}

fn string_keys() {
    filling!("Router.routes");
    let routes = (0..SOME).map(|i| (long_name(i), 1)).collect();
    filling!("Router.requests");
    let router = Router { routes, requests: (0..SOME).map(scattered).map(long_name).collect() };
    own_one!(&router, "Router", "router");
    while running!("string_keys") {
        keep(router.serve());
    }
}

fn local_sets() {
    filling!("allowed");
    let allowed: HashSet<usize> = (0..MANY).map(|_| random() % MANY).collect();
    filling!("visitors");
    let visitors: Vec<usize> = (0..SOME).map(|_| random() % MANY).collect();
    own_one!(&allowed, "", "allowed");
    while running!("local_sets") {
        keep(visitors.iter().filter(|visitor| allowed.contains(visitor)).count() as i64);
    }
}

#[derive(Default)]
struct Level { total: i64, orders: i64 }

struct Book { bids: BTreeMap<usize, Level>, asks: BTreeMap<usize, Level> }

impl Book {
    #[inline(never)]
    fn trade(&mut self, price: usize, amount: i64) {
        self.bids.entry(price).or_default().total += amount;
        if let Some((_, best)) = self.asks.range_mut(price..).next() {
            best.orders += 1;
        }
    }
}

fn two_btrees() {
    let levels = || (0..SOME).map(|i| (i, Level::default())).collect();
    filling!("Book.bids");
    let bids = levels();
    filling!("Book.asks");
    let mut book = Book { bids, asks: levels() };
    own_one!(&book, "Book", "book");
    book.bids.values().for_each(|level| own_one!(level, "Level", "Book.bids"));
    book.asks.values().for_each(|level| own_one!(level, "Level", "Book.asks"));
    while running!("two_btrees") {
        (0..1000).for_each(|i| book.trade(random() % SOME, i));
    }
}

struct Person { name: String, address: String, age: u32 }

#[inline(never)]
fn count_matches(people: &[Person], like: &Person) -> usize {
    people.iter().filter(|p| p.name == like.name || p.address.contains('#')).count()
}

fn string_members() {
    let person = |i| Person { name: long_name(i), address: "x".repeat(100), age: 1 };
    let people: Vec<Person> = (0..SOME).map(person).collect();
    own!(&people, "Person", "people");
    for person in &people {
        own!(person.name.as_bytes(), "", "Person.name; people");
        own!(person.address.as_bytes(), "", "Person.address; people");
    }
    while running!("string_members") {
        keep(count_matches(&people, &people[random() % SOME]) as i64);
    }
}

struct Journal { lines: Vec<String>, text: String }

impl Journal {
    #[inline(never)]
    fn render(&mut self) {
        self.text.clear();
        for line in &self.lines {
            self.text.push_str(line);
            self.text.push('\n');
        }
    }
}

fn string_building() {
    filling!("Journal.lines");
    let lines = (0..SOME).map(|_| "x".repeat(20 + random() % 200)).collect();
    filling!("Journal.text");
    let mut journal = Journal { lines, text: "x".repeat(SOME * 222) };
    own_one!(&journal, "Journal", "journal");
    while running!("string_building") {
        journal.render();
    }
}

struct Lexer { source: String, counts: [u32; 128] }

impl Lexer {
    #[inline(never)]
    fn scan(&mut self) {
        for c in self.source.chars().filter(char::is_ascii) {
            self.counts[c as usize] += 1;
        }
    }
}

fn characters() {
    filling!("Lexer.source");
    let source = (0..SOME).map(long_name).collect();
    let mut lexer = Box::new(Lexer { source, counts: [0; 128] });
    own_one!(&*lexer, "Lexer", "lexer");
    while running!("characters") {
        lexer.scan();
    }
}

struct Node { key: usize, left: Option<Box<Node>>, right: Option<Box<Node>> }

#[inline(never)]
fn descend(mut at: &mut Option<Box<Node>>, key: usize) -> &mut Option<Box<Node>> {
    while let Some(node) = at {
        at = if key < node.key { &mut node.left } else { &mut node.right };
    }
    at
}

fn boxed_tree() {
    let mut root = None;
    for _ in 0..SOME {
        let node = Box::new(Node { key: random(), left: None, right: None });
        own_one!(&*node, "Node", "root; Node.left Node.right");
        let place = descend(&mut root, node.key);
        *place = Some(node);
    }
    own_one!(&root, "", "root");
    while running!("boxed_tree") {
        (0..1000).for_each(|_| keep(descend(&mut root, random()) as *const _ as i64));
    }
}

trait Shape { fn area(&self) -> f64; }

struct Circle { radius: f64 }

struct Rectangle { width: f64, height: f64 }

impl Shape for Circle { fn area(&self) -> f64 { 3.0 * self.radius * self.radius } }

impl Shape for Rectangle { fn area(&self) -> f64 { self.width * self.height } }

struct Scene { shapes: Vec<Box<dyn Shape>> }

impl Scene {
    #[inline(never)]
    fn area(&self) -> f64 { self.shapes.iter().map(|shape| shape.area()).sum() }
}

fn trait_objects() {
    let mut scene = Scene { shapes: Vec::new() };
    for _ in 0..SOME {
        let circle = Box::new(Circle { radius: 1.0 });
        let rectangle = Box::new(Rectangle { width: 1.0, height: 2.0 });
        own_one!(&*circle, "Circle", "Scene.shapes");
        own_one!(&*rectangle, "Rectangle", "Scene.shapes");
        scene.shapes.push(circle);
        scene.shapes.push(rectangle);
    }
    (0..SOME).for_each(|i| scene.shapes.swap(2 * i, 2 * scattered(i)));
    own_one!(&scene, "Scene", "scene");
    own!(&scene.shapes, "", "Scene.shapes");
    while running!("trait_objects") {
        keep(scene.area() as i64);
    }
}

struct Texture { uses: i64, pixels: [u8; 80] }

struct Sprite { texture: Rc<RefCell<Texture>>, x: f32, y: f32 }

#[inline(never)]
fn draw(t: Rc<RefCell<Texture>>) { t.borrow_mut().uses += 1; }

fn counted_cells() {
    filling!("Sprite.texture; sprites");
    let texture = || Rc::new(RefCell::new(Texture { uses: 0, pixels: [0; 80] }));
    let sprites: Vec<_> = (0..SOME).map(|_| Sprite { texture: texture(), x: 0.0, y: 0.0 }).collect();
    own!(&sprites, "Sprite", "sprites");
    for sprite in &sprites {
        own_one!(&*sprite.texture.borrow(), "Texture", "Sprite.texture; sprites");
    }
    while running!("counted_cells") {
        (0..SOME).for_each(|i| draw(sprites[scattered(i)].texture.clone()));
    }
}

struct Session { requests: Mutex<i64>, user: Arc<CString> }

impl Session {
    #[inline(never)]
    fn count(&self) -> Arc<CString> {
        *self.requests.lock().unwrap() += 1;
        self.user.clone()
    }
}

fn locks_and_arcs() {
    filling!("Session.user; sessions");
    let session = |_| Session { requests: Mutex::new(0), user: Arc::default() };
    let sessions: Vec<Session> = (0..SOME).map(session).collect();
    own!(&sessions, "Session", "sessions");
    while running!("locks_and_arcs") {
        (0..SOME).for_each(|i| drop(sessions[scattered(i)].count()));
    }
}

#[derive(Clone, Default)]
struct Hit { score: usize, document: u32, weight: f64 }

fn sorting() {
    let mut hits = vec![Hit::default(); SOME];
    own!(&hits, "Hit", "hits");
    while running!("sorting") {
        hits.iter_mut().for_each(|hit| hit.score = random());
        hits.sort_unstable_by_key(|hit| hit.score);
    }
}

struct Simulation { events: BinaryHeap<(i64, usize)> }

impl Simulation {
    #[inline(never)]
    fn advance(&mut self, delay: i64) {
        if let Some((time, actor)) = self.events.pop() {
            self.events.push((time - delay, actor));
        }
    }
}

fn event_queue() {
    filling!("Simulation.events");
    let mut simulation = Simulation { events: (0..MANY).map(|i| (random() as i64, i)).collect() };
    own_one!(&simulation, "Simulation", "simulation");
    while running!("event_queue") {
        (0..1000).for_each(|_| simulation.advance(random() as i64));
    }
}

enum Op { Load(usize), Add(usize), Store(usize), Constant(i64) }

struct Machine { code: Vec<Op>, memory: Vec<i64> }

impl Machine {
    #[inline(never)]
    fn run(&mut self) {
        let mut value = 0i64;
        for op in &self.code {
            match *op {
                Op::Load(at) => value = self.memory[at],
                Op::Add(at) => value = value.wrapping_add(self.memory[at]),
                Op::Store(at) => self.memory[at] = value,
                Op::Constant(number) => value ^= number,
            }
        }
    }
}

fn interpreter() {
    let op = |i| match i % 4 {
        0 => Op::Load(random() % MANY),
        1 => Op::Add(random() % MANY),
        2 => Op::Constant(7),
        _ => Op::Store(random() % MANY),
    };
    let mut machine = Machine { code: (0..MANY).map(op).collect(), memory: vec![1; MANY] };
    own_one!(&machine, "Machine", "machine");
    own!(&machine.code, "", "Machine.code Op Load Add Store Constant");
    own!(&machine.memory, "", "Machine.memory");
    while running!("interpreter") {
        machine.run();
    }
}

fn main() {
    let kernels: [fn(); 20] = [
        vec_of_structs, zipped_columns, iterator_chain, helper_on_slices, matrix_product,
        graph_search, hash_map, string_keys, local_sets, two_btrees, string_members,
        string_building, characters, boxed_tree, trait_objects, counted_cells, locks_and_arcs,
        sorting, event_queue, interpreter,
    ];
    kernels.iter().for_each(|kernel| kernel());
}
