/* The words of a finding pass through here. The test program cuwhy-scrambled links another version,
 * which garbles them, to show that no decision depends on them. */
#pragma once

/* A title or a line of evidence. */
const char *wording_of_claim(const char *text);
const char *wording_of_fix(const char *text);
