"""Translates GT4Py programs into the stencil language, without importing or running them.

Each package uses only `errors`, `stack` and those above it:

    parsing      Python files as text
    model        constant values, and the graph of computed ones
    resolving    names at module level, followed across imports; a check that no code changes them
    inlining     a graph for each call of a field operator
    describing   .calls files
    inference    level ranges, and the arguments of one call
    printing     the .stencil file
    serving      requests and their answers
"""
