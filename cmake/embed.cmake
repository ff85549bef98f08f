# embed_files(TARGET SYMBOL FILE...) compiles the files into TARGET, as an array SYMBOL of
# {name, start, end} that a null name ends; names start below data/.
# A zero byte follows each file's content.
function(embed_files target symbol)
    set(contents "")
    set(index "")
    set(number 0)
    foreach(path IN LISTS ARGN)
        file(RELATIVE_PATH name "${PROJECT_SOURCE_DIR}/data" "${path}")
        if(name MATCHES "^[.][.]/")
            get_filename_component(name "${path}" NAME)
        endif()
        string(APPEND contents ".Lname${number}: .asciz \"${name}\"\n"
            ".Lstart${number}: .incbin \"${path}\"\n.Lend${number}: .byte 0\n")
        string(APPEND index ".quad .Lname${number}, .Lstart${number}, .Lend${number}\n")
        math(EXPR number "${number} + 1")
    endforeach()
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.s")
    file(CONFIGURE OUTPUT "${source}" CONTENT
        ".section .rodata\n${contents}.section .data.rel.ro,\"aw\"\n.balign 8\n.globl ${symbol}\n${symbol}:\n${index}.quad 0, 0, 0\n.section .note.GNU-stack,\"\",%progbits\n")
    set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${ARGN}")
    target_sources(${target} PRIVATE "${source}")
endfunction()
