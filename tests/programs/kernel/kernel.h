/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the small vmlinux and its module share. */
#pragma once

#define KEEP __attribute__((used, noipa))

struct sk_buff { struct sk_buff *next; long len, mark; struct sock *sk; };
struct sock { long state, rcvbuf; };
struct rq { long lock, nr_running, clock; };

/* BTF makes one type of these two, and the module sees only the second. */
#ifndef MODULE
typedef struct { long value; } first_name_t;
#endif
typedef struct { long value; } second_name_t;
struct net_device { second_name_t tracker; long mtu; };

extern struct rq boot_rq;
struct sk_buff *alloc_skb(void), *other_alloc_skb(void);
