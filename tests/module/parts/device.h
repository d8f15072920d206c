/* SPDX-License-Identifier: MIT */
/* /dev/filch, and processes for it to watch, as the tests and the bench use them in a guest. */
#ifndef TESTS_MODULE_DEVICE_H
#define TESTS_MODULE_DEVICE_H

#include <errno.h>
#include <fcntl.h>
#include <linux/filch.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

/* A lease that no test outlasts. */
#define LONG_LEASE (600 * SEC)

int device_open(void);

/* These return what the ioctl did, or -errno. */
int ask(int device, unsigned long command, void *request);
int watch_pidfd(int device, int pidfd, uint64_t cookie, uint32_t flags);
int watch(int device, pid_t pid, uint64_t cookie, uint32_t flags);
int gasp(int device, int socket, const char *text, const struct filch_peer *peers, size_t count);

/* A lease request with the epoch (@counter, BROKER) that ends in @length, or has no end if 0. */
#define BROKER 0xb0b0b0b0b0b0b0b0
int lease(int device, unsigned long command, uint64_t node, uint64_t counter, uint64_t length);

struct filch_peer peer_at(const char *address, uint16_t port);

/* A UDP socket for both families, bound to @port. */
int udp_socket(uint16_t port);

bool readable(int fd, uint64_t within);

/* Wait for the next event, which must be of @type. */
struct filch_event next_event(int device, uint32_t type);

/* Write to a file of /proc or /sys, and to a parameter of the module. */
void put(const char *path, const char *text);
void set_parameter(const char *name, const char *value);

/* Zeroed memory that children share. */
void *shared_memory(size_t size);

int pidfd_of(pid_t pid);

/* A child that runs @prepare, waits for child_go(), then runs @body. Either may be NULL. */
struct child {
	pid_t pid;
	int gate;
};

struct child child_start(void (*prepare)(void), void (*body)(void));
void child_go(struct child child);

/* A child that only waits to be killed, and may not have run yet. */
pid_t sleeper(void);

/* Its status, as waitpid() gives it. */
int reap(pid_t pid);

void start_thread(void (*body)(void));
_Noreturn void sleep_for_ever(void);
void idle_thread(void);

/* Die of SIGSEGV at BAD_ADDRESS. */
#define BAD_ADDRESS 0x1234
void fault(void);

/* A child with two threads that count for as long as they run. */
struct spinner {
	pid_t pid;
	volatile uint64_t *counts;
};

struct spinner spinner_start(void);
uint64_t spinner_count(struct spinner spinner);

/* Give up root for good. */
void become(uid_t uid);

/* The body that follows runs in a child, whose checks must pass. */
#define IN_CHILD for (; child_enter(); _exit(0))
bool child_enter(void);

#endif
