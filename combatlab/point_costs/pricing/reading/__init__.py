"""Designers' own tables. `files` makes a `table` of columns, `layout` finds the sides, and `reader` the matches."""
