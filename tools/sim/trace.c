// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "cluster/loans.h"
#include "recovery/hub.h"
#include "sim/model.h"

#define NAME(kind) [kind] = #kind

static const char *const names[WIRE_KINDS] = {
	NAME(FACT_LINK),     NAME(FACT_STOLEN),	 NAME(FACT_RESULT), NAME(MSG_ASK),
	NAME(MSG_WANT),	     NAME(MSG_PARTIAL),	 NAME(MSG_RUNNING), NAME(MSG_END),
	NAME(MSG_RUN),	     NAME(WIRE_JOIN),	 NAME(WIRE_PROBE),  NAME(WIRE_SIGN),
	NAME(WIRE_STRANGER), NAME(WIRE_CHARTER), NAME(WIRE_VIEW),   NAME(WIRE_CHANGES),
	NAME(WIRE_PING),     NAME(WIRE_PONG),	 NAME(WIRE_BYE),    NAME(WIRE_MIRROR),
	NAME(WIRE_MIRRORED), NAME(WIRE_CHAIN),	 NAME(WIRE_HUNGRY), NAME(WIRE_FED),
	NAME(WIRE_LEND),     NAME(WIRE_WANT),	 NAME(WIRE_RETURN), NAME(WIRE_RECALL),
	NAME(WIRE_NEWS),     NAME(WIRE_HISTORY), NAME(WIRE_TURN),   NAME(WIRE_PART),
	NAME(WIRE_VERDICT),  NAME(WIRE_END),
};

void trace(const struct host *host, const char *fmt, ...)
{
	va_list args;

	if (!world.plan.traced)
		return;
	printf("%.6f node %u ", (double)sim_now / SEC, host->index);
	va_start(args, fmt);
	vprintf(fmt, args);
	va_end(args);
	putchar('\n');
}

uint32_t short_id(struct id id)
{
	return (uint32_t)id.lo;
}

void trace_message(const struct host *host, const char *way, unsigned int other,
		   const struct message *message)
{
	const struct note *note = (const void *)message;
	uint32_t kind = message->kind;

	if (!world.plan.traced)
		return;
	if (kind == WIRE_LEND)
		note = (const void *)((const struct wire_lend *)message + 1);
	if (kind < WIRE_JOIN || (kind >= WIRE_LEND && kind <= WIRE_NEWS))
		trace(host, "%s %u: %s %08x", way, other, names[kind], short_id(note->id));
	else
		trace(host, "%s %u: %s", way, other, names[kind] ? names[kind] : "a frame");
}

static int index_of(uint64_t node)
{
	for (size_t i = 0; i < world.count; i++)
		if (world.hosts[i]->self.node == node)
			return (int)i;
	return -1;
}

static void trace_host(const struct host *host)
{
	size_t count;
	const struct endpoint *members = cluster_members(&count);

	trace(host, "has standing %d, %zu members under %d, %u answers, %" PRIu64 " bytes of rows",
	      cluster.standing, count, count ? index_of(members->node) : -1, host->run,
	      table_bytes());
	for (const struct entry *entry = hub_next(NULL); entry; entry = hub_next(entry)) {
		const struct fact_task *task = entry->task;

		trace(host, "has %08x, child of %08x, with %s %d%s", short_id(task->id),
		      short_id(task->parent), task->thief == WHO_ABROAD ? "node" : "thief",
		      task->thief == WHO_ABROAD ? index_of(lend_holder(task->id)) :
						  (int)task->thief,
		      entry->waiter ? ", awaited" : "");
	}
}

void trace_hosts(void)
{
	for (size_t i = 0; i < world.count && world.plan.traced; i++) {
		if (!is_live(world.hosts[i]))
			continue;
		host_enter(world.hosts[i]);
		trace_host(world.here);
	}
}
