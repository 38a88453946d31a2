"""Translates one call of a GT4Py program in the interpreter that makes it.

names         the objects that a program uses, as the reader's values
memory        where an array lies, and what a table holds
arguments     the fields and tables of a call
reach         what a call may read, and whether all of that exists
guards        formulas that tell whether it did, where only the data can
slots         outputs with a local dimension
translation   the stencil and its arguments
"""
