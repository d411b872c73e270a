"""Showing that two expressions are equal, by rewriting them."""
