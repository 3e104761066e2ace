# SPDX-License-Identifier: GPL-2.0-or-later
# The page of `report --format html`, whose files the assembler embeds.

$(call objects,util/view/html.c): $(wildcard util/view/html/*)
# Link-time optimisation would part the embedded text from the code that names it.
$(call objects,util/view/html.c): override CFLAGS += -fno-lto

.PHONY: lint-page

lint: lint-page

# Only Debian's own node looks for Debian's modules by itself.
lint-page: | $(AFTER_DEPS)
	NODE_PATH=/usr/share/nodejs eslint --format unix util/view/html
