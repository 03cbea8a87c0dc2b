"""Long work in child processes, here or on a Ray cluster."""
