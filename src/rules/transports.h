/* What the rules for UCX, UCC and plugins share. */
#pragma once

#include "rules/judge.h"

/* The row of stack-plugins.tsv for a plugin, or NULL. */
const struct row *plugin_row(const struct object *object);
/* What keeps a plugin from loading: an absent or damaged file, or the user of an unbound symbol. */
const struct object *plugin_obstacle(const struct judge *judge, const struct object *plugin);
/* The first symbol of UCX that an object uses and does not get, or NULL. */
const struct unbound_symbol *transports_unbound(const struct object *object);
