/* SPDX-License-Identifier: MIT */
#ifndef TESTS_REBUILD_GRAPH_H
#define TESTS_REBUILD_GRAPH_H

#include <filch.h>

#include "harness/marks.h"

FILCH_DECLARE(int, far, (int, n));

#endif
