/* Carries a command's output to where it would have gone, and keeps a copy of its start and end.
 * It is a process of its own, so that output flows whatever cuwhy is doing, and also after cuwhy
 * for a daemon that the command leaves behind. */
#pragma once

#include <sys/types.h>

#include "base/bytes.h"
#include "base/error.h"

struct relay;

struct kept_output {
    struct bytes text;
    unsigned long lines_before_gap, lines_in_gap;
    bool has_gap;
};

/* `clean_up` runs in the relay if cuwhy is killed. */
struct relay *relay_start(bool captures, void (*clean_up)(void *), void *context,
                          struct error *error);
pid_t relay_pid(const struct relay *relay);
/* In the command's process, before the exec; then in cuwhy's. */
void relay_connect(const struct relay *relay);
void relay_let_go(struct relay *relay);

/* Returns once all that has been written so far is out. */
void relay_flush(struct relay *relay);
/* While cuwhy itself writes to what may be the same file. */
void relay_mute(struct relay *relay, bool is_muted);
/* Calls the clean-up off. */
void relay_cancel_clean_up(struct relay *relay);
/* By clock_ms. */
long relay_last_output(const struct relay *relay);
struct kept_output relay_kept(const struct relay *relay);
/* Whether the relay has just had this signal too, which shows that the whole group has. */
bool relay_also_got(struct relay *relay, int signal);
/* Passes the terminal's new size on. False when there is no terminal in between. */
bool relay_resize(const struct relay *relay);
