/* SPDX-License-Identifier: MIT */
/*
 * A victim, a thief and the driver: offer.c, steal.c, mail.c, board.c, hub.c, exchange.c and
 * crew.c. The victim holds the root, which has two children. The shelf has one place, so it is
 * reused. Up to DEATHS workers die, each between any two steps, and are replaced.
 *
 * Shared words are sequentially consistent. Sleeps have no time limit and ticks wake nobody,
 * so a lost wake-up is a hang. Offers have no checksum: the ticket must do.
 * A stolen task's own joins appear only as the thief's leaving it aside to steal another.
 *
 * Checked: no task runs twice unless a worker died or a ring moved on, each join gets its own
 * task's result, an offer to an idle thief is taken, and the root finishes.
 */

/*
 * Two deaths take 16 million states, too many for every run of the tests. Only they reach
 * the waiter of a dead thief's second entry, so search them after a change to hub_death().
 */
#ifndef DEATHS
#define DEATHS	1
#endif

#define VICTIM	0
#define THIEF	1
#define ROOT	0
#define TASKS	3
#define value_of(id)	(10 + (id))

#define is_ticket(word)	((word) & 1)
#define claim_by(who)	((who) << 4)
#define named_in(word)	((word) >> 4)
#if defined(TICKET_REUSED)
#define TICKET	(claim_by(who[VICTIM]) | 1)
#elif defined(TICKET_UNNAMED)
#define TICKET	(claim_by(1) | tickets << 1 | 1)
#else
#define TICKET	(claim_by(who[VICTIM]) | tickets << 1 | 1)
#endif

mtype = { HERE, OFFERED, TAKEN, WANTED, BACK, STOLEN, RESULT, ASK, WANT, RUNNING, END, RUN };
mtype = { UNREAD, SILENT, RUNG };

/* The board. */
byte who[2] = 1, deaths;
byte shelf, on_offer;
bool sleeping[2];
mtype bell[2] = UNREAD; /* the futex word, compared with what its worker last read */
bool raised, mail;	/* the victim's */
bool inbox[TASKS];	/* the results in the thief's chain that the victim has not read */
chan queue[2] = [6] of { mtype, byte, byte };
chan replies = [8] of { mtype, byte, byte };

bool alive[2] = true, running[2];
byte legacy; /* the entry that a new thief runs first */
bool finished, excused;
bool ran[TASKS];

inline execute(id)
{
	assert(excused || !ran[id]);
	ran[id] = !excused
}

inline excuse()
{
	excused = true;
	ran[1] = false;
	ran[2] = false
}

inline ring(seat)
{
	bell[seat] = (bell[seat] == UNREAD -> UNREAD : RUNG)
}

inline wake(seat)
{
	if
	:: atomic { sleeping[seat] -> sleeping[seat] = false }
		ring(seat)
	:: else
	fi
}

/* The first two stores are one step: no waker rings before it sees the second. */
inline rest(seat, reason_to_stay_up)
{
	atomic { bell[seat] = SILENT; sleeping[seat] = true }
#ifdef NO_LAST_LOOK
	bell[seat] == RUNG;
#else
	if
	:: reason_to_stay_up
	:: else -> bell[seat] == RUNG
	fi;
#endif
	atomic { sleeping[seat] = false; bell[seat] = UNREAD }
}

/* The victim. */

#define expected(id)	(where[id] == OFFERED || where[id] == TAKEN || where[id] == WANTED)
#define busy	(!asking && !waiting && next < TASKS)
#define stuck	(asking || (waiting && expected(next)))

inline want(id)
{
	where[id] = WANTED;
	thief_of[id] = 0;
	queue[VICTIM] ! WANT, id, 0
}

inline check_thief(id)
{
	if
	:: where[id] == TAKEN && thief_of[id] != who[THIEF] -> want(id)
	:: else
	fi
}

inline note_claim()
{
	where[shelved] = TAKEN;
	thief_of[shelved] = named_in(shelf);
	shelf = 0;
	check_thief(shelved);
	shelved = 0
}

inline collect()
{
	if
	:: shelved && !is_ticket(shelf) -> note_claim()
	:: else
	fi
}

inline retract(id)
{
	if
	:: where[id] == OFFERED && is_ticket(shelf) ->
#ifndef RETRACT_LEAVES_TICKET
		shelf = 0;
#endif
		shelved = 0;
		where[id] = HERE
	:: where[id] == OFFERED && !is_ticket(shelf) -> note_claim()
	:: else
	fi
}

inline deliver(id, value)
{
	retract(id);
	where[id] = BACK;
	thief_of[id] = 0;
	result[id] = value
}

inline recall(id)
{
	if
	:: known[id] == RESULT -> where[id] = BACK
	:: known[id] == RUNNING -> want(id)
	:: else
	fi;
	known[id] = 0
}

