/* Environment modules, read as text: no module file is run. */
#pragma once

#include "loader/loader.h"

struct module {
    const char *name; /* "cuda/12.4" */
    str_list folders; /* every absolute path that its file names */
};
typedef VEC(struct module) module_list;

/* Those on MODULEPATH whose names suggest CUDA or MPI. */
module_list modules_available(const struct loader_setup *setup);
module_list modules_loaded(const struct loader_setup *setup);
/* The name of the one that brings this library folder, or NULL. */
const char *modules_owner(module_list modules, const char *folder);
