"""The Rationales page, and its parts."""
