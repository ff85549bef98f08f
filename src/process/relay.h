/* Forwards a command's output, and keeps a copy of its start and end. The relay is a separate
 * process, so that output flows while cuwhy is busy, and after cuwhy exits if the command leaves a
 * daemon behind. */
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

/* `folder` is that of the records. `clean_up` runs in the relay if cuwhy is killed. */
struct relay *relay_start(bool captures, const char *folder, void (*clean_up)(void *),
                          void *context, struct error *error);
pid_t relay_pid(const struct relay *relay);
/* Call the first in the command's process before the exec, and the second in cuwhy after the fork.
 */
void relay_connect(const struct relay *relay);
void relay_close_command_ends(struct relay *relay);

/* Returns once all that has been written so far is out. */
void relay_flush(struct relay *relay);
/* Stops capturing while cuwhy itself writes to what may be the same file. */
void relay_mute(struct relay *relay, bool is_muted);
/* Keeps the relay from running `clean_up`. */
void relay_cancel_clean_up(struct relay *relay);
/* The clock_ms of the latest output. */
long relay_last_output(const struct relay *relay);
struct kept_output relay_kept(const struct relay *relay);
/* Whether the relay has just had this signal too, which shows that the whole group has. */
bool relay_also_got(struct relay *relay, int signal);
/* Passes the terminal's size on. True if that has changed. */
bool relay_resize(const struct relay *relay);
