// SPDX-License-Identifier: MIT
#include "sched/kin.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTES_SHOWN 32
/* The x87 format fills only this much of a long double. */
#define X87_BYTES 10

static struct filch__kin *all;
static struct idmap by_name;

static uint64_t hash_text(const char *text, uint64_t seed)
{
	return checksum(text, strlen(text), seed);
}

EXPORT void filch__register(struct filch__task *task)
{
	struct filch__kin *kin = xalloc(sizeof(*kin));

	kin->name = hash_text(task->name, 0);
	for (const struct filch__field *field = task->fields; field->name; field++) {
		uint32_t layout[] = { field->offset, field->size, field->kind };

		kin->name = checksum(layout, sizeof(layout), hash_text(field->type, kin->name));
	}
	/* Static tasks of two files may share a name. The link order tells them apart. */
	while (task_named(kin->name))
		kin->name++;
	kin->task = task;
	kin->next = all;
	all = kin;
	task->kin = kin;
	idmap_put(&by_name, (struct id){ kin->name, 0 }, task);
}

struct filch__kin *kin_all(void)
{
	return all;
}

struct filch__task *task_named(uint64_t name)
{
	return idmap_get(&by_name, (struct id){ name, 0 });
}

bool task_exists(const struct filch__task *task)
{
	for (const struct filch__kin *kin = all; kin; kin = kin->next)
		if (kin->task == task)
			return true;
	return false;
}

/* Where the field's value ends. */
static size_t value_end(const struct filch__field *field)
{
	bool x87 = LDBL_MANT_DIG == 64 && field->kind == FILCH__REAL &&
		   field->size == sizeof(long double);

	return field->offset + (x87 ? X87_BYTES : field->size);
}

static void zero(void *data, size_t from, size_t to)
{
	if (from < to)
		memset((char *)data + from, 0, to - from);
}

/* Only the compiler knows the padding inside a struct. What lies between fields, we know. */
void task_clean_args(const struct filch__task *task, void *args)
{
	size_t end = 0;

	if (task->clear_padding)
		task->clear_padding(args, NULL);
	for (const struct filch__field *field = task->fields + 1; field->name; field++) {
		zero(args, end, field->offset);
		end = value_end(field);
	}
	zero(args, end, task->args_size);
}

void task_clean_result(const struct filch__task *task, void *result)
{
	if (task->clear_padding)
		task->clear_padding(NULL, result);
	zero(result, value_end(task->fields), result_size(task));
}

bool task_may_hide_padding(const struct filch__task *task)
{
	for (const struct filch__field *field = task->fields + 1; field->name; field++)
		if (field->kind == FILCH__BYTES && !task->clear_padding)
			return true;
	return false;
}

void *task_copy_args(const struct filch__task *task, const void *args)
{
	void *copy = aligned_alloc(FILCH__ALIGN_MAX, ALIGN_UP(task->args_size, FILCH__ALIGN_MAX));

	if (!copy)
		_exit(refuse(EX_OSERR, "out of memory"));
	return memcpy(copy, args, task->args_size);
}

struct id task_call_id(const struct filch__task *task, void *args)
{
	task_clean_args(task, args);
	return id_derive((struct id){ task->kin->name, 0 }, args, task->args_size);
}

static void describe_value(FILE *out, const struct filch__field *field, const unsigned char *data)
{
	union {
		uint64_t integer;
		float single;
		double real;
		long double wide;
	} value = { 0 };
	unsigned int spare = 64 - 8 * field->size;

	if (field->kind == FILCH__BYTES || (field->kind != FILCH__REAL && field->size > 8)) {
		fprintf(out, "{");
		for (uint32_t i = 0; i < field->size && i < BYTES_SHOWN; i++)
			fprintf(out, "%s%02x", i && i % 4 == 0 ? " " : "", data[i]);
		fprintf(out, field->size > BYTES_SHOWN ? " ...}" : "}");
		return;
	}
	memcpy(&value, data, field->size);
	if (field->kind == FILCH__SIGNED)
		fprintf(out, "%" PRId64, (int64_t)(value.integer << spare) >> spare);
	else if (field->kind == FILCH__UNSIGNED)
		fprintf(out, "%" PRIu64, value.integer);
	else if (field->size == sizeof(float))
		fprintf(out, "%.*g", FLT_DIG, value.single);
	else if (field->size == sizeof(double))
		fprintf(out, "%.*g", DBL_DIG, value.real);
	else
		fprintf(out, "%.*Lg", LDBL_DIG, value.wide);
}

char *task_describe(const struct filch__task *task, const void *args)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return xformat("%s", task->name);
	fprintf(out, "%s(", task->name);
	for (const struct filch__field *field = task->fields + 1; field->name; field++) {
		fprintf(out, "%s%s=", field == task->fields + 1 ? "" : ", ", field->name);
		describe_value(out, field, (const unsigned char *)args + field->offset);
	}
	fprintf(out, ")");
	fclose(out);
	return text;
}
