# SPDX-License-Identifier: GPL-2.0-or-later
# The page of `--format html`, whose files the assembler embeds.

$(call objects,util/page/document.c): $(wildcard util/page/assets/*)
# Link-time optimisation would part the embedded text from the code that names it.
$(call objects,util/page/document.c): override CFLAGS += -fno-lto

.PHONY: lint-page

lint: lint-page

# Only Debian's own node looks for Debian's modules by itself.
lint-page: | $(AFTER_DEPS)
	NODE_PATH=/usr/share/nodejs eslint --format unix util/page/assets
