# SPDX-License-Identifier: GPL-2.0-or-later
# `make accuracy` compares our answers with GCC's own knowledge of each access, in real programs
# that it builds from Debian's packages. tests/accuracy/score.py explains the figures.
#
#   CORPUS='...'   any of duktape, gtest and vmlinux, each with -x86 or -arm64
#   FLOOR='R P'    fail below this recall or precision, in percent
#   PEER=PATH      score that perf instead

CORPUS ?= duktape-x86 duktape-arm64 gtest-x86
CORPORA := build/accuracy
GOOGLETEST := /usr/src/googletest/googletest
accuracy_script = DTP_PROGRAM=$(abspath $(PROGRAM)) PYTHONPATH=tests:tests/support \
	$(PYTHON) -B -m accuracy.$(1)
# In a rule whose stem is x86 or arm64.
corpus_target = $(if $(filter arm64,$*),aarch64,x86_64)-linux-gnu

.PHONY: accuracy

accuracy: all $(foreach name,$(CORPUS),$(CORPORA)/$(name).labels $(CORPORA)/$(name).layouts)
	@set -e; for name in $(CORPUS); do $(call accuracy_script,score) $(CORPORA)/$$name \
		$(if $(FLOOR),--floor $(FLOOR)) $(if $(PEER),--perf $(PEER)); done

$(CORPORA)/labels-%.so: tests/accuracy/labels.cc | check-libraries
	@mkdir -p $(@D)
	g++ -shared -fPIC -fno-rtti -o $@ $< \
		-isystem "$$($(corpus_target)-gcc -print-file-name=plugin)/include"

$(CORPORA)/duktape-%.labelled: $(CORPORA)/labels-%.so
	$(corpus_target)-gcc -O2 -g -fPIC -shared -fplugin=$< -o $@ /usr/share/duktape/duktape.c -lm

$(CORPORA)/gtest-%.labelled: $(CORPORA)/labels-%.so
	$(corpus_target)-g++ -O2 -g -fplugin=$< -I$(GOOGLETEST) -I$(GOOGLETEST)/include -o $@ \
		$(GOOGLETEST)/src/gtest-all.cc $(GOOGLETEST)/src/gtest_main.cc

$(CORPORA)/vmlinux-%.labelled: $(CORPORA)/labels-%.so
	tests/accuracy/build-kernel $* $(corpus_target) $< $@

$(CORPORA)/%.labels: $(CORPORA)/%.labelled tests/accuracy/extract_labels.py
	@$(call accuracy_script,extract_labels) $< $(basename $@) >$@

$(CORPORA)/%.layouts: $(CORPORA)/%.labelled $(CORPORA)/layouts
	@$(CORPORA)/layouts $< >$@
	@LC_ALL=C sort -u -o $@ $@

$(CORPORA)/layouts: tests/accuracy/layouts.c | check-libraries
	@mkdir -p $(@D)
	$(CC) -O2 -o $@ $< -ldw
