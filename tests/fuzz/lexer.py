# SPDX-License-Identifier: GPL-2.0-or-later
"""Seeds for the fuzzer of the lexer: a struct and a class with most of what it has to know."""
import pathlib

pathlib.Path("struct.c").write_text(r"""
#define SIZE (1 + \
    0x1p-3)
typedef struct __attribute__((packed)) item { /* first */
    int a:3, *b[SIZE], (*c)(void); // second
#if A
    union { char d; } e;

#else
    LIST(item) f;
#endif
} item_t, *pointer = &(struct item){ .a = '\'', "\"" };
void f(item_t *p) { char *q = (char *)&p->b[1] + sizeof(*p); }
""")
pathlib.Path("class.cc").write_text(r"""
template <class T> class Item final : public Base<T, 2> {
public:
    Item() : a{1'000}, b(R"x(")x") {}
    bool operator<(Item &) const { return reinterpret_cast<char *>(this); }
private:
    [[maybe_unused]] std::map<int, std::vector<T>> a = {}, b;
};
""")
