#include "rules/log/message.h"

#include "base/pattern.h"

bool message_has_rule(const struct message *message, const char *rule)
{
    return str_equal(message->rule, rule);
}

const char *message_get(const struct message *message, const char *name)
{
    return values_get(message->values, name);
}

void message_set(struct message *message, const char *name, const char *text)
{
    VEC_PUSH(message->values, (struct named_value){name, text});
}

void message_set_flag(struct message *message, const char *name, bool holds)
{
    message_set(message, name, holds ? "yes" : NULL);
}

bool message_meets(const struct message *message, const struct row *record)
{
    const char *needs = row_text(record, "needs");
    const char *line = row_text(record, "line");
    if (needs && !message_get(message, needs))
        return false;
    if (message_get(message, row_text(record, "unless")))
        return false;
    return !line || pattern_matches(line, message->clue->text);
}
