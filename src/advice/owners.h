/* Fits the advice to install to the package manager that owns the faulty file. */
#pragma once

#include "evidence/object.h"
#include "facts/packages.h"

/* The arguments after the finding are those that gave the providers. */
provider_list owners_put_first(provider_list providers, const struct finding *finding,
                               const char *soname, const char *cuda, const char *at_least);
