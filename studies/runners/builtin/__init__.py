"""Built-in problems, whose trials run side by side as lanes."""
