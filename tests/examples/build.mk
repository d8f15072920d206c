# SPDX-License-Identifier: MIT

.PHONY: sanitized

$(B)/tests/examples/examples: | sanitized

sanitized:
	$(MAKE) B=$(B)/sanitized all \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
