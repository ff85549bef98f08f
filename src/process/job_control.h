/* The user's shell knows only cuwhy, so cuwhy stands in for the command in its job control. */
#pragma once

#include <sys/types.h>

/* Stops cuwhy, because the command has stopped by that signal. It returns when either of them is
 * continued, or at `deadline`, a clock_ms, unless that is 0. */
void job_control_stop_with(pid_t command, int signal, long deadline);
/* Gives the terminal to a command that waits for it in a process group of its own. Alone, it would
 * have led the shell's group, and stayed in it. */
void job_control_lend_terminal(pid_t command);
/* Sends SIGWINCH to the descendants that are in the terminal's foreground. */
void job_control_tell_size(pid_t left_out);
