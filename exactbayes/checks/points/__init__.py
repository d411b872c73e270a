"""Showing that two expressions differ, by evaluating them at admissible points."""
