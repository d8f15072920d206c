// SPDX-License-Identifier: MIT
/* files MODE: files that main opened, used in tasks. Record i of "table" is i in seven digits. */
#include <filch.h>

#include "harness/marks.h"

#define RECORDS 20000
#define WIDTH 8

static FILE *stream, *log_file;
static int fd;

static long record_by_fd(void)
{
	char text[WIDTH + 1] = { 0 };

	return read(fd, text, WIDTH) == WIDTH ? strtol(text, NULL, 10) : -1;
}

static long record_by_stream(void)
{
	char text[WIDTH + 1];

	return fgets(text, sizeof(text), stream) ? strtol(text, NULL, 10) : -1;
}

/* The pause between the seek and the read is where a shared offset would move. */
static bool misread(long number)
{
	lseek(fd, number * WIDTH, SEEK_SET);
	fseek(stream, number * WIDTH, SEEK_SET);
	usleep(500);
	return record_by_fd() != number || record_by_stream() != number;
}

FILCH_TASK(int, misreads, (long, from), (long, count))
{
	if (count == 1)
		return misread(from * 7919 % RECORDS);
	FILCH_FUTURE(misreads) left = filch_spawn(misreads, from, count / 2);
	int right = filch_call(misreads, from + count / 2, count - count / 2);
	return filch_join(misreads, left) + right;
}

static void seek_and_read(void)
{
	fd = open("table", O_RDONLY);
	stream = fopen("table", "r");
	expect(stream && record_by_fd() == 0 && record_by_stream() == 0);
	printf("%d misread\n", filch_run(misreads, 0, 500));
	printf("main reads on: %ld", record_by_fd());
	printf(" %ld\n", record_by_stream());
}

FILCH_TASK(void, note, (int, number))
{
	usleep(5000);
	fprintf(log_file, "task %d\n", number);
}

FILCH_TASK(void, notes)
{
	for (int i = 0; i < 20; i++)
		(void)filch_spawn(note, i);
}

static void write_log(const char *mode)
{
	log_file = fopen("log", mode);
	expect(log_file);
	fputs("header\n", log_file);
	filch_run(notes);
	fputs("footer\n", log_file);
	fclose(log_file);
}

int main(int argc, char **argv)
{
	if (mode_is("read"))
		seek_and_read();
	if (mode_is("write"))
		write_log("w");
	if (mode_is("append"))
		write_log("a");
}
