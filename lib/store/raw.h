/* SPDX-License-Identifier: MIT */
/*
 * The layout of a site on a volume: two labels, the seats, and the chunks. docs/media.md gives the
 * bytes and the reasoning. Calls return 0 or -errno, and use no malloc().
 */
#ifndef STORE_RAW_H
#define STORE_RAW_H

#include "store/label.h"
#include "store/volume.h"

#define RAW_SIZE_MIN (8 * MIB)
#define CHUNKS_MAX UINT16_MAX
#define SEATS_MAX 8192
/* Seats are taken a row at a time, so a reader stops at the first row that nobody has touched. */
#define ROW 16

/* The sectors of a seat. */
enum seat_sector {
	SEAT_DEED,   /* written only by the seat's host, under SEAT_LOCK() */
	SEAT_MIRROR, /* the same, written after it */
	SEAT_TOMB,   /* anyone: the area is retired */
	SEAT_DOOR,   /* anyone, and never cleared: the splitter's two registers */
	SEAT_CALLER,
	SEAT_SECTORS
};

/* The right to write a seat's deed, and the sign that its area has a live writer. */
#define SEAT_LOCK(seat) (2 * (seat))
#define LIVE_LOCK(seat) (2 * (seat) + 1)

enum use {
	USE_MANIFEST,
	USE_WHOLE, /* the marked segment */
	USE_COPY,  /* the segment that is to replace it */
	NR_STREAMS,
	USE_NEXT_MANIFEST = NR_STREAMS,
	USE_SPARE,
};

struct stream {
	uint64_t id; /* a segment's, or the manifest's checksum */
	uint64_t length;
};

struct chunk_run {
	uint16_t first, count, use;
};

#define RUNS_MAX 660

/* Who has a seat, and what it holds. The runs of one use, in their order, are that stream. */
struct deed {
	uint64_t sum, sequence;
	struct host host;
	uint64_t key, area; /* the area is 0 if there is none */
	uint64_t released;  /* no write to its chunks can land any more */
	struct stream streams[NR_STREAMS];
	uint64_t nr_runs;
	struct chunk_run runs[RUNS_MAX];
};

enum tomb {
	TOMB_NONE,
	TOMB_RETIRED,
	TOMB_FREED, /* and its job has given the site up */
};

struct seat_view {
	unsigned int index;
	bool door_shut, has_deed;
	enum tomb tomb;
	struct deed deed;
};

struct raw {
	struct volume volume;
	struct label label;
	char *row; /* room to read one */
};

/* @flags is O_RDONLY or O_RDWR. Fails as area_open() does. */
int raw_open(struct raw *raw, const struct site *site, int flags, bool try_ring);
void raw_close(struct raw *raw);

/* Make an empty site of @volume, which nobody else uses. -ENOSPC if it is too small. */
int raw_format(struct volume *volume);

/* -ENOENT if the volume was formatted anew, or put to another use, since it was opened. */
int raw_check_label(struct raw *raw);

uint64_t raw_sector(unsigned int seat, enum seat_sector sector);
uint64_t raw_chunk(const struct raw *raw, unsigned int chunk);

int raw_read_seat(struct raw *raw, unsigned int index, struct seat_view *seat);

/* Call @visit for each seat that has a deed, until it returns something else than 0. */
int raw_visit(struct raw *raw, int (*visit)(const struct seat_view *seat, void *arg), void *arg);

/* Write @deed durably, with its mirror; or, for a change that may be lost, once and @lazily. */
int raw_write_deed(struct raw *raw, unsigned int seat, struct deed *deed, bool lazily);
int raw_write_tomb(struct raw *raw, const struct seat_view *seat, enum tomb tomb);

/* A sector that starts with one word. The write is durable. */
int raw_read_word(struct raw *raw, unsigned int seat, enum seat_sector sector, uint64_t *word);
int raw_write_word(struct raw *raw, unsigned int seat, enum seat_sector sector, uint64_t word);

/* How many bytes the runs of @use hold. */
uint64_t raw_capacity(const struct raw *raw, const struct deed *deed, enum use use);

/* Read or start to write at @offset of the stream @use. */
int raw_read(struct raw *raw, const struct deed *deed, enum use use, void *to, size_t size,
	     uint64_t offset);
int raw_write(struct raw *raw, const struct deed *deed, enum use use, const void *data, size_t size,
	      uint64_t offset);

#endif
