# SPDX-License-Identifier: MIT

$(B)/obj/tests/placement/%.o: DEFINES += -Itools
$(B)/tests/placement/model: $(B)/obj/tools/bench/replicas_model.o
