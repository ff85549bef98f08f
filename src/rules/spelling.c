/* A misspelt variable does nothing, and nothing says so. */
#include "rules/families.h"

void rules_spelling(struct judge *judge)
{
    VEC_EACH(misspelling, judge->evidence->misspellings) {
        struct finding *finding =
            conclusions_add(judge->conclusions, SEVERITY_NOTE, "variable-misspelt", STAGE_RUN,
                            KEY(misspelling->name),
                            "%s is set, but is not a variable that cuwhy knows; did you mean %s?",
                            misspelling->name, misspelling->meant);
        finding->symptom = "the setting has no effect";
        finding_add_advice(finding, NULL, "name it %s", misspelling->meant);
    }
}
