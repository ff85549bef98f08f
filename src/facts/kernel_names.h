/* What a kernel's symbol says. */
#pragma once

#include "facts/table.h"

struct kernel_name {
    const char *symbol;
    const char *whole; /* demangled, where that can be done */
    const char *brief;
    const char *typed;   /* the whole name, without the parameters that are plain numbers */
    str_list parameters; /* their types, if the symbol has them */
};

struct kernel_name kernel_name_read(const char *symbol);
/* A role of the table `kernel-roles`. */
bool kernel_has_role(const struct kernel_name *name, const char *role);
/* The row of `value-types` for what a parameter points to, or NULL. */
const struct row *kernel_declared_type(const struct kernel_name *name, size_t parameter);
