# SPDX-License-Identifier: GPL-2.0-or-later
# `make lint FILES='a.c b.h'` checks just those C files.

FILES ?= $(shell find arch tests tools util Documentation -name '*.[ch]')
scripts_for = $(shell grep -rlsIE '^.!.*$(1)$$' .ci scripts tests)
PYTHON_SOURCES = $(sort $(shell find scripts tests Documentation -name '*.py') $(call scripts_for,python3))

.PHONY: lint lint-layout lint-c lint-scripts format

lint: lint-layout lint-c lint-scripts

lint-layout: | $(AFTER_DEPS)
	$(PYTHON) scripts/check-layout

lint-c: | check-libraries
	@clang-format --dry-run --Werror $(FILES)
	@printf '%s\n' $(filter %.c,$(FILES)) | xargs -r -P "$$(nproc)" -I{} \
		sh -c 'out=$$("$$@" 2>&1) || { echo "$$out"; exit 1; }' - \
		clang-tidy --quiet {} -- $(SOURCE_FLAGS) -Werror

lint-scripts: | check-libraries
	shellcheck $(call scripts_for,sh)
	$(PYTHON) -m flake8 $(PYTHON_SOURCES)
	$(PYTHON) -m mypy --cache-dir build/mypy --scripts-are-modules \
		$(filter-out tests/%,$(PYTHON_SOURCES))

format: | $(AFTER_DEPS)
	@clang-format -i $(FILES)
