// SPDX-License-Identifier: GPL-2.0-or-later
/* A module of vmlinux.c. */
#include "kernel.h"

KEEP __attribute__((section(".modinfo"))) const char vermagic[] = "vermagic=6.12.0-test mod_unload";

struct fake_priv { long id, drops; };

struct fake_priv fake_totals;

/* The kernel frees this, so the sections after it move up. */
KEEP __attribute__((section(".init.text"))) long fake_init(struct rq *rq) { return rq->lock; }

KEEP long fake_len(struct sk_buff *skb) { return skb->len; }
KEEP long fake_mtu(struct net_device *device) { return device->mtu; }
KEEP long fake_drops(struct fake_priv *priv) { return priv->drops; }
KEEP long fake_result(void) { return alloc_skb()->mark; }
KEEP long fake_alias(void) { return other_alloc_skb()->len; }
KEEP long fake_global(void) { return fake_totals.drops; }
KEEP long fake_import(void) { return boot_rq.nr_running; }
KEEP __attribute__((section(".text.late"))) long fake_late(struct fake_priv *priv) { return priv->id; }
