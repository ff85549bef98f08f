/* A misspelt variable does nothing, and nothing says so. */
#include "base/escape.h"
#include "rules/families.h"

void rules_spelling(struct judge *judge)
{
    VEC_EACH(slip, judge->evidence->misspellings) {
        struct finding *finding =
            finding_add(judge->conclusions, SEVERITY_NOTE, "variable-misspelt",
                        "%s is set, and is no variable that cuwhy knows; did you mean %s?",
                        slip->name, slip->meant);
        finding->symptom = "the setting has no effect";
        finding_add_fix(finding, NULL, "name it %s", slip->meant);
    }
}
