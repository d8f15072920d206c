# SPDX-License-Identifier: MIT

CODE := $(sort $(shell find lib tools tests -name '*.[ch]' -o -name '*.cc'))
SCRIPTS := .ci/run $(sort $(shell find tools tests -name '*.sh'))
TIDIED := $(addprefix tidy/,$(filter %.c %.cc,$(CODE)))

.PHONY: lint lint-format lint-scripts lint-layers lint-warnings $(TIDIED)

lint:
	tools/packages.sh install build test lint vm
	$(MAKE) -k $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) \
		lint-format lint-scripts lint-layers lint-warnings lint-module $(TIDIED)

lint-format:
	clang-format --dry-run --Werror $(CODE)

lint-scripts:
	shellcheck $(SCRIPTS)

lint-layers:
	tools/layers.sh

# A build of its own: objects that were compiled without -Werror would count as checked.
lint-warnings:
	$(MAKE) B=$(B)/lint WERROR=-Werror $(patsubst $(B)/%,$(B)/lint/%,$(call objects,$(filter %.c %.cc,$(CODE))))

# clang-tidy counts the warnings that it hid even with --quiet, unless carets are off.
$(TIDIED): tidy/%:
	clang-tidy --quiet $* -- $(if $(filter %.c,$*),-std=gnu11,-std=gnu++17) $(DEFINES) \
		-Itests -Itools -DSOURCE_DIR='""' -fopenmp -fno-caret-diagnostics
