"""Players that the paper does not have. Nothing here is imported until a game asks for it."""