inline want_all_taken()
{
	collect();
	for (task : 1 .. TASKS - 1) {
		if
		:: where[task] == TAKEN -> want(task)
		:: else
		fi
	}
	task = 0
}

inline read_result(id)
{
#ifdef RESULT_BY_PLACE
	task = next;
#else
	task = id;
#endif
	if
	:: inbox[id] && expected(task) -> deliver(task, value_of(id))
	:: else
	fi;
	inbox[id] = false;
	task = 0
}

inline read_thief()
{
	if
	:: d_step { read_result(1); read_result(2) }
#ifdef OVERRUN
	/* The ring has moved on. */
	:: d_step {
		inbox[1] || inbox[2] ->
		excuse();
		inbox[1] = false;
		inbox[2] = false;
#ifndef OVERRUN_IGNORED
		want_all_taken()
#endif
	   }
#endif
	fi
}

inline read_reply()
{
	replies ? kind, task, value;
	if
	:: kind == END -> asking = false
	:: kind == RUN -> where[task] = (where[task] == WANTED -> HERE : where[task])
	:: kind == RESULT && expected(task) -> deliver(task, value)
	:: else ->
		if
		:: asking && !known[task] -> known[task] = kind; result[task] = value
		:: else
		fi
	fi;
	kind = 0; task = 0; value = 0
}

inline mail_read()
{
	news = deaths;
	if
	:: atomic { mail -> mail = false }
		read_thief()
	:: else
	fi;
	d_step {
		do
		:: nempty(replies) -> read_reply()
		:: empty(replies) -> break
		od;
#ifndef DEATH_IGNORED
		if
		:: news != deaths_seen -> collect(); check_thief(1); check_thief(2)
		:: else
		fi;
#endif
		deaths_seen = news;
		news = 0
	}
}

#define may_offer(id) \
	(busy && (id) >= next && where[id] == HERE && (!shelved || !is_ticket(shelf)))

inline offer(id)
{
	atomic { may_offer(id) -> collect(); recall(id) }
	if
	:: atomic { where[id] == HERE -> on_offer = id }
		d_step { where[id] = OFFERED; shelved = id; shelf = TICKET; tickets++ }
		wake(THIEF);
		/* The owner goes on, or sits in a leaf for as long as the offer is not taken. */
		if
		:: skip
		:: skip; !is_ticket(shelf)
		fi
	:: else
	fi
}

active proctype victim()
{
	mtype where[TASKS], known[TASKS], kind;
	byte thief_of[TASKS], result[TASKS];
	byte next, shelved, tickets, deaths_seen;
	byte task, value, news;
	bool asking, waiting;

end:	atomic {
		alive[VICTIM] ->
		running[VICTIM] = true;
		where[1] = HERE;
		where[2] = HERE;
		next = 1;
		deaths_seen = deaths;
		inbox[1] = false;
		inbox[2] = false;
		if
		:: who[VICTIM] > 1 -> asking = true; queue[VICTIM] ! ASK, ROOT, 0
		:: else
		fi
	}
	{
		do
		:: atomic { raised -> raised = false }
			mail_read()
		:: offer(1)
		:: offer(2)
		:: d_step { busy -> recall(next); retract(next); waiting = true }
		:: d_step {
			waiting && !expected(next) ->
			if
			:: where[next] == BACK -> assert(result[next] == value_of(next))
			:: else -> execute(next)
			fi;
			where[next] = HERE;
			result[next] = 0;
			waiting = false;
			next++;
			finished = next == TASKS
		   }
		:: stuck && !raised -> rest(VICTIM, raised)
		od
	} unless {
		atomic {
			!alive[VICTIM] ->
			for (task : 0 .. TASKS - 1) {
				where[task] = 0; known[task] = 0;
				thief_of[task] = 0; result[task] = 0
			}
			next = 0; shelved = 0; tickets = 0; deaths_seen = 0;
			task = 0; news = 0; asking = false; waiting = false;
			running[VICTIM] = false
		}
	}
	goto end
}

/* The thief. */

inline start(id, from)
{
	queue[THIEF] ! STOLEN, id, 0;
	held[id] = true;
	owed_to[id] = from
}

inline complete(task)
{
	atomic {
		held[task] ->
		execute(task);
		id = task;
		held[task] = false;
		queue[THIEF] ! RESULT, id, value_of(id)
	}
	if
	:: d_step {
		owed_to[id] ->
		inbox[id] = true;
		owed_to[id] = 0; id = 0
	   }
		mail = true;
		raised = true;
		wake(VICTIM)
	:: atomic { !owed_to[id] -> id = 0 }
	fi
}

