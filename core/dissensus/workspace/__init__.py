"""What is stored, and who may do what to it."""
