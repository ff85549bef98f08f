/* The sockets on which the audit module asks cuwhy. */
#pragma once

/* A socket of this name in the folder, which does not block; or -1. */
int listener_open(const char *folder, const char *name);
