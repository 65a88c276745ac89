/* The grammar of kernel expressions:
 *
 *     sum       = summand {"+" summand}
 *     summand   = [name ":"] factor {"*" factor}
 *     factor    = "(" sum ")" | value | term
 *     term      = word ["[" column {"," column} "]"] ["(" [argument {"," argument}] ")"]
 *     column    = name | index
 *     argument  = "ard" | word "=" (value | ["~"] list | ["~"] "[" list {"," list} "]")
 *     list      = "[" value {"," value} "]"
 *     value     = number | bounds | "~" number ["in" bounds]
 *     bounds    = number ".." number
 */
#ifndef MERCER_KERNEL_PARSE_H
#define MERCER_KERNEL_PARSE_H

#include "kernel/scanner.h"
#include "kernel/tree.h"

mercer_status parse_term(Scanner *scanner, Term *term);

/* Reads and checks what follows "name=", into the term's slot for that parameter. */
mercer_status parse_parameter(Scanner *scanner, const ParameterType *type, Term *term);

#endif
