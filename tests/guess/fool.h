/* SPDX-License-Identifier: MIT */
#ifndef GUESS_FOOL_H
#define GUESS_FOOL_H

#define PARTS 256

#endif
