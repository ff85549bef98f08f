/* The part of the snapshot format that holds a place in the user's code. */
#include "evidence/shapes.h"
#include "evidence/site.h"

static const struct field site_fields[] = {
    {ONE(site, file, TEXT)},
    {ONE(site, line, NUMBER)},
    {ONE(site, function, TEXT)},
    {ONE(site, library, TEXT)},
    {LIST(site, frames, TEXT)},
    {ONE(site, problem, TEXT)},
    {0},
};
const struct shape site_shape = {sizeof(struct site), site_fields};
