/* SPDX-License-Identifier: MIT */
/* Named columns of a CSV file, as spreadsheets save it. libcsv does the splitting. */
#ifndef EXAMPLES_TABLE_H
#define EXAMPLES_TABLE_H

#include <csv.h>

#include "input.h"

#define TABLE_COLUMNS_MAX 16

struct row {
	int line;
	char *cell[TABLE_COLUMNS_MAX]; /* in the order of the table's names */
};

struct table {
	const char *path;
	const char *const *names;
	int columns, rows;
	struct row *row;
	char decimal_mark;

	/* While it is read: */
	int place[TABLE_COLUMNS_MAX]; /* of each column in the file, from 1 */
	int width;		      /* the header's fields; 0 until it has ended */
	struct row next;
	int fields, last_filled; /* of the next row */
};

static inline void table_on_field(void *field, size_t size, void *data)
{
	struct table *table = data;

	table->fields++;
	if (!size)
		return;
	table->last_filled = table->fields;
	for (int c = 0; c < table->columns; c++) {
		if (table->width && table->place[c] == table->fields) {
			table->next.cell[c] = strdup(field);
		} else if (!table->width && !strcasecmp(field, table->names[c])) {
			if (table->place[c])
				input_fail(table->path, table->next.line,
					   "two columns are called '%s'", table->names[c]);
			table->place[c] = table->fields;
		}
	}
}

static inline void table_end_header(struct table *table)
{
	for (int c = 0; c < table->columns; c++)
		if (!table->place[c])
			input_fail(table->path, table->next.line, "the header has no column '%s'",
				   table->names[c]);
	table->width = table->fields;
}

static inline void table_end_row(struct table *table)
{
	if (table->fields != table->width)
		input_fail(table->path, table->next.line,
			   "the header has %d fields, but this row has %d", table->width,
			   table->fields);
	for (int c = 0; c < table->columns; c++)
		if (!table->next.cell[c])
			input_fail(table->path, table->next.line, "%s is empty", table->names[c]);
	table->row = reallocarray(table->row, table->rows + 1, sizeof(*table->row));
	if (!table->row)
		err(EXIT_FAILURE, "%s", table->path);
	table->row[table->rows++] = table->next;
}

static inline void table_on_record(int terminator, void *data)
{
	struct table *table = data;

	(void)terminator;
	if (!table->width)
		table_end_header(table);
	else if (table->last_filled)
		table_end_row(table);
	table->next = (struct row){ 0 };
	table->fields = table->last_filled = 0;
}

/* Titles and notes may come first: the header is the first line with most of the names. */
static inline char *table_find_header(const struct table *table, struct input *in)
{
	for (char *line; (line = input_line(in));) {
		int found = 0;

		for (int c = 0; c < table->columns; c++)
			found += !!strcasestr(line, table->names[c]);
		if (2 * found > table->columns)
			return line;
	}
	input_fail(table->path, 1, "no header line names the columns, '%s' to '%s'",
		   table->names[0], table->names[table->columns - 1]);
}

static inline char table_delimiter(const char *header)
{
	unsigned char best = ',';
	int count[256] = { 0 };

	for (const unsigned char *c = (const unsigned char *)header; *c; c++)
		if (strchr(",;\t|", *c) && ++count[*c] > count[best])
			best = *c;
	return (char)best;
}

/* Whether 1,250 has decimals is told by the file's first number that leaves no doubt. */
static inline char table_decimal_mark(const struct table *table, int first_number, char delimiter)
{
	double number;

	for (int r = 0; r < table->rows; r++) {
		for (int c = first_number; c < table->columns; c++) {
			const char *cell = table->row[r].cell[c], *mark = decimal_mark(cell);

			if (mark && !number_read(cell, 0, &number))
				return *mark;
		}
	}
	return delimiter == ',' ? '.' : 0;
}

/* The columns from @first_number on hold numbers. Columns that @names lacks are ignored. */
static inline struct table table_read(const char *path, const char *const names[], int columns,
				      int first_number)
{
	struct table table = { .path = path, .names = names, .columns = columns };
	struct input in = input_read(path);
	char *line = table_find_header(&table, &in);
	char delimiter = table_delimiter(line);
	struct csv_parser csv;

	csv_init(&csv, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL);
	csv_set_delim(&csv, delimiter);
	for (; line; line = input_line(&in)) {
		size_t size = strlen(line);

		/* A quoted field may go on over several lines. */
		if (!table.next.line && line[strspn(line, " \t")])
			table.next.line = in.line;
		if (csv_parse(&csv, line, size, table_on_field, table_on_record, &table) != size)
			input_fail(path, table.next.line, "a quote is out of place, or not closed");
		csv_parse(&csv, "\n", 1, table_on_field, table_on_record, &table);
	}
	if (csv_fini(&csv, table_on_field, table_on_record, &table))
		input_fail(path, table.next.line, "a quote is not closed");
	if (!table.rows)
		input_fail(path, in.line, "there are no rows under the header");
	csv_free(&csv);
	free(in.text);
	table.decimal_mark = table_decimal_mark(&table, first_number, delimiter);
	return table;
}

static inline double table_number(const struct table *table, int row, int column, double least,
				  double most)
{
	const char *cell = table->row[row].cell[column], *name = table->names[column];
	int line = table->row[row].line;
	double number;
	const char *wrong = number_read(cell, table->decimal_mark, &number);

	if (wrong)
		input_fail(table->path, line, "%s '%s' %s", name, cell, wrong);
	if (number < least || number > most)
		input_fail(table->path, line, "%s '%s' is not from %g to %g", name, cell, least,
			   most);
	return number;
}

static inline long table_count(const struct table *table, int row, int column, double least,
			       double most)
{
	double number = table_number(table, row, column, least, most);

	if (number != floor(number))
		input_fail(table->path, table->row[row].line, "%s '%s' is not a whole number",
			   table->names[column], table->row[row].cell[column]);
	return (long)number;
}

static inline void table_free(struct table *table)
{
	for (int r = 0; r < table->rows; r++)
		for (int c = 0; c < table->columns; c++)
			free(table->row[r].cell[c]);
	free(table->row);
}

#endif
