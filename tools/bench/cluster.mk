# SPDX-License-Identifier: MIT

$(B)/tools/bench/progs/remote: private OWN_LIBS = $(call as_user,../../..)
$(B)/tools/bench/progs/remote: $(SHARED)
$(B)/tools/bench/progs/plain-tls: OWN_LIBS := -lssl -lcrypto
