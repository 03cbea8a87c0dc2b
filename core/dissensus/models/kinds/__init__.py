"""The models themselves, a family a file. Each defines a `Kind`, which the catalog names."""
