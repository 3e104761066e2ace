// SPDX-License-Identifier: GPL-2.0-or-later
//! Rust. Each function reads something else, or the compiler would merge them.
use std::rc::Rc;

pub struct Point { pub x: i64, pub y: i64, pub z: i64 }
/// The compiler puts `wide` first.
pub struct Mixed { pub small: u8, pub wide: u64, pub medium: u16 }
pub struct Node { pub weight: i64, pub next: Option<Box<Node>> }
pub struct Wrapper<T> { pub tag: i64, pub item: T }
pub struct Pair(pub i32, pub i64);
pub enum Figure { Circle { radius: f64 }, Label { code: u16 } }

/* expect: owners::Point.y */
#[no_mangle] pub fn shape_reference(p: &Point) -> i64 { p.y }

/* expect: owners::Point.z */
#[no_mangle] pub fn shape_mutable_reference(p: &mut Point) { p.z = 1 }

/* expect: owners::Mixed.medium */
#[no_mangle] pub fn shape_reordered(m: &Mixed) -> u16 { m.medium }

/* expect: owners::Pair.__0 */
#[no_mangle] pub fn shape_tuple(p: &Pair) -> i32 { p.0 }

/* expect: owners::Wrapper<owners::Point>.item.z */
#[no_mangle] pub fn shape_generic(w: &Wrapper<Point>) -> i64 { w.item.z + 1 }

/* expect: owners::Point.y, ?&*.data_ptr, ?&*.length */
#[no_mangle] pub fn shape_slice(points: &[Point], i: usize) -> i64 { points[i].y }

/* expect: owners::Point.z, scalar p */
#[no_mangle] pub fn shape_box(p: &Box<Point>) -> i64 { p.z }

/* expect: owners::Figure.*, owners::Figure.*radius, owners::Figure.*code */
#[no_mangle] pub fn shape_enum(figure: &Figure) -> f64 {
    match *figure {
        Figure::Circle { radius } => radius * 3.0,
        Figure::Label { code } => code as f64,
    }
}

// Without optimisation, the accesses of the rest are in functions of the library.

/* expect unless -O0: owners::Point.z */
#[no_mangle] pub fn shape_slice_iterator(points: &[Point]) -> i64 {
    points.iter().map(|p| p.z).sum()
}

/* expect unless -O0: alloc::vec::Vec<*>.len, alloc::vec::Vec<*>.buf.*pointer*, owners::Point.y */
#[no_mangle] pub fn shape_vec(points: &Vec<Point>, i: usize) -> i64 { points[i].y }

/* expect unless -O0: alloc::rc::Rc<*>.ptr.pointer, alloc::rc::Rc*<owners::Point>.value.y */
#[no_mangle] pub fn shape_rc(p: &Rc<Point>) -> i64 { p.y }

/* expect unless -O0: owners::Node.weight, owners::Node.next */
#[no_mangle] pub fn shape_option_box(mut node: &Node) -> i64 {
    let mut sum = node.weight;
    while let Some(next) = &node.next {
        node = next;
        sum += node.weight;
    }
    sum
}

/* expect unless -O0: owners::Point.y, owners::Mixed.medium */
#[no_mangle] pub fn shape_arguments_after_slice(names: &[u8], p: &Point, m: &Mixed) -> i64 {
    names.len() as i64 + p.y + m.medium as i64
}

/* expect unless -O0: owners::Point.z */
#[no_mangle] pub fn shape_by_value(p: Point) -> i64 { p.z * 5 }

/* expect unless -O0: owners::Point.x*, ?owners::Point.y*, ?owners::Point.z, owners::Mixed.wide */
#[no_mangle] pub fn shape_returned(m: &Mixed) -> Point { Point { x: m.wide as i64, y: 2, z: 3 } }

/* expect unless -O0: owners::Point.y */
#[no_mangle] pub fn shape_optional_reference(p: Option<&Point>) -> i64 { p.map_or(0, |p| p.y) }

/* expect unless -O0: alloc::vec::Vec<*>.len, alloc::vec::Vec<*>.buf.*pointer*, owners::Point.z */
#[no_mangle] pub fn shape_vec_loop(points: &mut Vec<Point>) { for p in points { p.z += 1 } }

/* expect unless -O0: owners::Point.x*, ?owners::Point.y*, ?owners::Point.z */
#[no_mangle] pub fn shape_box_new(x: i64) -> Box<Point> { Box::new(Point { x, y: 2, z: 3 }) }

pub struct Tree { key: u64, left: Option<Box<Tree>>, right: Option<Box<Tree>> }

/* expect unless -O0: owners::Tree.key, owners::Tree.left|right, *Option<*>.Some.__0 */
#[no_mangle] pub fn shape_search(mut at: &Option<Box<Tree>>, key: u64) -> bool {
    while let Some(node) = at {
        if node.key == key { return true }
        at = if key < node.key { &node.left } else { &node.right }
    }
    false
}
