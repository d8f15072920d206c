// SPDX-License-Identifier: MIT
#include "harness/nodes.h"

#define LISTENING "filch: listening on "
#define STATS_LINE "filch: tasks borrowed "

struct words {
	const char *word[64];
	size_t count;
};

static void add(struct words *words, const char *const more[])
{
	for (; more && *more; more++) {
		CHECK(words->count < ARRAY_SIZE(words->word) - 1);
		words->word[words->count++] = *more;
	}
}

/* Unlike prog_ended(), this leaves the status to be checked. */
static struct prog *oldest_running(const struct nodes *all)
{
	for (size_t i = 0; i < all->count; i++)
		if (!all->at[i]->ended && pid_alive(all->at[i]->pid))
			return all->at[i];
	return NULL;
}

const char *node_folder(const struct nodes *all, size_t index)
{
	return all->folders == ONE_FOLDER  ? JOB :
	       all->folders == OWN_FOLDERS ? xformat("%zu.job", index) :
					     NULL;
}

struct prog *node_launch(struct nodes *all)
{
	const char *folder = node_folder(all, all->count);
	struct prog *member = oldest_running(all);
	struct words words = { 0 };

	CHECK(all->count < NODES_MAX);
	add(&words, ARGV(built("bin/filch"), "run", "-w", xformat("%d", all->workers ?: 1),
			 "--stats", "--lease", xformat("%dms", (int)(NODE_LEASE_NS / MSEC)),
			 "--listen", all->host ?: "127.0.0.1"));
	if (all->folders != ONE_FOLDER)
		add(&words, ARGV("--secret", NODE_SECRET));
	if (member)
		add(&words,
		    ARGV("--join", all->folders == ONE_FOLDER ? JOB : node_address(member)));
	if (folder && (!member || all->folders == OWN_FOLDERS))
		add(&words, ARGV("--job", folder));
	add(&words, all->options);
	add(&words, ARGV("--"));
	add(&words, all->argv);
	return all->at[all->count++] = prog_startv(words.word, all->prepare);
}

struct prog *nodes_add(struct nodes *all, size_t count)
{
	while (count--)
		node_address(node_launch(all));
	return all->at[all->count - 1];
}

static const char *announcement(struct prog *node)
{
	bool alive = pid_alive(node->pid);
	const char *line = strstr(test_read(node->err_path, NULL), LISTENING);

	if (!line && !alive)
		FAIL("%s ended before it was in", node->command);
	return line && strchr(line, ';') ? line + strlen(LISTENING) : NULL;
}

char *node_address(struct prog *node)
{
	const char *text;

	WAIT_FOR((text = announcement(node)));
	return xformat("%.*s", (int)strcspn(text, ";"), text);
}

struct prog *node_of(const struct nodes *all, pid_t pid)
{
	for (size_t i = 0; i < all->count; i++)
		if (all->at[i]->pid == getpgid(pid))
			return all->at[i];
	FAIL("process %d is on no node", pid);
}

struct pids node_pids(const struct prog *node, const char *name)
{
	struct pids group = pids_where(PID_GROUP, node->pid), named = { 0 };

	for (size_t i = 0; i < group.count; i++)
		if (test_count(test_read(xformat("/proc/%d/comm", group.pid[i]), NULL), name))
			named.pid[named.count++] = group.pid[i];
	return named;
}

pid_t node_pid(const struct prog *node, const char *name)
{
	struct pids found;

	WAIT_FOR((found = node_pids(node, name)).count);
	return found.pid[0];
}

static bool is_frozen(const struct prog *node)
{
	struct pids group = pids_where(PID_GROUP, node->pid);

	for (size_t i = 0; i < group.count; i++)
		if (!test_count(test_read(xformat("/proc/%d/stat", group.pid[i]), NULL), ") T "))
			return false;
	return true;
}

/* Again and again, for the child of a fork that was under way. */
void node_freeze(struct prog *node)
{
	WAIT_FOR(!kill(-node->pid, SIGSTOP) && is_frozen(node));
}

void node_thaw(struct prog *node)
{
	CHECK(!kill(-node->pid, SIGCONT));
}

void node_kill(struct prog *node)
{
	kill_everything(node);
}

void nodes_killv(struct prog *const victims[])
{
	for (size_t i = 0; victims[i]; i++)
		CHECK(!kill(-victims[i]->pid, SIGSTOP));
	for (size_t i = 0; victims[i]; i++)
		CHECK(!kill(-victims[i]->pid, SIGKILL));
	for (size_t i = 0; victims[i]; i++)
		node_kill(victims[i]);
}

unsigned int nodes_said(struct nodes *all, const char *text)
{
	unsigned int count = 0;

	for (size_t i = 0; i < all->count; i++) {
		char *err = test_read(all->at[i]->err_path, NULL);

		count += test_count(err, text);
		free(err);
	}
	return count;
}

void nodes_exit(const char *file, int line, struct nodes *all, int want)
{
	for (size_t i = 0; i < all->count; i++) {
		struct prog *node = all->at[i];
		uint64_t limit = now_ns() + 40 * SEC;

		if (node->ended)
			continue;
		for (; !prog_ended(node); test_pause())
			if (now_ns() > limit)
				test_fail(file, line, "node %zu does not end", i);
		test_exit(file, line, node, want);
	}
	for (size_t i = 0; i < all->count; i++)
		WAIT_WITHIN(5 * SEC, !pids_where(PID_GROUP, all->at[i]->pid).count);
}

void nodes_print(const char *file, int line, struct nodes *all, const char *text)
{
	struct prog *longest = all->at[0];

	nodes_exit(file, line, all, 0);
	for (size_t i = 0; i < all->count; i++)
		if (prog_peek(all->at[i])->out_size >= longest->out_size && !all->at[i]->status)
			longest = all->at[i];
	test_prints(file, line,
		    all->folders == ONE_FOLDER ? prog_run(built("bin/filch"), "output", JOB) :
						 longest,
		    text);
}

static void add_stats(struct node_stats *sum, const char *err)
{
	const char *line = strstr(err, STATS_LINE);

	sum->borrowed += (long)stats_figure(line, "borrowed");
	sum->lent += (long)stats_figure(line, "lent");
	sum->twins += (long)stats_figure(line, "twins");
	sum->inherited += (long)stats_figure(line, "inherited");
	sum->salvaged += (long)stats_figure(line, "salvaged");
	sum->relayed += (long)stats_figure(line, "relayed");
	sum->lost += (long)stats_figure(line, "nodes lost");
	sum->fences += (long)stats_figure(line, "fences");
	sum->frames += (long)stats_figure(line, "frames sent");
	sum->blob_bytes += (long)stats_figure(line, "blob bytes sent");
}

struct node_stats node_stats(const struct prog *node)
{
	struct node_stats stats = { 0 };

	add_stats(&stats, node->err);
	return stats;
}

struct node_stats nodes_stats(const struct nodes *all)
{
	struct node_stats sum = { 0 };

	for (size_t i = 0; i < all->count; i++)
		if (all->at[i]->ended && all->at[i]->status < 128)
			add_stats(&sum, prog_peek(all->at[i])->err);
	return sum;
}
