# SPDX-License-Identifier: MIT

BLOB_PROGS := $(addprefix $(B)/tools/bench/progs/,checkpoint rewind handoff)

$(BLOB_PROGS): private OWN_LIBS = $(call as_user,../../..)
$(BLOB_PROGS): $(SHARED)
