"""Learn what a table's cells mean from its rows and their texts.

`kinds.infer_table` gives each column a kind. `learning.learn_meanings` then runs the other learners in turn.
"""
