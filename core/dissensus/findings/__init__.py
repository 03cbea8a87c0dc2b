"""Findings: records of what an analysis found, and the only English about results."""
