"""A whole annotation project: two readings, their agreement and consensus, and what is passed on."""
