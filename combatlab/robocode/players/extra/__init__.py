"""Robots of our own, which the paper does not have."""
