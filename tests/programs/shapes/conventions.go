// SPDX-License-Identifier: GPL-2.0-or-later
// Go passes arguments in registers of its own, and a call keeps no register.
package main

import "unsafe"

type Apple struct{ colour, weight int64 }
type Invoice struct{ number, amount int64 }
type Basket struct {
	apple *Apple
	count int64
}

var kept *Invoice

//go:noinline
func take(a *Apple, x, y int64, i *Invoice) { kept = i }

//go:noinline
func find(a *Apple) (int64, unsafe.Pointer) { return 1, unsafe.Pointer(kept) }

//go:noinline
func findOnStack(a *Apple) [2]unsafe.Pointer { return [2]unsafe.Pointer{unsafe.Pointer(kept)} }

//go:noinline
func pass(apples [2]*Apple) {}

/* expect: main.Invoice.amount */
//go:noinline
func shape_fourth(a *Apple, x, y int64, i *Invoice) int64 { return i.amount }

/* expect: main.Apple.weight, main.Invoice.amount */
//go:noinline
func shape_split(b Basket, i *Invoice) int64 { return b.apple.weight + i.amount }

/* expect: ?main.Invoice.amount */
//go:noinline
func shape_fresh(a *Apple, n int64) { take(a, 1, 2, &Invoice{amount: n}) }

/* expect: ?main.Invoice.amount */
//go:noinline
func shape_cast(a *Apple, p unsafe.Pointer) { take(a, (*Invoice)(p).amount, 2, (*Invoice)(p)) }

// The second result comes back in the register that held the second apple.
/* expect: ?main.Invoice.amount */
//go:noinline
func shape_second_result(a, b *Apple) int64 {
	_, p := find(a)
	return (*Invoice)(p).amount
}

// The result comes back in the slot that held an apple for the first call.
/* expect: ?main.Invoice.amount */
//go:noinline
func shape_stack_result(a *Apple) int64 {
	pass([2]*Apple{a, a})
	return (*Invoice)(findOnStack(nil)[0]).amount
}

func main() {
	shape_fresh(nil, 1)
	shape_cast(nil, unsafe.Pointer(kept))
	println(shape_fourth(nil, 1, 2, kept), shape_split(Basket{}, kept))
	println(shape_second_result(nil, nil), shape_stack_result(nil))
}
