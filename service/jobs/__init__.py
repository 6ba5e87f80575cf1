"""Jobs: their records, their queue, and trials that are lent to workers elsewhere."""
