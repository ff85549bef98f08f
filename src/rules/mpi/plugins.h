/* What the rules for UCX and UCC ask about plugins. */
#pragma once

#include "judge/judge.h"

/* The row of the table `stack-plugins` for a plugin, or NULL. */
const struct row *plugin_row(const struct object *object);
/* What keeps a plugin from loading: an absent or damaged file, or the user of an unbound symbol. */
const struct object *plugin_obstacle(const struct judge *judge, const struct object *plugin);
