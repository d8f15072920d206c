// SPDX-License-Identifier: MIT
#include "store/raw.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/id.h"
#include "store/format.h"

#define LABELS 2
#define SEAT_SIZE (SEAT_SECTORS * SECTOR)
#define ROW_SIZE (ROW * SEAT_SIZE)
#define CHUNK_MIN (256 * KIB)
#define BYTES_A_SEAT (2 * MIB)

_Static_assert(sizeof(struct deed) == 4080, "the layout in docs/media.md");

uint64_t raw_sector(unsigned int seat, enum seat_sector sector)
{
	return LABELS * SECTOR + seat * SEAT_SIZE + sector * SECTOR;
}

static uint64_t first_chunk(const struct label *label)
{
	return ALIGN_UP(raw_sector((unsigned int)label->nr_seats, 0), CHUNK_MIN);
}

uint64_t raw_chunk(const struct raw *raw, unsigned int chunk)
{
	return first_chunk(&raw->label) + chunk * raw->label.chunk_size;
}

static int put_zeros(struct volume *volume, uint64_t from, uint64_t to)
{
	static char zeros[64 * KIB];
	int err = 0;

	for (; !err && from < to; from += sizeof(zeros))
		err = volume->ops->write(volume, zeros, MIN(sizeof(zeros), to - from), from);
	return err ?: volume->ops->sync(volume, true);
}

/* The labels go first and come back last, so a crash leaves a volume that is plainly no site. */
int raw_format(struct volume *volume)
{
	struct label label = { LABEL_VERSION,
			       random_u64(),
			       volume->atomic_size,
			       CHUNK_MIN,
			       0,
			       MIN(ALIGN_UP(volume->size / BYTES_A_SEAT, ROW), SEATS_MAX) };
	char bytes[LABELS][LABEL_SIZE];

	if (volume->size < RAW_SIZE_MIN)
		return -ENOSPC;
	while ((label.nr_chunks = (volume->size - first_chunk(&label)) / label.chunk_size) >
	       CHUNKS_MAX)
		label.chunk_size *= 2;
	for (int i = 0; i < LABELS; i++)
		label_encode(bytes[i], &label);
	return put_zeros(volume, 0, sizeof(bytes))			     ?:
		       put_zeros(volume, sizeof(bytes), first_chunk(&label)) ?:
		       volume->ops->write(volume, bytes, sizeof(bytes), 0)   ?:
		       volume->ops->sync(volume, true);
}

/* A volume that was cut down, or copied to one with larger sectors, cannot be written. */
static bool fits(const struct label *label, const struct volume *volume, bool writing)
{
	return label->grain >= RECORD_ALIGN && !(SECTOR % label->grain) &&
	       !(writing && label->grain % volume->grain) && label->nr_seats <= SEATS_MAX &&
	       !(label->nr_seats % ROW) && label->nr_chunks && label->nr_chunks <= CHUNKS_MAX &&
	       label->chunk_size && !(label->chunk_size % CHUNK_MIN) &&
	       first_chunk(label) <= volume->size &&
	       label->chunk_size <= (volume->size - first_chunk(label)) / label->nr_chunks;
}

/* Reading takes either label. Writing takes both: the volume may have been put to another use. */
static int read_label(struct volume *volume, struct label *label, bool writing)
{
	int err = -EMEDIUMTYPE, good = 0;

	for (int i = 0; i < LABELS && volume->size >= RAW_SIZE_MIN; i++) {
		char bytes[LABEL_SIZE];
		int got = volume->ops->read(volume, bytes, sizeof(bytes), i * SECTOR) ?:
				  label_decode(bytes, label);

		if (got == -EPROTONOSUPPORT || (writing && got && got != -EMEDIUMTYPE))
			return got;
		good += !got;
		if (got && got != -EMEDIUMTYPE)
			err = got;
	}
	if (!good)
		return err;
	return (writing && good < LABELS) || !fits(label, volume, writing) ? -EUCLEAN : 0;
}

int raw_check_label(struct raw *raw)
{
	struct label label;
	int err = read_label(&raw->volume, &label, true);

	if (err == -EMEDIUMTYPE || err == -EUCLEAN || (!err && label.key != raw->label.key))
		return -ENOENT;
	return err;
}

