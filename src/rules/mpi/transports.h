/* What the rules for UCX, UCC and plugins share. */
#pragma once

#include "judge/judge.h"

/* The first symbol of UCX that an object uses and does not get, or NULL. */
const struct unbound_symbol *transports_unbound(const struct object *object);
