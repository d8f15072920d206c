# SPDX-License-Identifier: MIT
#
#   tests/DIR/NAME.c         a test program: linked with the harness and all of the library
#   tests/DIR/NAME.sh        an executable script that prints KTAP; $B is the build folder
#   tests/DIR/progs/NAME.c   a program that tests run (or NAME.cc): linked as a user's is
#   tests/DIR/build.mk       OWN_CFLAGS, OWN_LIBS and further prerequisites for these

HARNESS := $(B)/obj/harness.a
TEST_SOURCES := $(filter-out tests/harness/%,$(sort $(wildcard tests/*/*.c tests/*/*.sh)))
PICKED := $(if $(T),$(filter $(foreach t,$(T),tests/$(t)/% tests/$(t).%),$(TEST_SOURCES)),$(TEST_SOURCES))
TESTS := $(patsubst %.c,$(B)/%,$(PICKED))
C_PROGS := $(patsubst %.c,$(B)/%,$(wildcard tests/*/progs/*.c))
CXX_PROGS := $(patsubst %.cc,$(B)/%,$(wildcard tests/*/progs/*.cc))
PICKED_PROGS := $(filter $(addsuffix progs/%,$(addprefix $(B)/,tests/harness/ $(dir $(PICKED)))),$(C_PROGS) $(CXX_PROGS))

.PHONY: test test-programs

test:
	$(if $(PICKED),,$(error T=$(T) names no folder or program in tests/))
	tools/packages.sh install build demo test
	$(MAKE) all test-programs
	B='$(abspath $(B))' tests/run.sh $(TESTS)

test-programs: $(TESTS) $(PICKED_PROGS)

$(B)/obj/tests/%.o: DEFINES += -Itests
$(B)/obj/tests/harness/files.o: DEFINES += -DSOURCE_DIR='"$(CURDIR)"'

$(HARNESS): $(call objects,$(wildcard tests/harness/*.c))
	$(call step,AR)
	$(RM) $@ && $(AR) qcs $@ $^

$(C_PROGS): $(B)/%: $(B)/obj/%.o $(SHARED)
	$(call step,LD)
	$(LINK) $(filter %.o,$^) $(call as_user,../../..) $(OWN_LIBS) -o $@

$(CXX_PROGS): $(B)/%: $(B)/obj/%.o $(SHARED)
	$(call step,LD)
	$(CXX) $(CXXFLAGS) $(LDFLAGS) $(filter %.o,$^) $(call as_user,../../..) $(OWN_LIBS) -o $@

$(patsubst %.c,$(B)/%,$(filter %.c,$(TEST_SOURCES))): $(B)/%: $(B)/obj/%.o $(HARNESS) $(INTERNAL)
	$(call step,LD)
	$(LINK) $(filter %.o,$^) $(HARNESS) $(INTERNAL) $(LIBS) -lseccomp $(OWN_LIBS) -o $@

include $(wildcard tests/*/build.mk)
