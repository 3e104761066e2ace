// SPDX-License-Identifier: GPL-2.0-or-later
//! Members that are Rust's containers, and two functions that rustc merges, for tests/owner.
#![allow(dead_code)]
use std::hint::black_box;

pub struct Pear { ripe: u64, grams: u64 }
pub struct Bill { number: u64, cents: u64 }
pub struct Shop { prices: Vec<f64>, sign: String, bills: Vec<Box<Bill>> }

#[no_mangle]
pub fn price_at(shop: &Shop, i: usize) -> f64 { unsafe { *shop.prices.get_unchecked(i) } }
#[no_mangle]
pub fn letter_at(shop: &Shop, i: usize) -> u8 { unsafe { *shop.sign.as_bytes().get_unchecked(i) } }

#[inline(never)]
fn merged_first(all: &[Box<Pear>]) -> u64 { all.iter().map(|pear| pear.grams).sum() }
#[inline(never)]
fn merged_second(all: &[Box<Bill>]) -> u64 { all.iter().map(|bill| bill.cents).sum() }

#[no_mangle]
pub fn weigh(pears: &[Box<Pear>]) -> u64 { black_box(merged_first(pears)) + 1 }
#[no_mangle]
pub fn total(shop: &Shop) -> u64 { black_box(merged_second(&shop.bills)) + 2 }
