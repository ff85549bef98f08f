/* A misspelt variable does nothing, and nothing says so. */
#include "rules/families.h"

void rules_spelling(struct judge *judge)
{
    VEC_EACH(slip, judge->evidence->misspellings) {
        struct finding *finding = conclusions_add(
            judge->conclusions, SEVERITY_NOTE, "variable-misspelt", STAGE_RUN, KEY(slip->name),
            "%s is set, and is no variable that cuwhy knows; did you mean %s?", slip->name,
            slip->meant);
        finding->symptom = "the setting has no effect";
        finding_add_advice(finding, NULL, "name it %s", slip->meant);
    }
}
