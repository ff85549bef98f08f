/* Escapes untrusted text for a terminal, HTML or a shell. */
#pragma once

/* Valid UTF-8 with no control or direction character; those become \xNN. */
const char *escape_text(const char *text);

/* For the content of an element, or of a quoted attribute. */
const char *escape_html(const char *text);

/* One word for a POSIX shell. */
const char *escape_shell(const char *text);
