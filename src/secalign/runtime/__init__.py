"""Settings, the context of one run, and the processes that work for it."""
