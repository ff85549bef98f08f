#include <stdlib.h>

#include "evidence/shapes.h"
#include "process/site.h"
#include "verbs.h"

static const char *site(const char *const *arguments)
{
    struct site found = site_take(str_number(arguments[0]), str_number(arguments[1]));
    json_t *document = shape_write(&site_shape, &found, NULL, NULL);
    char *text = json_dumps(document, JSON_COMPACT);
    const char *answer = str_copy(text);
    free(text);
    json_decref(document);
    return answer;
}

const struct verb site_verbs[] = {
    {"site", 2, site},
    {0},
};
