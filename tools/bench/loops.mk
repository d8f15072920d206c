# SPDX-License-Identifier: MIT
$(B)/tools/bench/progs/reduce: OWN_LIBS = $(call as_user,../../..)
$(B)/tools/bench/progs/reduce: $(SHARED)
