"""The designer's tools: from a table of matches, or from a simulator, to a price list."""
