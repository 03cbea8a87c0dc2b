"""The parts of the Rationales page."""
