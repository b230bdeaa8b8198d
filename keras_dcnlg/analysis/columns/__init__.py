"""What a table's cells mean: each column's kind and formats, and the values and conditions that follow from them."""
