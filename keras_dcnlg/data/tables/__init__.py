"""From rows of cells to examples: headers, the roles of columns, and meaning representations."""
