/* The fixes that findings share. None of them is proven: they follow from the search order alone.
 */
#pragma once

#include "judge/judge.h"

/* Puts folders first on LD_LIBRARY_PATH, for the sake of `object` and any like it. */
void remedy_put_first(const struct judge *judge, struct finding *finding, str_list folders,
                      const struct object *object);
/* Makes a copy load in place of the object, or at all. */
void remedy_use_copy(const struct judge *judge, struct finding *finding,
                     const struct object *object, const struct copy *copy);
/* The first copy that has all that the object lacks and is at least this version, which may be
 * NULL. */
const struct copy *remedy_better_copy(const struct object *object, const char *at_least);
/* Offers that copy; false when there is none. */
bool remedy_use_better_copy(const struct judge *judge, struct finding *finding,
                            const struct object *object, const char *at_least);
/* Offers a folder that has all the parts in one version; false when there is none. */
bool remedy_use_matched_set(const struct judge *judge, struct finding *finding, object_list parts);
/* Takes a folder off LD_LIBRARY_PATH. */
struct fix *remedy_leave_out(const struct judge *judge, struct finding *finding,
                             const char *folder);
/* Takes the object's folder off whatever brought it in. */
void remedy_drop_folder(const struct judge *judge, struct finding *finding,
                        const struct object *object);
/* The packages that provide a soname; `cuda` and `at_least` may be NULL. */
void remedy_install(struct finding *finding, const char *soname, const char *cuda,
                    const char *at_least);
