"""Which sections an article should have in a wiki, by the vote of its siblings."""
