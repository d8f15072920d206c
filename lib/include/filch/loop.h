/* SPDX-License-Identifier: MIT */
#ifndef FILCH_LOOP_H
#define FILCH_LOOP_H
#endif
