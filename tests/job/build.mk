# SPDX-License-Identifier: MIT
#
# The same programs, fortified and with the static library, which reach libc by other names.

JOB_PROGS := $(B)/tests/job/progs

$(B)/obj/tests/job/progs/steps-static.o: tests/job/progs/steps.c
	$(call step,CC)
	$(COMPILE) -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64 -c $< -o $@

$(JOB_PROGS)/steps-static: $(B)/obj/tests/job/progs/steps-static.o $(B)/lib/libfilch.a
	$(call step,LD)
	$(LINK) $(filter %.o %.a,$^) $(LIBS) -o $@

$(JOB_PROGS)/streams-static: $(B)/obj/tests/job/progs/streams.o $(B)/lib/libfilch.a
	$(call step,LD)
	$(CXX) $(CXXFLAGS) $(LDFLAGS) $(filter %.o %.a,$^) $(LIBS) -o $@

$(B)/tests/job/inputs: | $(JOB_PROGS)/steps-static $(JOB_PROGS)/streams-static
$(B)/tests/command/jobs: | $(JOB_PROGS)/steps
