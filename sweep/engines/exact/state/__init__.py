"""States: the rules' values, frozen, and weighted rows of them."""
