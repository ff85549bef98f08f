#pragma once

/* Demangles a C++ symbol. Any other name is returned unchanged. */
const char *demangle(const char *symbol);
