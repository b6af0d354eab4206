"""How the shipped network is made: simulated histories, and the training on them."""
