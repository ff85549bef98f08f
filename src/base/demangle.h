#pragma once

/* Demangles a C++ symbol. Any other name is returned unchanged. */
const char *demangle(const char *symbol);
/* The same without limits, for a symbol of a program that the user has had cuwhy run. */
const char *demangle_trusted(const char *symbol);
/* The qualified name at the start of a symbol that is too long to be demangled, or NULL. */
const char *demangle_leading_names(const char *symbol);
