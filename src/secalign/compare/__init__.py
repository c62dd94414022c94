"""Which sections of an article its counterpart in another language has, and which it lacks."""