int raw_open(struct raw *raw, const struct site *site, int flags, bool try_ring)
{
	int err = 0;

	raw->label = (struct label){ 0 };
	if (site->memory)
		volume_open_dax(&raw->volume, site->memory);
	else
		err = volume_open_device(&raw->volume, site->path, flags, try_ring);
	if (err)
		return err;
	raw->row = mmap(NULL, ROW_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	err = raw->row == MAP_FAILED ? -ENOMEM :
				       read_label(&raw->volume, &raw->label, flags != O_RDONLY);
	if (err)
		raw_close(raw);
	return err;
}

void raw_close(struct raw *raw)
{
	if (raw->row != MAP_FAILED)
		munmap(raw->row, ROW_SIZE);
	raw->volume.ops->close(&raw->volume);
}

static void swap_deed(struct deed *deed)
{
	swap_words(deed, offsetof(struct deed, runs));
	for (struct chunk_run *run = deed->runs; run < deed->runs + RUNS_MAX; run++)
		*run = (struct chunk_run){ htole16(run->first), htole16(run->count),
					   htole16(run->use) };
}

/* With the formatting and the seat in the seed, a deed is good in one place only. */
static uint64_t deed_sum(const struct raw *raw, unsigned int seat, const void *deed)
{
	size_t skip = offsetof(struct deed, sequence);

	return checksum((const char *)deed + skip, sizeof(struct deed) - skip,
			hash_word(seat, raw->label.key));
}

static bool decode_deed(const struct raw *raw, unsigned int seat, const char *bytes,
			struct deed *deed)
{
	memcpy(deed, bytes, sizeof(*deed));
	swap_deed(deed);
	if (deed->sum != deed_sum(raw, seat, bytes) || deed->nr_runs > RUNS_MAX)
		return false;
	for (size_t i = 0; i < deed->nr_runs; i++)
		if (deed->runs[i].first + deed->runs[i].count > (int)raw->label.nr_chunks)
			return false;
	return true;
}

static uint64_t word_at(const char *seat, enum seat_sector sector)
{
	uint64_t word;

	memcpy(&word, seat + sector * SECTOR, sizeof(word));
	return le64toh(word);
}

/* It names the area, so a late one means nothing to the seat's next tenant. */
static uint64_t tomb_word(const struct deed *deed, enum tomb tomb)
{
	return hash_word(tomb, hash_word(deed->area, deed->key));
}

static void decode_seat(const struct raw *raw, unsigned int index, const char *bytes,
			struct seat_view *seat)
{
	struct deed mirror;

	seat->index = index;
	seat->has_deed = decode_deed(raw, index, bytes + SEAT_DEED * SECTOR, &seat->deed);
	if (decode_deed(raw, index, bytes + SEAT_MIRROR * SECTOR, &mirror) &&
	    (!seat->has_deed || mirror.sequence > seat->deed.sequence)) {
		seat->deed = mirror;
		seat->has_deed = true;
	}
	seat->door_shut = seat->has_deed || word_at(bytes, SEAT_DOOR);
	seat->tomb = TOMB_NONE;
	for (enum tomb tomb = TOMB_RETIRED; tomb <= TOMB_FREED; tomb++)
		if (word_at(bytes, SEAT_TOMB) == tomb_word(&seat->deed, tomb))
			seat->tomb = tomb;
}

/* Only one of the two deeds must be readable. Without the tomb, the area counts as there. */
static int read_sectors(struct raw *raw, unsigned int index, char *bytes)
{
	struct volume *volume = &raw->volume;
	int err[SEAT_SECTORS];

	if (!volume->ops->read(volume, bytes, SEAT_SIZE, raw_sector(index, 0)))
		return 0;
	for (enum seat_sector i = 0; i < SEAT_SECTORS; i++) {
		err[i] =
			volume->ops->read(volume, bytes + i * SECTOR, SECTOR, raw_sector(index, i));
		if (err[i])
			memset(bytes + i * SECTOR, 0xff, SECTOR);
	}
	return err[SEAT_MIRROR] ? err[SEAT_DEED] : 0;
}

/* A slow read can meet the write of each copy in turn. Only bytes that stay bad are damage. */
int raw_read_seat(struct raw *raw, unsigned int index, struct seat_view *seat)
{
	char bytes[SEAT_SIZE];

	for (uint64_t last = 0, now;; last = now) {
		int err = read_sectors(raw, index, bytes);

		if (err)
			return err;
		decode_seat(raw, index, bytes, seat);
		now = checksum(bytes, SEAT_TOMB * SECTOR, 0);
		if (seat->has_deed || !seat->door_shut || now == last)
			return 0;
	}
}

int raw_visit(struct raw *raw, int (*visit)(const struct seat_view *seat, void *arg), void *arg)
{
	bool touched = true;

	for (unsigned int first = 0; touched && first < raw->label.nr_seats; first += ROW) {
		bool read = !raw->volume.ops->read(&raw->volume, raw->row, ROW_SIZE,
						   raw_sector(first, 0));

		touched = false;
		for (unsigned int i = 0; i < ROW; i++) {
			struct seat_view seat;
			int err = 0;

			if (read)
				decode_seat(raw, first + i, raw->row + i * SEAT_SIZE, &seat);
			if (!read || (seat.door_shut && !seat.has_deed))
				err = raw_read_seat(raw, first + i, &seat);
			if (!err && seat.has_deed)
				err = visit(&seat, arg);
			if (err)
				return err;
			touched |= seat.door_shut;
		}
	}
	return 0;
}

static int put_sector(struct raw *raw, const void *data, size_t size, uint64_t offset, bool durable)
{
	struct volume *volume = &raw->volume;

	return volume->ops->write(volume, data, size, offset) ?: volume->ops->sync(volume, durable);
}

int raw_write_deed(struct raw *raw, unsigned int seat, struct deed *deed, bool lazily)
{
	struct deed little;
	int err;

	deed->sequence++;
	little = *deed;
	swap_deed(&little);
	little.sum = htole64(deed_sum(raw, seat, &little));
	err = put_sector(raw, &little, sizeof(little), raw_sector(seat, SEAT_DEED), !lazily);
	return err || lazily ? err :
			       put_sector(raw, &little, sizeof(little),
					  raw_sector(seat, SEAT_MIRROR), true);
}

int raw_read_word(struct raw *raw, unsigned int seat, enum seat_sector sector, uint64_t *word)
{
	int err =
		raw->volume.ops->read(&raw->volume, word, sizeof(*word), raw_sector(seat, sector));

	*word = err ? 0 : le64toh(*word);
	return err;
}

int raw_write_word(struct raw *raw, unsigned int seat, enum seat_sector sector, uint64_t word)
{
	word = htole64(word);
	return put_sector(raw, &word, sizeof(word), raw_sector(seat, sector), true);
}

int raw_write_tomb(struct raw *raw, const struct seat_view *seat, enum tomb tomb)
{
	return raw_write_word(raw, seat->index, SEAT_TOMB, tomb_word(&seat->deed, tomb));
}

uint64_t raw_capacity(const struct raw *raw, const struct deed *deed, enum use use)
{
	uint64_t chunks = 0;

	for (size_t i = 0; i < deed->nr_runs; i++)
		if (deed->runs[i].use == use)
			chunks += deed->runs[i].count;
	return chunks * raw->label.chunk_size;
}

static int transfer(struct raw *raw, const struct deed *deed, enum use use, char *bytes,
		    size_t size, uint64_t offset, bool writing)
{
	struct volume *volume = &raw->volume;

	for (const struct chunk_run *run = deed->runs; size && run < deed->runs + deed->nr_runs;
	     run++) {
		uint64_t room = run->use == use ? run->count * raw->label.chunk_size : 0;
		uint64_t at = raw_chunk(raw, run->first) + offset;
		size_t part;
		int err;

		if (offset >= room) {
			offset -= room;
			continue;
		}
		part = MIN(size, room - offset);
		err = writing ? volume->ops->write(volume, bytes, part, at) :
				volume->ops->read(volume, bytes, part, at);
		if (err)
			return err;
		bytes += part;
		size -= part;
		offset = 0;
	}
	return size ? -ENOSPC : 0;
}

int raw_read(struct raw *raw, const struct deed *deed, enum use use, void *to, size_t size,
	     uint64_t offset)
{
	return transfer(raw, deed, use, to, size, offset, false);
}

int raw_write(struct raw *raw, const struct deed *deed, enum use use, const void *data, size_t size,
	      uint64_t offset)
{
	return transfer(raw, deed, use, (char *)data, size, offset, true);
}
