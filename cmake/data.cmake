# How the files under data/ get into the program, and how the build checks them.
set(data_folder "${PROJECT_SOURCE_DIR}/data")
file(GLOB_RECURSE data_paths CONFIGURE_DEPENDS "${data_folder}/*")
list(FILTER data_paths EXCLUDE REGEX "/[.#][^/]*$|~$|[.]md$")
list(SORT data_paths)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${data_paths})

# embed_data(TARGET) compiles the files into TARGET, with a list of the tables that each has rows of.
function(embed_data target)
    set(index "")
    foreach(path IN LISTS data_paths)
        file(READ "${path}" text)
        string(REGEX MATCHALL "\n%(table|rows) [a-z0-9-]+" names "\n${text}")
        string(REGEX REPLACE ";?\n%[a-z]+" "" names "${names}")
        string(APPEND index "    \"${names} \",\n")
    endforeach()
    set(source "${CMAKE_CURRENT_BINARY_DIR}/data_file_tables.c")
    file(CONFIGURE OUTPUT "${source}" CONTENT "const char *const data_file_tables[] = {\n${index}};\n")
    target_sources(${target} PRIVATE "${source}")
    embed_files(${target} data_files ${data_paths})
endfunction()

# check_data(TARGET CHECKER) runs CHECKER before TARGET is built, whenever the data or CHECKER changed.
# In a cross build CMake runs it under the emulator.
function(check_data target checker)
    add_custom_command(OUTPUT data-checked DEPENDS ${checker} ${data_paths} VERBATIM
        COMMAND ${checker} "${data_folder}"
        COMMAND ${CMAKE_COMMAND} -E touch data-checked)
    add_custom_target(check-data DEPENDS data-checked)
    add_dependencies(${target} check-data)
endfunction()

# table_to_c(FILE NAME ROW) writes the table NAME of data/FILE as NAME.inc, for code that cannot
# parse tables. Each row gives a line of ROW, in which @0@, @1@ and so on stand for its cells.
# The compiler's errors name the line in FILE.
function(table_to_c file name row)
    file(READ "${data_folder}/${file}" text)
    # These characters would break CMake's lists, and the cells that are used hold none.
    string(REGEX REPLACE "[][;\\]" " " text "${text}")
    string(REPLACE "\n" ";" lines "${text}")
    set(contents "")
    set(line_number 0)
    set(state outside)
    foreach(line IN LISTS lines)
        math(EXPR line_number "${line_number} + 1")
        if(line MATCHES "^%table ${name} ")
            set(state heading)
        elseif(line MATCHES "^%(table|rows) ")
            set(state outside)
        elseif(state STREQUAL "outside" OR NOT line MATCHES "^[^#%]")
            continue()
        elseif(state STREQUAL "heading")
            set(state rows)
        else()
            string(REPLACE "\t" ";" cells "${line}")
            set(code "${row}")
            set(number 0)
            foreach(cell IN LISTS cells)
                string(REPLACE "@${number}@" "${cell}" code "${code}")
                math(EXPR number "${number} + 1")
            endforeach()
            string(APPEND contents "#line ${line_number} \"data/${file}\"\n${code},\n")
        endif()
    endforeach()
    file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/${name}.inc" CONTENT "${contents}")
endfunction()
