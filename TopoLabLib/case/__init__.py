"""One heart, and everything that follows from its tree, scores and corrections."""
