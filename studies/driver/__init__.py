"""One study: its loop, its budget and its context."""
