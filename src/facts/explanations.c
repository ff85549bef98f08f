#include "facts/explanations.h"

#include "facts/table.h"

explanation_list explanations_all(void)
{
    static explanation_list all;
    if (all.count)
        return all;
    TABLE_EACH(row, "findings")
        VEC_PUSH(all, (struct explanation){.id = row_text(row, "id"),
                                           .summary = row_text(row, "summary"),
                                           .text = row_text(row, "text")});
    return all;
}

const struct explanation *explanations_find(const char *id)
{
    explanation_list all = explanations_all();
    VEC_EACH(entry, all)
        if (str_equal(entry->id, id))
            return entry;
    return NULL;
}
