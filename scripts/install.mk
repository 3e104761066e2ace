# SPDX-License-Identifier: GPL-2.0-or-later
# Installing and packaging: see Documentation/install.md.

prefix ?= /usr/local
bindir ?= $(prefix)/bin
mandir ?= $(prefix)/share/man
completiondir ?= $(prefix)/share/bash-completion/completions
# Not a choice: this is where the program looks, from wherever it is.
preloaddir = $(shell dirname '$(bindir)')/lib/datatype-prof
INSTALL ?= install
DIST ?= build/dist

MAN_PAGES := $(patsubst Documentation/man/%.scd,%,$(wildcard Documentation/man/*.scd))
BUILT_MAN_PAGES := $(addprefix $(BUILD)/man/,$(MAN_PAGES))

.PHONY: man install uninstall dist deb lint-deb

man: $(BUILT_MAN_PAGES)
test-programs: man

$(BUILD)/man/%: Documentation/man/%.scd | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo "  MAN $<"
	@scdoc < $< > $@

install: all man
	$(INSTALL) -D -m 755 $(PROGRAM) '$(DESTDIR)$(bindir)/datatype-prof'
	$(INSTALL) -D -m 644 -t '$(DESTDIR)$(preloaddir)' $(PRELOAD)
	$(INSTALL) -D -m 644 -t '$(DESTDIR)$(mandir)/man1' $(BUILT_MAN_PAGES)
	$(INSTALL) -D -m 644 scripts/completion.bash '$(DESTDIR)$(completiondir)/datatype-prof'

uninstall:
	rm -f '$(DESTDIR)$(bindir)/datatype-prof' '$(DESTDIR)$(completiondir)/datatype-prof' \
		'$(DESTDIR)$(preloaddir)/$(notdir $(PRELOAD))' \
		$(foreach page,$(MAN_PAGES),'$(DESTDIR)$(mandir)/man1/$(page)')
	[ ! -d '$(DESTDIR)$(preloaddir)' ] || rmdir --ignore-fail-on-non-empty '$(DESTDIR)$(preloaddir)'

dist: | $(AFTER_DEPS)
	@[ -e .git ] || { echo "'make dist' packs the last commit, so it needs a git clone" >&2; exit 1; }
	@git diff --quiet HEAD || echo "warning: changes that are not committed are left out" >&2
	@mkdir -p '$(DIST)'
	git archive --prefix=datatype-prof-$(VERSION)/ -o '$(DIST)/datatype-prof-$(VERSION).tar.gz' HEAD

deb: all man
	rm -rf '$(DIST)/deb'
	$(MAKE) install prefix=/usr DESTDIR='$(DIST)/deb/debian/datatype-prof'
	CC='$(CC)' scripts/build-deb '$(DIST)/deb' $(VERSION) '$(DIST)'
	rm -rf '$(DIST)/deb'

lint: lint-deb

lint-deb: deb
	lintian --allow-root --fail-on error,warning '$(DIST)'/datatype-prof_$(VERSION)_*.deb
