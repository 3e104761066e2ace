/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A type's name as a programmer writes it, where the debug info has what the compiler made of it.
 */
#pragma once

/*
 * "std::map<int, Level>" for "std::map<int, ex::Level, std::less<int>, std::allocator<...> >", and
 * "Vec<u64>" for "alloc::vec::Vec<u64, alloc::alloc::Global>". The caller frees it.
 */
char *type_spelling(const char *name);
