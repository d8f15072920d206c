// SPDX-License-Identifier: MIT
/* The command line of filch sbatch, with no Slurm. */
#include <stdlib.h>
#include <string.h>

#include "harness.h"

#define sbatch(...) prog_run(built("bin/filch"), "sbatch", "--print-script", __VA_ARGS__)
#define script(...) CHECK_EXIT(sbatch(__VA_ARGS__, "--", "./prog"), 0)->out
#define refusal(...) CHECK_EXIT(sbatch(__VA_ARGS__), EX_USAGE)->err

TEST(options_go_to_whom_they_belong)
{
	const char *text = script("-N", "16", "--output", "log", "-w", "n[1-2]", "--job", "/j",
				  "-w8", "--unheard-of", "7", "--wait", "--output=/csv", "-J",
				  "--fresh", "--time=5", "--time-limit", "90s", "--max-requeues=7");

	CHECK_HAS(text, ": sbatch --job-name=prog -N 16 --output log -w 'n[1-2]' --unheard-of 7 "
			"--wait -J --fresh --time=5\n");
	CHECK_HAS(text, "\nexport FILCH_WORKERS=8\nexport FILCH_JOB=/j\nexport FILCH_OUTPUT=/csv\n"
			"export FILCH_TIME_LIMIT=90s\nexec ");
	CHECK_HAS(text, " sbatch-steward 7 0 ./prog\n");
}

TEST(the_environments_options_are_written_down)
{
	setenv("FILCH_JOB", "/from/there", 1);
	CHECK_HAS(script("-N1"), "\nexport FILCH_JOB=/from/there\n");
}

TEST(nodes_are_whole_unless_cores_are_asked_for)
{
	CHECK_HAS(script("-N2", "--job", "j"), "\n#SBATCH --exclusive\n");
	CHECK_LACKS(script("-c", "4", "--job", "j"), "--exclusive");
	CHECK_LACKS(script("--ntasks=4", "--job", "j"), "--exclusive");
}

TEST(no_word_begins_a_line)
{
	const char *odd = "x\n#SBATCH --hold\nboom";
	const char *text =
		CHECK_EXIT(sbatch("--comment", odd, "--job", odd, "--", odd, odd), 0)->out;

	CHECK_LACKS(text, "\n#SBATCH --hold");
	CHECK_LACKS(text, "\nboom");
}

TEST(what_cannot_work_is_refused)
{
	CHECK_HAS(refusal("-N2", "--", "./prog"), "--job");
	CHECK_HAS(refusal("--job", "j", "./prog"), "no program");
	CHECK_HAS(refusal("--job", "j", "--"), "no program");
	CHECK_HAS(refusal("--job", "--", "./prog"), "needs a value");
	CHECK_HAS(refusal("--job", "j", "-N", "2", "stray", "--", "./prog"), "stray is no option");
	CHECK_HAS(refusal("--job", "j", "-a1-3", "--", "./prog"), "share one job folder");
	CHECK_HAS(refusal("--job", "j", "--signal=TERM", "--", "./prog"), "--stop-signal");
	CHECK_HAS(refusal("--job", "j", "--max-requeues", "--", "./prog"), "whole number");
	CHECK_HAS(refusal("--job", "j", "--lease", "soon", "--", "./prog"), "--lease soon");
}

TEST(a_machine_without_slurm_is_named_as_the_cause)
{
	setenv("PATH", "/nowhere", 1);
	CHECK_HAS(CHECK_EXIT(prog_run(built("bin/filch"), "sbatch", "--job", "j", "--", "prog"),
			     EX_UNAVAILABLE)
			  ->err,
		  "cannot run sbatch");
}
