# SPDX-License-Identifier: MIT
#
#   make           the library, the command and the examples, in $(B)
#   make demo      a search that survives its workers' death, then its own
#   make test      every test; T=folder or T=folder/program picks some
#   make lint      format, static analysis, warnings as errors, layering
#   make bench     the speed table; ROWS="fib launch" picks rows
#   make module    filch.ko; see module/module.mk
#   make install   under $(DESTDIR)$(PREFIX)

VERSION := 0.2.0
SONAME := libfilch.so.0

B ?= build
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
OBJCOPY ?= objcopy

PACKAGES := libpmemobj libpmem liburing libxxhash jansson libdw libssl libcrypto blkid
LIBS := -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES) 2>/dev/null) -pthread -lm
DEFINES := -D_GNU_SOURCE -DFILCH_VERSION='"$(VERSION)"' -Ilib -Ilib/include -Imodule/include
WARNINGS := -Wall -Wextra -Wshadow -Wundef -Wformat=2 -Wwrite-strings $(WERROR)
C_WARNINGS := $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
COMPILE = $(CC) -std=gnu11 $(DEFINES) $(C_WARNINGS) $(OWN_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
COMPILE_CXX = $(CXX) -std=gnu++17 $(DEFINES) $(WARNINGS) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS)

objects = $(patsubst %,$(B)/obj/%.o,$(basename $(1)))

LIB_OBJECTS := $(call objects,$(wildcard lib/*/*.c))
SHARED := $(B)/lib/libfilch.so
# Every symbol, for the command and the tests. It is not installed.
INTERNAL := $(B)/obj/internal.a
COMMAND := $(B)/bin/filch
EXAMPLES := $(patsubst tools/%.c,$(B)/%,$(wildcard tools/examples/*.c))

# How a user's program links, given the way from its folder up to $(B).
as_user = -L$(B)/lib -Wl,-rpath,'$$ORIGIN/$(1)/lib' -lfilch

ifneq ($(V),1)
MAKEFLAGS += --silent
step = @mkdir -p $(@D); printf '  %-4s %s\n' $(1) $@
else
step = @mkdir -p $(@D)
endif
MAKEFLAGS += --no-builtin-rules --no-print-directory

.PHONY: all packages demo install clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(SHARED) $(B)/lib/libfilch.a $(COMMAND) $(EXAMPLES)

packages:
	tools/packages.sh check build

$(B)/obj/%.o: %.c | packages
	$(call step,CC)
	$(COMPILE) -c $< -o $@

$(B)/obj/%.o: %.cc | packages
	$(call step,CXX)
	$(COMPILE_CXX) -c $< -o $@

$(LIB_OBJECTS): OWN_CFLAGS := -fPIC -fvisibility=hidden

$(INTERNAL): $(LIB_OBJECTS)
	$(call step,AR)
	$(RM) $@ && $(AR) qcs $@ $^

$(B)/lib/$(SONAME): $(LIB_OBJECTS) lib/filch.map
	$(call step,LD)
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script=lib/filch.map,-z,defs,-z,now \
		$(LIB_OBJECTS) $(LIBS) -o $@

$(SHARED): $(B)/lib/$(SONAME)
	ln -sf $(SONAME) $@

# One object whose hidden symbols are local, so that none collides with a user's.
$(B)/lib/libfilch.a: $(LIB_OBJECTS)
	$(call step,AR)
	$(LD) -r $^ -o $(B)/obj/libfilch.o
	$(OBJCOPY) --localize-hidden $(B)/obj/libfilch.o
	$(RM) $@ && $(AR) qcs $@ $(B)/obj/libfilch.o

# libc comes first, so that a call to open() does not pull in the library's interposers.
$(COMMAND): $(call objects,$(wildcard tools/filch/*.c)) $(INTERNAL)
	$(call step,LD)
	$(LINK) $(filter %.o,$^) -lc $(INTERNAL) $(LIBS) -o $@

$(B)/examples/uts: OWN_LIBS := -lnettle -lm

$(B)/examples/%: $(B)/obj/tools/examples/%.o $(SHARED)
	$(call step,LD)
	$(LINK) $< $(call as_user,..) $(OWN_LIBS) -o $@

demo:
	tools/packages.sh install build demo
	$(MAKE) all
	tools/demo.sh $(B)

install: $(SHARED) $(B)/lib/libfilch.a $(COMMAND)
	install -D -m 755 -t '$(DESTDIR)$(PREFIX)/bin' $(COMMAND)
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(B)/lib/$(SONAME) $(B)/lib/libfilch.a
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libfilch.so'
	for header in $$(find lib/include -name '*.h' -printf '%P\n'); do \
		install -D -m 644 lib/include/$$header '$(DESTDIR)$(PREFIX)'/include/$$header || exit; \
	done
	for page in $(wildcard docs/*.[1-8] docs/man/*.[1-8]); do \
		install -D -m 644 -t '$(DESTDIR)$(PREFIX)'/share/man/man$${page##*.} $$page || exit; \
	done
	install -d '$(DESTDIR)$(LIBDIR)/pkgconfig'
	sed -e 's|@PREFIX@|$(abspath $(PREFIX))|' -e 's|@LIBDIR@|$(abspath $(LIBDIR))|' \
		-e 's|@VERSION@|$(VERSION)|' -e 's|@PACKAGES@|$(PACKAGES)|' \
		lib/filch.pc.in >'$(DESTDIR)$(LIBDIR)/pkgconfig/filch.pc'

clean:
	$(RM) -r $(B)

include tests/tests.mk module/module.mk $(wildcard tools/*.mk tools/*/*.mk)
-include $(shell find $(B)/obj -name '*.d' 2>/dev/null)
