"""Tables, pictures and progress, for a terminal or a notebook."""
