"""Jobs: their records, their queue and the processes that run them."""
