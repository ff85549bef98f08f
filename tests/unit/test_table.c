/* The parser of data files, on files of its own. tests/test_tables.py has the checker's tests. */
#include "unit.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "facts/table.h"

static const unsigned char early[] = "%rows tools\n"
                                     "name: second\n"
                                     "order: 2\n"
                                     "alias: b\n"
                                     "# a comment\n"
                                     "alias: 2nd\n";
static const unsigned char late[] = "%table tools -- Some tools\n"
                                    "%field name: text -- its name\n"
                                    "%field order: number -- its place\n"
                                    "%field alias: text, repeated -- another name\n"
                                    "%field unused: text -- no row has it\n"
                                    "%sort order\n"
                                    "order\tname\n"
                                    "2\tthird\n"
                                    "1\tfirst";

static void fail_on_problem(const char *place, const char *problem)
{
    fail_msg("%s: %s", place, problem);
}

static void rows_are_gathered_and_sorted(void **state)
{
    (void)state;
    str_list names = {0};
    TABLE_EACH(row, "tools")
        VEC_PUSH(names, row_text(row, "name"));
    assert_string_equal(str_join(names, " "), "first second third");
}

static void values_know_their_lines(void **state)
{
    (void)state;
    const struct row *record = table_find("tools", "name", "second");
    assert_string_equal(str_join(row_list(record, "alias"), " "), "b 2nd");
    assert_string_equal(row_place(record, NULL, 0), "data/early.rec:2");
    assert_string_equal(row_place(record, "alias", 1), "data/early.rec:6");
    assert_string_equal(row_place(table_find("tools", "name", "first"), "name", 0),
                        "data/late.rec:9");
}

static int status_of_asking(const char *table, const char *field)
{
    pid_t child = fork();
    if (child == 0) {
        close(STDERR_FILENO);
        _exit(row_text(table_get(table)->rows, field) != NULL);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void undeclared_names_are_fatal(void **state)
{
    (void)state;
    fflush(NULL);
    assert_int_equal(status_of_asking("tools", "unused"), 0);
    assert_int_equal(status_of_asking("tools", "unusde"), 2);
    assert_int_equal(status_of_asking("tool", "name"), 2);
}

int main(void)
{
    static const struct embedded_file files[] = {{"early.rec", early, early + sizeof early - 1},
                                                 {"late.rec", late, late + sizeof late - 1},
                                                 {0}};
    table_use_files(files, fail_on_problem);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_gathered_and_sorted),
        cmocka_unit_test(values_know_their_lines),
        cmocka_unit_test(undeclared_names_are_fatal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
