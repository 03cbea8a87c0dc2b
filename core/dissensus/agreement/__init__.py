"""Who agrees with whom, and whom the majority label leaves out."""
