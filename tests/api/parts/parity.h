/* SPDX-License-Identifier: MIT */
#ifndef API_PARITY_H
#define API_PARITY_H

#include <filch.h>

FILCH_DECLARE(long, even, (int, depth));
FILCH_DECLARE(long, odd, (int, depth));

#endif
