/* A C++ symbol that does not bind, because its user and its library have different ABIs. */
#pragma once

#include "judge/judge.h"

struct abi_mismatch {
    const struct unbound_symbol *symbol;
    const char *user;    /* a file or a package */
    const char *product; /* "PyTorch", or a file */
    const char *present; /* the same with its version, where that is known */
};

struct finding *abi_report(struct judge *judge, struct abi_mismatch mismatch);
/* The compiler flag that gives the library's string ABI; NULL when that is not the cause. */
const char *abi_flag(const struct unbound_symbol *symbol);
/* Demangled, and cut to a readable length. */
const char *abi_symbol_name(const char *symbol);
