"""What leaves the workspace, and the one rule on what it may show."""
