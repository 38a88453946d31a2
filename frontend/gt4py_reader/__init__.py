"""Translates GT4Py programs into the stencil language, without importing or running them.

    Python text -> project, scopes, statics   names at module level, followed across imports
                -> inliner, program           a graph of values for each call of a field operator
                -> effects, interference      a check that no code changes the names that were used
                -> levels, call               level ranges, and the arguments of one call
                -> formulas, stencil_text     the .stencil file

`catalog` finds programs, `descriptions` reads .calls files, and `service` answers requests.
"""
