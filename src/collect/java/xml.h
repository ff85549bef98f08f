/* A small XML document as a tree of elements. Attributes are left out. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

enum { XML_LARGEST_MIB = 4, XML_DEEPEST = 100 };

typedef VEC(struct xml *) xml_list;

struct xml {
    const char *name, *text;
    xml_list children;
};

const struct xml *xml_parse(struct bytes document, struct error *error);
/* `path` is names joined by slashes. These accept NULL, and give NULL or none for what is absent.
 */
const struct xml *xml_find(const struct xml *element, const char *path);
const char *xml_text(const struct xml *element, const char *path);
xml_list xml_children(const struct xml *element, const char *path);
