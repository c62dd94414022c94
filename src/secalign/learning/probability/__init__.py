"""From a rank score to the probability that an editor would accept the answer."""