active proctype thief()
{
	bool held[TASKS];
	bool owed_to[TASKS]; /* it came from a victim, not from the hub */
	byte ticket, id;

end:	atomic {
		alive[THIEF] ->
		running[THIEF] = true;
		if
		:: legacy -> start(legacy, false); legacy = 0
		:: else
		fi
	}
	{
		do
		:: atomic { is_ticket(shelf) -> ticket = shelf }
			id = on_offer;
			if
			:: atomic { shelf == ticket -> shelf = claim_by(who[THIEF]); ticket = 0 }
				atomic { start(id, true); id = 0 }
			:: atomic { shelf != ticket -> ticket = 0; id = 0 }
			fi
		:: complete(1)
		:: complete(2)
		:: !is_ticket(shelf) && !held[1] && !held[2] -> rest(THIEF, is_ticket(shelf))
		od
	} unless {
		atomic {
			!alive[THIEF] ->
			held[1] = 0; held[2] = 0; owed_to[1] = 0; owed_to[2] = 0;
			ticket = 0; id = 0;
			running[THIEF] = false
		}
	}
	goto end
}

/* The driver. */

/* A tick stands in for the doorbell. It changes nothing to read facts before they are needed. */
#define has_news \
	(len(queue[VICTIM]) || len(questions) || told || \
	 (len(queue[THIEF]) && waiter[1] + waiter[2]))

inline tell(what, id, value)
{
	replies ! what, id, value;
	told = true
}

inline close_entry(id)
{
	entry[id] = false;
	waiter[id] = false;
	oldest = (entry[1] -> 1 : (entry[2] -> 2 : 0))
}

inline read_queue(seat)
{
	do
	:: queue[seat] ? kind, id, value ->
		if
		:: kind == STOLEN -> entry[id] = true; oldest = (oldest -> oldest : id)
		:: kind == RESULT ->
			if
			:: waiter[id] -> tell(RESULT, id, value)
			:: else
			fi;
			close_entry(id);
			table[id] = (table[id] -> table[id] : value)
		:: else -> questions ! kind, id
		fi
	:: empty(queue[seat]) -> break
	od;
	kind = 0; id = 0; value = 0
}

inline answer()
{
	questions ? kind, id;
	if
	:: kind == ASK ->
		for (id : 1 .. TASKS - 1) {
			if
			:: table[id] -> tell(RESULT, id, table[id])
			:: !table[id] && entry[id] -> tell(RUNNING, id, 0)
			:: else
			fi
		}
		tell(END, ROOT, 0)
	:: kind == WANT && table[id] -> tell(RESULT, id, table[id])
	:: kind == WANT && !table[id] && entry[id] -> waiter[id] = true
	:: else -> tell(RUN, id, 0)
	fi;
	kind = 0; id = 0
}

/*
 * One step, because the hub reads every queue again before it answers: what is posted in
 * between might as well have come before or after.
 */
inline exchange()
{
	d_step {
		has_news ->
		read_queue(VICTIM);
		read_queue(THIEF);
		do
		:: nempty(questions) -> answer()
		:: empty(questions) -> break
		od;
		raised = raised || told
	}
	if
	:: atomic { told -> told = false }
		wake(VICTIM)
	:: else
	fi
}

inline hub_death(seat)
{
	if
	:: seat == VICTIM ->
		do
		:: questions ? _, _
		:: replies ? _, _, _
		:: empty(questions) && empty(replies) -> break
		od;
		waiter[1] = false;
		waiter[2] = false;
		told = false
	:: else ->
#ifndef LEGACY_FORGOTTEN
		legacy = oldest;
#endif
		id = (oldest -> TASKS - oldest : 0);
		if
		:: entry[id] ->
			if
			:: waiter[id] -> tell(RUN, id, 0)
			:: else
			fi;
			close_entry(id)
		:: else
		fi;
		id = 0
	fi
}

/* To the others, a worker that died some time ago is one that has not been scheduled since. */
inline replace(seat)
{
	atomic {
		lives && running[seat] && !finished ->
		lives--;
		alive[seat] = false;
		excuse()
	}
	d_step {
		!running[seat] ->
		read_queue(VICTIM);
		read_queue(THIEF);
		hub_death(seat);
		shelf = (seat == VICTIM -> 0 : shelf);
		raised = raised && seat != VICTIM
	}
	atomic { sleeping[seat] = false; bell[seat] = UNREAD; who[seat]++ }
	deaths++;
	raised = true;
	/* Only one of the two is there to hear it. */
	atomic {
#ifndef DEATH_RINGS_NO_BELL
		ring(1 - seat);
#endif
		alive[seat] = true
	}
}

active proctype driver()
{
	chan questions = [8] of { mtype, byte };
	byte table[TASKS], oldest;
	bool entry[TASKS], waiter[TASKS], told;
	mtype kind;
	byte id, value, lives = DEATHS;

	do
	:: exchange()
	:: replace(VICTIM)
	:: replace(THIEF)
	/* Or a further death could end a hang, and hide it. */
	:: atomic { lives && bell[THIEF] == SILENT -> lives = 0 }
	:: atomic { finished -> alive[VICTIM] = false; alive[THIEF] = false; break }
	od
}
